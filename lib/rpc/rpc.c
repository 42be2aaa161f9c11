#include "lib/rpc/rpc.h"

enum { REPLY_LIMIT = 256 << 20, FRUGAL_REPLY_LIMIT = 64 << 20, PART_SIZE = 32 << 10 };

bool rpc_connect(struct rpc *rpc, const char *host, int port, double patience, struct error *error)
{
    rpc->socket.patience = patience;
    rpc->connected = socket_connect(&rpc->socket, host, port, error);
    return rpc->connected;
}

static bool send_tls_output(struct rpc *rpc, struct error *error)
{
    struct buf output = { 0 };
    tls_take_output(rpc->tls, &output);
    bool sent = socket_send(&rpc->socket, output.data, output.size, error);
    buf_free(&output);
    return sent;
}

static bool send_request(struct rpc *rpc, const char *element, struct error *error)
{
    const char *language = rpc->language ? rpc->language : translator.spoken;
    struct buf request = { 0 };
    xml_open(&request, "boinc_gui_rpc_request");
    buf_puts(&request, element);
    /* BOINC's daemon ignores these two. */
    xml_flag(&request, "extended", true);
    if (language)
        xml_text(&request, "language", language_name(language));
    xml_close(&request, "boinc_gui_rpc_request");
    buf_putc(&request, RPC_END);
    bool sent = rpc->tls ? tls_send(rpc->tls, request.data, request.size, error) &&
                               send_tls_output(rpc, error)
                         : socket_send(&rpc->socket, request.data, request.size, error);
    buf_free(&request);
    return sent;
}

/* Replaces `text` with what comes next, which over TLS may be nothing. */
static bool receive_part(struct rpc *rpc, struct buf *text, struct error *error)
{
    char part[PART_SIZE];
    buf_truncate(text, 0);
    char *room = rpc->tls ? part : buf_reserve(text, PART_SIZE);
    size_t size = socket_receive(&rpc->socket, room, PART_SIZE, error);
    if (rpc->tls)
        return size && tls_receive(rpc->tls, part, size, text, error);
    room[size] = '\0';
    text->size = size;
    return size;
}

/* The handshake's last message waits for the first request. Sent alone, it would hold that up until
 * the daemon's host had acknowledged it. */
bool rpc_start_tls(struct rpc *rpc, struct error *error)
{
    struct buf unasked = { 0 };
    rpc->tls = tls_connect(error);
    bool ok = rpc->tls && tls_receive(rpc->tls, NULL, 0, &unasked, error);
    while (ok && !tls_is_ready(rpc->tls))
        ok = send_tls_output(rpc, error) && receive_part(rpc, &unasked, error);
    buf_free(&unasked);
    return ok;
}

/* BOINC's daemon relays what servers wrote, whether or not its elements are closed. */
struct xml_reader *rpc_reader(struct rpc *rpc)
{
    static const struct xml_dialect large = { .options = XML_CLOSE_OPEN | XML_LARGE },
                                    frugal = { .options = XML_CLOSE_OPEN };
    return *ARRAY_ADD(rpc->replies, rpc->reply_count) =
               xml_reader_new(rpc->is_frugal ? &frugal : &large);
}

/* Each part is parsed while the daemon writes the next. */
static const struct xml_node *receive_reply(struct rpc *rpc, struct error *error)
{
    struct xml_reader *reader = rpc_reader(rpc);
    const struct xml_node *root = NULL;
    size_t limit = rpc->is_frugal ? FRUGAL_REPLY_LIMIT : REPLY_LIMIT;
    struct buf part = { 0 };
    for (size_t total = 0; receive_part(rpc, &part, error);) {
        const char *text = buf_text(&part), *end = memchr(text, RPC_END, part.size);
        if (rpc->transcript)
            buf_add(rpc->transcript, text, part.size);
        if (end)
            root = xml_reader_finish(reader, text, (size_t)(end - text), error);
        else if ((total += part.size) > limit)
            error_set(error, ERR_TOO_BIG, _("the reply is over %d MB"), (int)(limit >> 20));
        if (end || total > limit || !xml_reader_feed(reader, text, part.size, error))
            break;
    }
    buf_free(&part);
    return root;
}

const struct xml_node *rpc_exchange(struct rpc *rpc, const char *request, struct error *error)
{
    const struct xml_node *root =
        send_request(rpc, request, error) ? receive_reply(rpc, error) : NULL;
    rpc->is_broken = rpc->is_broken || !root;
    return root;
}

bool rpc_is_refusal(const struct xml_node *root, struct error *error)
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
    struct buf request = { 0 };
    if (rpc->arguments.size)
        buf_printf(&request, "<%s>\n%s</%s>\n", operation, rpc->arguments.data, operation);
    else /* BOINC's daemon knows some operations only in the form <name/> */
        xml_flag(&request, operation, true);
    buf_truncate(&rpc->arguments, 0);
    const struct xml_node *root = rpc_exchange(rpc, request.data, error);
    buf_free(&request);
    if (!root) {
        error_wrap(error, _("no reply to %s"), operation);
        return NULL;
    }
    if (rpc_is_refusal(root, error))
        return NULL;
    const struct xml_node *wanted = element ? xml_child(root, element) : root;
    if (!wanted)
        error_set(error, ERR_XML, _("the reply to %s has no <%s>"), operation, element);
    return wanted;
}

bool rpc_log_in(struct rpc *rpc, const char *password, struct error *error)
{
    const struct xml_node *nonce = rpc_call(rpc, "auth1", "nonce", error);
    return nonce && rpc_answer_nonce(rpc, nonce->text, password, error);
}

bool rpc_answer_nonce(struct rpc *rpc, const char *nonce, const char *password, struct error *error)
{
    struct hex128 proof = md5_of_pair(nonce, password);
    xml_text(&rpc->arguments, "nonce_hash", proof.text);
    if (rpc_call(rpc, "auth2", "authorized", error))
        return true;
    return error->code == ERR_AUTHENTICATOR &&
           error_set(error, ERR_AUTHENTICATOR, _("the password is wrong"));
}

void rpc_drop_replies(struct rpc *rpc)
{
    for (size_t i = 0; i < rpc->reply_count; i++)
        xml_reader_free(rpc->replies[i]);
    free(rpc->replies);
    rpc->replies = NULL;
    rpc->reply_count = 0;
}

void rpc_close(struct rpc *rpc)
{
    if (rpc->connected)
        socket_close(&rpc->socket);
    tls_discard(rpc->tls);
    buf_free(&rpc->arguments);
    rpc_drop_replies(rpc);
    *rpc = (struct rpc){ 0 };
}
