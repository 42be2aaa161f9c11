/* The configuration files, which managers read and write whole. Only sound XML is stored. */
#include "client/config/config.h"
#include "client/control/operations.h"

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

/* The operation's word is the path, and its number the document. */
static struct async_op *file_async_op(struct call *call, bool (*run)(struct async_op *))
{
    const struct project *project = call->variant == APP_CONFIG ? call_project(call, "url") : NULL;
    if (call->variant == APP_CONFIG && !project)
        return NULL;
    struct async_op *async_op = call_async_op(call, run);
    char *directory = project ? project_path(project) : NULL;
    char *path = text_format("%s%s%s", text_or_empty(directory), directory ? "/" : "",
                             documents[call->variant].file);
    strings_add(&async_op->words, path);
    async_op->numbers[0] = call->variant;
    free(directory);
    free(path);
    return async_op;
}

/* Managers read one element a line, and only its plainest spelling. Comments are passed on only
 * for cc_config.xml, which scripts fetch, change and send back, and if they leave it XML. */
static bool read_document(struct async_op *async_op)
{
    enum document document = (enum document)async_op->numbers[0];
    const char *root = documents[document].root, *missing = documents[document].if_missing;
    struct buf *text = &async_op->text;
    if (!config_load(async_op->words.items[0], text, &async_op->error))
        return false;
    if (!text->size && missing)
        return error_set(&async_op->error, ERR_NOT_FOUND, "%s", missing);
    if (!text->size)
        buf_printf(text, "<%s>\n</%s>\n", root, root);
    struct xml_dialect dialect = { .root = root, .options = XML_FOLD_CASE };
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *tree =
        xml_reader_finish(reader, text->data, text->size, &async_op->error);
    const char *start = document == OPTIONS ? config_root_in(text->data, root) : NULL;
    if (tree && start)
        config_mend(start, &async_op->reply);
    if (tree && !(start && xml_is_well_formed(&async_op->reply))) {
        buf_truncate(&async_op->reply, 0);
        xml_tree(&async_op->reply, tree);
    }
    xml_reader_free(reader);
    return tree || error_wrap(&async_op->error, "%s", documents[document].file);
}

static bool get_document(struct call *call)
{
    return file_async_op(call, read_document) != NULL;
}

static bool write_document(struct async_op *async_op)
{
    const char *path = async_op->words.items[0];
    enum document document = (enum document)async_op->numbers[0];
    struct buf *text = &async_op->text;
    if (!text->size)
        return fs_remove(path, &async_op->error);
    return (config_is_sound(text, documents[document].root, &async_op->error) ||
            error_wrap(&async_op->error, _("%s is not changed"), documents[document].file)) &&
           fs_make_parents(path, &async_op->error) && config_store(path, text, &async_op->error);
}

static bool set_document(struct call *call)
{
    bool wrapped = call->variant == APP_CONFIG;
    const struct xml_node *source =
        wrapped ? xml_child(call->request, "app_config") : call->request;
    if (!source)
        return error_set(&call->error, ERR_INVALID, "Missing app_config");
    struct async_op *async_op = file_async_op(call, write_document);
    if (!async_op)
        return false;
    char *text = text_format(wrapped ? "<app_config>%s</app_config>" : "%s", source->text);
    const char *content = text_trim(text);
    if (*content)
        config_mend(content, &async_op->text);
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
