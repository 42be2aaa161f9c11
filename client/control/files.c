/* The operations that read or write a whole settings file. Only well-formed XML is stored. */
#include "client/config/config.h"
#include "client/control/operations.h"

static const struct {
    const char *file, *root;
    const char *if_missing; /* the error, or NULL for an empty document */
} documents[] = {
    [DOCUMENT_OPTIONS] = { OPTIONS_FILE, "cc_config", NULL },
    [DOCUMENT_SERVER_PREFS] = { PREFS_FILE, "global_preferences", "no global preferences file" },
    [DOCUMENT_OVERRIDE] = { OVERRIDE_FILE, "global_preferences", "no prefs override file" },
    [DOCUMENT_APP_CONFIG] = { APP_CONFIG_FILE, "app_config", "app_config.xml not found" },
};

/* The async_op's one word is the file's path. NULL if the request names no attached project. */
static struct async_op *file_async_op(struct call *call, bool (*run)(struct async_op *))
{
    bool in_project = call->variant == DOCUMENT_APP_CONFIG;
    const struct project *project = in_project ? call_project(call, "url") : NULL;
    if (in_project && !project)
        return NULL;
    struct async_op *async_op = call_async_op(call, run);
    char *directory = project ? project_path(project) : NULL;
    *ARRAY_ADD(async_op->words.items, async_op->words.count) = text_format(
        "%s%s%s", text_or_empty(directory), project ? "/" : "", documents[call->variant].file);
    free(directory);
    return async_op;
}

/* Managers expect one plainly spelt element a line, so a file is parsed and written anew, which
 * drops its comments. Scripts fetch cc_config.xml, change it and send it back, so that one is sent
 * as it is, comments and all, if it is well-formed once mended. */
static bool read_document(struct async_op *async_op)
{
    enum document document = (enum document)async_op->variant;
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
    const char *start = document == DOCUMENT_OPTIONS ? config_root_in(text->data, root) : NULL;
    if (tree && start)
        config_mend(start, &async_op->reply);
    if (tree && !(start && xml_is_well_formed(&async_op->reply))) {
        buf_truncate(&async_op->reply, 0);
        xml_tree(&async_op->reply, tree);
    }
    xml_reader_free(reader);
    return tree || error_wrap(&async_op->error, "%s", documents[document].file);
}

/* The server's file may have venues and leave settings out, so managers get what it comes to. */
static void give_server_prefs(struct async_op *async_op, struct call *call)
{
    buf_truncate(call->out, call->out->size - async_op->reply.size);
    prefs_write(&call->client->settings.server_prefs, call->out);
}

bool handle_get_document(struct call *call)
{
    struct async_op *async_op = file_async_op(call, read_document);
    if (async_op && call->variant == DOCUMENT_SERVER_PREFS)
        async_op->finish = give_server_prefs;
    return async_op != NULL;
}

static bool write_document(struct async_op *async_op)
{
    const char *path = async_op->words.items[0];
    enum document document = (enum document)async_op->variant;
    struct buf *text = &async_op->text;
    if (!text->size)
        return fs_remove(path, &async_op->error);
    return (config_is_sound(text, documents[document].root, &async_op->error) ||
            error_wrap(&async_op->error, _("%s is not changed"), documents[document].file)) &&
           fs_make_parents(path, &async_op->error) &&
           fs_replace(path, text->data, text->size, &async_op->error);
}

bool handle_set_document(struct call *call)
{
    bool wrapped = call->variant == DOCUMENT_APP_CONFIG;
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

/* Forgets which files were seen, so that the mistakes in an unchanged file are logged again.
 * Whoever asks is looking for them. */
bool handle_read_config(struct call *call)
{
    INDEX_EACH (memory, &call->hooks->config->files, struct config_memory)
        memory->seen = (struct hex128){ 0 };
    call->hooks->reconfigure(call->hooks->context);
    call->hooks->catch_up(call->hooks->context, false);
    return true;
}
