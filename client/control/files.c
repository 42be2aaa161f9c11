/* The configuration files, which managers read and write whole. Only sound XML is stored. */
#include "client/config/files.h"
#include "client/config/edit.h"
#include "client/control/operations.h"
#include "lib/fs.h"
#include "lib/xml_write.h"

enum document { OPTIONS, SERVER_PREFS, OVERRIDE, APP_CONFIG };

static const struct {
    const char *file, *root;
    const char *if_missing; /* the error, or NULL for an empty document */
} documents[] = {
    [OPTIONS] = { OPTIONS_FILE, "cc_config", NULL },
    [SERVER_PREFS] = { PREFS_FILE, "global_preferences", "no global preferences file" },
    [OVERRIDE] = { OVERRIDE_FILE, "global_preferences", "no prefs override file" },
    [APP_CONFIG] = { "app_config.xml", "app_config", "app_config.xml not found" },
};

/* The errand's word is the path, and its number the document. */
static struct errand *file_errand(struct call *call, bool (*run)(struct errand *))
{
    const struct project *project = call->variant == APP_CONFIG ? call_project(call, "url") : NULL;
    if (call->variant == APP_CONFIG && !project)
        return NULL;
    struct errand *errand = call_errand(call, run);
    char *directory = project ? project_path(project) : NULL;
    char *path = text_format("%s%s%s", text_or_empty(directory), directory ? "/" : "",
                             documents[call->variant].file);
    strings_add(&errand->words, path);
    errand->numbers[0] = call->variant;
    free(directory);
    free(path);
    return errand;
}

/* Managers read one element a line, and only its plainest spelling. Comments are passed on only
 * for cc_config.xml, which scripts fetch, change and send back, and if they leave it XML. */
static bool read_document(struct errand *errand)
{
    enum document document = (enum document)errand->numbers[0];
    const char *root = documents[document].root, *missing = documents[document].if_missing;
    struct buf *text = &errand->text;
    if (!config_load(errand->words.items[0], text, &errand->error))
        return false;
    if (!text->size && missing)
        return error_set(&errand->error, ERR_NOT_FOUND, "%s", missing);
    if (!text->size)
        buf_printf(text, "<%s>\n</%s>\n", root, root);
    struct xml_dialect dialect = { .root = root, .fold_case = true };
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *tree = xml_reader_finish(reader, text->data, text->size, &errand->error);
    const char *start = document == OPTIONS ? config_root_in(text->data, root) : NULL;
    if (tree && start)
        config_mend(start, &errand->reply);
    if (tree && !(start && xml_is_well_formed(&errand->reply))) {
        buf_truncate(&errand->reply, 0);
        xml_tree(&errand->reply, tree);
    }
    xml_reader_free(reader);
    return tree || error_wrap(&errand->error, "%s", documents[document].file);
}

static bool get_document(struct call *call)
{
    return file_errand(call, read_document) != NULL;
}

static bool write_document(struct errand *errand)
{
    const char *path = errand->words.items[0];
    enum document document = (enum document)errand->numbers[0];
    struct buf *text = &errand->text;
    if (!text->size)
        return fs_remove(path, &errand->error);
    return (config_is_sound(text, documents[document].root, &errand->error) ||
            error_wrap(&errand->error, _("%s is not changed"), documents[document].file)) &&
           fs_make_parents(path, &errand->error) && config_store(path, text, &errand->error);
}

static bool set_document(struct call *call)
{
    bool wrapped = call->variant == APP_CONFIG;
    const struct xml_node *source =
        wrapped ? xml_child(call->request, "app_config") : call->request;
    if (!source)
        return error_set(&call->error, ERR_INVALID, "Missing app_config");
    struct errand *errand = file_errand(call, write_document);
    if (!errand)
        return false;
    char *text = text_format(wrapped ? "<app_config>%s</app_config>" : "%s", source->text);
    const char *content = text_trim(text);
    if (*content)
        config_mend(content, &errand->text);
    free(text);
    return true;
}

/* Mistakes are said again, since whoever asks is looking for them. */
static bool read_again(struct call *call)
{
    INDEX_EACH (memory, &call->hooks->config->files, struct config_memory)
        memory->seen = (struct hex128){ 0 };
    call->hooks->reconfigure(call->hooks->context);
    call->hooks->catch_up(call->hooks->context, false);
    return true;
}

const struct operation file_operations[] = {
    { "get_cc_config", get_document, ACCESS_PASSWORD, OPTIONS },
    { "set_cc_config", set_document, ACCESS_PASSWORD, OPTIONS },
    { "read_cc_config", read_again, ACCESS_PASSWORD, 0 },
    { "get_app_config", get_document, ACCESS_PASSWORD, APP_CONFIG },
    { "set_app_config", set_document, ACCESS_PASSWORD, APP_CONFIG },
    { "get_global_prefs_file", get_document, ACCESS_PASSWORD, SERVER_PREFS },
    { "get_global_prefs_override", get_document, ACCESS_PASSWORD, OVERRIDE },
    { "set_global_prefs_override", set_document, ACCESS_PASSWORD, OVERRIDE },
    { "read_global_prefs_override", read_again, ACCESS_PASSWORD, 0 },
    { 0 },
};
