#include "lib/rpc.h"

#include "lib/fs.h"
#include "lib/platform.h"
#include "lib/xml_write.h"

enum { REPLY_LIMIT = 256 << 20, READ_LEAST = 4096, TEXT_LIMIT = 512 << 10 };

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
    xml_close(&request, "boinc_gui_rpc_request");
    buf_putc(&request, RPC_END);
    buf_truncate(&rpc->arguments, 0);
    bool sent = socket_send(&rpc->socket, request.data, request.size, error);
    buf_free(&request);
    return sent;
}

static char *receive_reply(struct rpc *rpc, struct error *error)
{
    struct buf reply = { 0 };
    for (;;) {
        char *room = buf_reserve(&reply, READ_LEAST);
        size_t size = socket_receive(&rpc->socket, room, reply.capacity - reply.size - 1, error);
        char *end = memchr(room, RPC_END, size);
        reply.size += size;
        if (end) {
            *end = '\0';
            return *ARRAY_ADD(rpc->replies.items, rpc->replies.count) = reply.data;
        }
        if (reply.size > REPLY_LIMIT)
            error_set(error, ERR_TOO_BIG, _("the reply is over %d MB"), REPLY_LIMIT >> 20);
        if (!size || reply.size > REPLY_LIMIT) {
            buf_free(&reply);
            return NULL;
        }
    }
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
    if (xml_child(root, "unauthorized"))
        return !error_set(error, ERR_AUTHENTICATOR, _("the daemon wants its password"));
    /* One with children is a project's answer to an account call. */
    for (size_t i = 0; refusal && !refusal->child && i < COUNT(phrases); i++)
        if (strstr(refusal->text, phrases[i].phrase))
            return !error_set(error, phrases[i].code, "%s", refusal->text);
    return false;
}

const struct xml_node *rpc_call(struct rpc *rpc, const char *operation, const char *element,
                                struct error *error)
{
    char *reply = send_request(rpc, operation, error) ? receive_reply(rpc, error) : NULL;
    const struct xml_node *root = reply ? xml_scan(&rpc->arena, reply, error) : NULL;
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

struct hex128 rpc_hash(const char *first, const char *second)
{
    struct md5 *md5 = md5_new();
    md5_add(md5, first, strlen(first));
    md5_add(md5, second, strlen(second));
    return md5_finish(md5);
}

bool rpc_log_in(struct rpc *rpc, const char *password, struct error *error)
{
    const struct xml_node *nonce = rpc_call(rpc, "auth1", "nonce", error);
    if (!nonce)
        return false;
    struct hex128 proof = rpc_hash(nonce->text, password);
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
    strings_free(&rpc->replies);
    xml_arena_free(&rpc->arena);
    *rpc = (struct rpc){ 0 };
}

bool rpc_read_text(const char *path, struct buf *text, struct error *error)
{
    struct buf saved = { 0 };
    bool ok = fs_read(path, TEXT_LIMIT, &saved, error);
    char *from = saved.data + (text_starts(saved.data, "\xef\xbb\xbf") ? 3 : 0);
    if (ok && (text_starts(from, "\xff\xfe") || text_starts(from, "\xfe\xff"))) {
        ok = platform_decode_utf16(from, saved.size - (size_t)(from - saved.data), text) ||
             error_system(error, ERR_READ, path);
    } else if (ok && saved.size) {
        buf_add(text, from, saved.size - (size_t)(from - saved.data));
    }
    buf_free(&saved);
    return ok && (strlen(buf_text(text)) == text->size ||
                  error_set(error, ERR_INVALID, _("%.300s is not text: save it as UTF-8"), path));
}

bool rpc_read_lines(const char *path, struct strings *lines, struct error *error)
{
    struct buf text = { 0 };
    bool ok = rpc_read_text(path, &text, error);
    char *line = text.data;
    while (ok && text.size && *line) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + text_starts(end, "\r\n");
        *end = '\0';
        strings_add(lines, text_trim(line));
        line = next;
    }
    buf_free(&text);
    return ok;
}

char *rpc_read_password(const char *path, struct error *error)
{
    struct strings lines = { 0 };
    if (!rpc_read_lines(path, &lines, error))
        return NULL;
    char *password = xstrdup(lines.count ? lines.items[0] : "");
    strings_free(&lines);
    return password;
}

struct hex128 rpc_account_hash(const char *password, const char *login)
{
    char *lower = xstrdup(login);
    for (char *at = lower; *at; at++)
        *at = text_lower(*at);
    struct hex128 hash = rpc_hash(password, lower);
    free(lower);
    return hash;
}
