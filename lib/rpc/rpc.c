#include "lib/rpc/rpc.h"

enum { REPLY_LIMIT = 256 << 20, PART_SIZE = 32 << 10 };

bool rpc_connect(struct rpc *rpc, const char *host, int port, double patience, struct error *error)
{
    rpc->socket.patience = patience;
    rpc->connected = socket_connect(&rpc->socket, host, port, error);
    return rpc->connected;
}

/* BOINC's daemon knows some operations only in the form <name/>. */
static bool send_request(struct rpc *rpc, const char *operation, struct error *error)
{
    struct buf request = { 0 };
    xml_open(&request, "boinc_gui_rpc_request");
    if (rpc->arguments.size)
        buf_printf(&request, "<%s>\n%s</%s>\n", operation, rpc->arguments.data, operation);
    else
        xml_flag(&request, operation, true);
    /* BOINC's daemon ignores these two. */
    xml_flag(&request, "extended", true);
    if (translator.spoken)
        xml_text(&request, "language", language_name(translator.spoken));
    xml_close(&request, "boinc_gui_rpc_request");
    buf_putc(&request, RPC_END);
    buf_truncate(&rpc->arguments, 0);
    bool sent = socket_send(&rpc->socket, request.data, request.size, error);
    buf_free(&request);
    return sent;
}

/* BOINC's daemon relays what servers wrote, whether or not its elements are closed. */
struct xml_reader *rpc_reader(struct rpc *rpc)
{
    static const struct xml_dialect dialect = { .options = XML_CLOSE_OPEN | XML_LARGE };
    return *ARRAY_ADD(rpc->replies, rpc->reply_count) = xml_reader_new(&dialect);
}

/* Each part is parsed while the daemon writes the next. */
static const struct xml_node *receive_reply(struct rpc *rpc, struct error *error)
{
    struct xml_reader *reader = rpc_reader(rpc);
    char part[PART_SIZE];
    for (size_t size, total = 0; (size = socket_receive(&rpc->socket, part, sizeof part, error));) {
        const char *end = memchr(part, RPC_END, size);
        if (end)
            return xml_reader_finish(reader, part, (size_t)(end - part), error);
        if ((total += size) > REPLY_LIMIT)
            error_set(error, ERR_TOO_BIG, _("the reply is over %d MB"), REPLY_LIMIT >> 20);
        if (total > REPLY_LIMIT || !xml_reader_feed(reader, part, size, error))
            break;
    }
    return NULL;
}

static bool is_refusal(const struct xml_node *root, struct error *error)
{
    static const struct {
        const char *phrase;
        int code;
    } phrases[] = {
        { "Already attached to project", ERR_ALREADY_ATTACHED },
        { "Missing URL", ERR_URL },
        { "Missing authenticator", ERR_AUTHENTICATOR },
        { "unrecognized op", ERR_NO_OPERATION },
        { "", ERR_REFUSED },
    };
    const struct xml_node *refusal = xml_child(root, "error");
    const char *translated = xml_child_text(root, "translated_error");
    if (xml_child(root, "unauthorized"))
        return !error_set(error, ERR_AUTHENTICATOR,
                          _("the daemon wants its password, which is in %s in its data directory: "
                            "give --dir, --passwd_file or BOINC_PASSWD"),
                          RPC_PASSWORD_FILE);
    /* One with children is a project's answer to an account call. */
    for (size_t i = 0; refusal && !refusal->child && i < COUNT(phrases); i++)
        if (strstr(refusal->text, phrases[i].phrase))
            return !error_set(error, phrases[i].code, "%s",
                              *translated ? translated : _(refusal->text));
    return false;
}

const struct xml_node *rpc_call(struct rpc *rpc, const char *operation, const char *element,
                                struct error *error)
{
    const struct xml_node *root =
        send_request(rpc, operation, error) ? receive_reply(rpc, error) : NULL;
    if (!root) {
        error_wrap(error, _("no reply to %s"), operation);
        return NULL;
    }
    if (is_refusal(root, error))
        return NULL;
    const struct xml_node *wanted = element ? xml_child(root, element) : root;
    if (!wanted)
        error_set(error, ERR_XML, _("the reply to %s has no <%s>"), operation, element);
    return wanted;
}

bool rpc_log_in(struct rpc *rpc, const char *password, struct error *error)
{
    const struct xml_node *nonce = rpc_call(rpc, "auth1", "nonce", error);
    if (!nonce)
        return false;
    struct hex128 proof = md5_of_pair(nonce->text, password);
    xml_text(&rpc->arguments, "nonce_hash", proof.text);
    if (rpc_call(rpc, "auth2", "authorized", error))
        return true;
    return error->code == ERR_AUTHENTICATOR &&
           error_set(error, ERR_AUTHENTICATOR, _("the password is wrong"));
}

void rpc_close(struct rpc *rpc)
{
    if (rpc->connected)
        socket_close(&rpc->socket);
    buf_free(&rpc->arguments);
    for (size_t i = 0; i < rpc->reply_count; i++)
        xml_reader_free(rpc->replies[i]);
    free(rpc->replies);
    *rpc = (struct rpc){ 0 };
}
