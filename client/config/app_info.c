/* Reads app_info.xml, which makes a project run the user's own programs (BOINC's "anonymous
 * platform"). */
#include <unistd.h>

#include "client/config/private.h"

static void read_app(struct config_file *file, const struct xml_node *node, struct reply *offers)
{
    static const struct section section = { .fields = app_fields };
    struct app *app = *ARRAY_ADD(offers->apps, offers->app_count) = app_new();
    config_file_read(file, node, &section, app);
    if (!app->name)
        config_file_fault(file, node, _("<app> needs a <name>"));
}

static bool is_executable(const char *path)
{
    uv_fs_t request;
    bool executable = uv_fs_access(NULL, &request, path, X_OK, NULL) == 0;
    uv_fs_req_cleanup(&request);
    return executable;
}

/* The user supplies these files, so any size, checksum or signature is ignored. */
static void read_file(struct config_file *file, const struct xml_node *node,
                      const struct project *project, struct reply *offers)
{
    static const struct field fields[] = {
        FIELD(struct file, name, IN_FILE),
        FIELD(struct file, executable, IN_FILE),
        { 0 },
    };
    static const char *const ignored[] = { "sticky",    "no_delete",      "status",
                                           "nbytes",    "max_nbytes",     "md5_cksum",
                                           "url",       "download_url",   "main_program",
                                           "copy_file", "file_signature", "signature_required",
                                           NULL };
    struct file *own = file_new();
    struct error error;
    config_file_read(file, node, &(struct section){ fields, NULL, ignored }, own);
    char *path = text_format("projects/%s/%s", project->escaped, text_or_empty(own->name));
    if (!file_name_is_safe(own->name)) {
        config_file_fault(file, node, _("\"%s\" is not a safe file name"),
                          text_or_empty(own->name));
    } else if (xml_child(node, "url") || xml_child(node, "download_url")) {
        config_file_fault(file, node, _("%s may have no URL: put the file there yourself"), path);
    } else if (!config_needs(file->config, path)) {
        config_file_fault(file, node, _("%s does not exist"), path);
    } else {
        if (own->executable && file->config->writer && !is_executable(path) &&
            !fs_make_executable(path, &error))
            config_file_complain(file, &error);
        *ARRAY_ADD(offers->files, offers->file_count) = own;
        own = NULL;
    }
    if (own)
        file_free(own);
    free(path);
}

static bool is_offered(const struct reply *offers, const char *app, const char *file)
{
    for (size_t i = 0; app && i < offers->app_count; i++)
        if (text_equal(offers->apps[i]->name, app))
            return true;
    for (size_t i = 0; file && i < offers->file_count; i++)
        if (text_equal(offers->files[i]->name, file))
            return true;
    return false;
}

/* Whether the app, the files and the main program of a version are all declared. */
static bool is_whole(const struct version *version, const struct reply *offers, struct error *error)
{
    bool has_main = false;
    if (!is_offered(offers, version->app_name, NULL))
        return error_set(error, ERR_NOT_FOUND, _("no <app> has the name \"%s\""),
                         text_or_empty(version->app_name));
    for (size_t i = 0; i < version->files.count; i++) {
        const struct file_ref *ref = &version->files.items[i];
        if (!is_offered(offers, NULL, ref->file_name))
            return error_set(error, ERR_NOT_FOUND, _("no usable <file_info> has the name \"%s\""),
                             text_or_empty(ref->file_name));
        has_main |= ref->main_program;
    }
    return has_main || error_set(error, ERR_NOT_FOUND, _("no <file_ref> is the <main_program/>"));
}

static void read_version(struct config_file *file, const struct xml_node *node,
                         struct reply *offers)
{
    static const char *const others[] = { "coproc", "file_ref", "max_ncpus", NULL };
    struct version *version = version_new();
    struct error error;
    config_file_read(file, node, &(struct section){ version_fields, NULL, others }, version);
    XML_EACH (child, node)
        if (xml_is(child, "coproc"))
            config_file_read(file, child, &(struct section){ .fields = gpu_use_fields }, version);
        else if (xml_is(child, "file_ref"))
            config_file_read(file, child, &(struct section){ .fields = file_ref_fields },
                             ARRAY_ADD(version->files.items, version->files.count));
    gpu_type_modernise(&version->gpu_type);
    if (is_whole(version, offers, &error)) {
        *ARRAY_ADD(offers->versions, offers->version_count) = version;
    } else {
        config_file_fault(file, node, _("<app_version> is ignored: %s"), error.message);
        version_free(version);
    }
}

void config_take_app_info(struct config *config, struct client *client, struct project *project)
{
    static const char *const parts[] = { "app", "file_info", "file", "app_version", NULL };
    static const struct xml_dialect dialect = { "app_info", unescaped_elements, NULL,
                                                XML_FOLD_CASE };
    char *path = text_format("projects/%s/app_info.xml", project->escaped);
    struct config_file file = config_file_open(config, path, &dialect);
    struct reply *offers = reply_new(project);
    config_file_expect(&file, parts);
    XML_EACH (node, file.root)
        if (xml_is(node, "app"))
            read_app(&file, node, offers);
        else if (xml_is(node, "file_info") || xml_is(node, "file"))
            read_file(&file, node, project, offers);
    XML_EACH (node, file.root)
        if (xml_is(node, "app_version"))
            read_version(&file, node, offers);
    /* Even a broken file says that the project's own programs are not wanted. */
    anonymous_declare(client, project, file.memory->stamp ? offers : NULL);
    reply_free(offers);
    config_file_close(&file);
    free(path);
}
