/* Finds a request's operation, checks the caller's right to it, and frames the reply. */
#include "client/control/operations.h"

#include "lib/xml_write.h"

enum { REFUSALS_MOST = 2, ERROR_LONGEST = 200 };

/* Managers do not escape the values that they send. */
static const char *const text_elements[] = {
    "project_url", "authenticator", "project_name", "email_addr", "name", "filename", NULL,
};
static const struct xml_dialect dialect = { "boinc_gui_rpc_request", text_elements, NULL, false };

static bool give_nonce(struct call *call)
{
    call->session->nonce = random_secret();
    xml_text(call->out, "nonce", call->session->nonce.text);
    return true;
}

static bool check_proof(struct call *call)
{
    struct session *session = call->session;
    char *secret = text_format("%s%s", session->nonce.text, call->password);
    struct hex128 proof = md5_of(secret, strlen(secret));
    session->authorized =
        *session->nonce.text && secret_matches(&proof, xml_child_text(call->request, "nonce_hash"));
    session->nonce = (struct hex128){ 0 };
    call->hang_up = !session->authorized;
    xml_flag(call->out, session->authorized ? "authorized" : "unauthorized", true);
    free(secret);
    return true;
}

const struct operation login_operations[] = {
    { "auth1", give_nonce, ACCESS_OPEN, 0 },
    { "auth2", check_proof, ACCESS_OPEN, 0 },
    { 0 },
};

static const struct operation *find_operation(const char *name)
{
    static const struct operation *const tables[] = { query_operations, login_operations,
                                                      action_operations };
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct operation *operation = tables[i]; operation->name; operation++)
            if (text_equal(operation->name, name))
                return operation;
    return NULL;
}

static bool perform(struct call *call, const struct xml_node *root)
{
    call->request = root->child;
    if (!call->request)
        return error_set(&call->error, ERR_INVALID, "missing op");
    const struct operation *operation = find_operation(call->request->name);
    if (!operation)
        return error_set(&call->error, ERR_INVALID, "unrecognized op: %s", call->request->name);
    if (operation->access == ACCESS_PASSWORD && !call->session->authorized && *call->password) {
        xml_flag(call->out, "unauthorized", true);
        call->hang_up = ++call->session->refusals >= REFUSALS_MOST;
        return true;
    }
    call->variant = operation->variant;
    call->hooks->catch_up(call->hooks->context, false);
    return operation->handle(call);
}

void operations_answer(struct call *call, const char *request, size_t size)
{
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root = xml_reader_finish(reader, request, size, &call->error);
    xml_open(call->out, "boinc_gui_rpc_reply");
    size_t start = call->out->size;
    if (!root || !perform(call, root)) {
        struct buf line = { 0 }; /* managers read one short line */
        call->error.text[ERROR_LONGEST] = '\0';
        text_add_printable(&line, call->error.text);
        buf_truncate(call->out, start);
        xml_text(call->out, "error", line.data);
        buf_free(&line);
    }
    xml_flag(call->out, "success", call->out->size == start);
    xml_close(call->out, "boinc_gui_rpc_reply");
    xml_reader_free(reader);
}
