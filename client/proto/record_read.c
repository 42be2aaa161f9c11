/* Reads the records that scheduler replies and client_state.xml have in common. */
#include "client/proto/private.h"

const char *const unescaped_elements[] = {
    "message",   "command_line", "cmdline",     "project_name", "user_name",  "user_friendly_name",
    "team_name", "url",          "gzipped_url", "download_url", "upload_url", "scheduler_url",
    NULL,
};

const struct xml_outline server_prefs_outline = {
    .flat_depth = 3,
    .parents = (const char *const[]){ "venue", "day_prefs", NULL },
    .outermost = (const char *const[]){ "venue", NULL },
};

bool element_is_whole(const struct xml_node *node, struct error *error)
{
    if (!node->unclosed)
        return true;
    XML_EACH (child, node)
        if (child->unclosed)
            return element_is_whole(child, error);
    return error_set(error, ERR_XML, _("line %d: <%s> is never closed"), node->line, node->name);
}

const struct xml_node *block_read(struct xml_reader **reader, const struct xml_dialect *dialect,
                                  const struct xml_outline *outline, const char *content,
                                  struct error *error)
{
    char *text = text_format("<%s>%s\n</%s>", dialect->root, content, dialect->root);
    *reader = xml_reader_new(dialect);
    xml_reader_forgive(*reader, outline);
    const struct xml_node *root = xml_reader_finish(*reader, text, strlen(text), error);
    free(text);
    return root;
}

bool file_refs_read(struct file_refs *refs, const struct xml_node *parent, struct error *error)
{
    XML_EACH (node, parent)
        if (xml_is(node, "file_ref") &&
            !fields_read(file_ref_fields, FROM_SERVER, ARRAY_ADD(refs->items, refs->count), node,
                         error))
            return false;
    return true;
}

struct app *app_read(const struct xml_node *node, unsigned view, struct error *error)
{
    struct app *app = app_new();
    if (fields_read(app_fields, view, app, node, error))
        return app;
    app_free(app);
    return NULL;
}

struct file *file_read(const struct xml_node *node, unsigned view, struct error *error)
{
    struct file *file = file_new();
    if (!fields_read(file_fields, view, file, node, error)) {
        file_free(file);
        return NULL;
    }
    XML_EACH (url, node)
        if (xml_is(url, "url") && *url->text)
            strings_add(strstr(url->text, "file_upload_handler") ? &file->upload_urls
                                                                 : &file->download_urls,
                        url->text);
    if (*xml_child_text(node, "gzipped_url")) {
        file->download_gzipped = true;
        strings_free(&file->download_urls);
        XML_EACH (url, node)
            if (xml_is(url, "gzipped_url") && *url->text)
                strings_add(&file->download_urls, url->text);
    }
    for (char *digit = file->md5; digit && *digit; digit++)
        *digit = text_lower(*digit);
    return file;
}

struct version *version_read(const struct xml_node *node, unsigned view, struct error *error)
{
    struct version *version = version_new();
    const struct xml_node *gpu = xml_child(node, "coproc");
    if (!fields_read(version_fields, view, version, node, error) ||
        (gpu && !fields_read(gpu_use_fields, view, version, gpu, error)) ||
        !file_refs_read(&version->files, node, error)) {
        version_free(version);
        return NULL;
    }
    gpu_type_modernise(&version->gpu_type);
    return version;
}

/* A workunit that has <avg_ncpus> brings its own usage figures, in the form of an app version. */
bool workunit_read(const struct xml_node *node, unsigned view, struct reply *reply,
                   struct error *error)
{
    static const char *const extras[] = { "plan_class", "avg_ncpus",       "flops", "cmdline",
                                          "coproc",     "job_keyword_ids", NULL };
    struct workunit workunit = { .unparsed_xml = elements_text(node, extras) };
    text_set(&workunit.plan_class, xml_child_text(node, "plan_class"));
    bool ok =
        (!xml_child(node, "avg_ncpus") || (workunit.terms = version_read(node, view, error))) &&
        fields_read(workunit_fields, view, &workunit, node, error) &&
        file_refs_read(&workunit.inputs, node, error);
    if (ok)
        reply_add_workunit(reply, &workunit);
    else
        workunit_free(&workunit);
    return ok;
}

void workunit_restore(struct workunit *workunit)
{
    struct xml_reader *reader = NULL;
    if (strstr(text_or_empty(workunit->unparsed_xml), "<plan_class>"))
        text_set(&workunit->plan_class,
                 xml_child_text(xml_read_children(&reader, workunit->unparsed_xml), "plan_class"));
    xml_reader_free(reader);
}

bool result_read(const struct xml_node *node, unsigned view, struct offered_task *offered,
                 struct error *error)
{
    *offered = (struct offered_task){ .task = task_new() };
    if (fields_read(task_fields, view, offered->task, node, error) &&
        fields_read(offered_task_fields, FROM_SERVER, offered, node, error) &&
        file_refs_read(&offered->task->outputs, node, error))
        return true;
    task_free(offered->task);
    fields_free(offered_task_fields, offered);
    return false;
}
