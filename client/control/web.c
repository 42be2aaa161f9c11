/* HTTP on the control port. libmicrohttpd runs on a thread of its own, which must not touch the
 * client. So once a request is complete, that thread parks it: it suspends the connection and wakes
 * the loop. The loop writes the reply and resumes the connection. */
#include <microhttpd.h>
#include <stdatomic.h>

#include "client/control/server.h"

enum { CONNECTIONS_MOST = 512, IDLE_SECONDS = 15 };

#define CONTENT_POLICY                                                                      \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src " \
    "'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                 \
    "require-trusted-types-for 'script'; trusted-types 'none'"

struct web {
    uv_async_t wakeup;
    struct control *control;
    struct MHD_Daemon *server;
    bool tls;
    struct list begun; /* transactions that the loop is answering; only the loop uses this */
    uv_mutex_t lock;   /* guards `parked` and `closing` */
    struct list parked;
    bool closing;
    atomic_bool saw_long_request; /* which the loop has yet to log */
};

/* One HTTP request and its response. */
struct transaction {
    struct web *web;
    struct MHD_Connection *connection;
    struct link link;
    struct buf body;
    struct signature signature;
    struct http_request request;
    struct exchange exchange;
    bool was_parked, answered;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const char *text, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)text, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    MHD_add_response_header(response, "Content-Security-Policy", CONTENT_POLICY);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "same-origin");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *text)
{
    return respond(connection, status, "text/plain", text, strlen(text));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *bearer_token(struct MHD_Connection *connection)
{
    const char *value = text_or_empty(header(connection, MHD_HTTP_HEADER_AUTHORIZATION));
    for (const char *scheme = "bearer "; *scheme; scheme++)
        if (text_lower(*value++) != *scheme)
            return NULL;
    return value + strspn(value, " ");
}

static void resume(struct transaction *transaction)
{
    list_remove(&transaction->web->begun, &transaction->link);
    transaction->answered = true;
    MHD_resume_connection(transaction->connection);
}

static void on_answered(struct exchange *exchange)
{
    struct transaction *transaction = OWNER(exchange, struct transaction, exchange);
    struct buf document = { 0 };
    buf_puts(&document, "<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n");
    buf_add(&document, exchange->reply.data, exchange->reply.size);
    buf_free(&exchange->reply);
    exchange->reply = document;
    transaction->request.status = MHD_HTTP_OK;
    transaction->request.type = "text/xml; charset=utf-8";
    resume(transaction);
}

static enum MHD_Result park(struct transaction *transaction)
{
    struct web *web = transaction->web;
    struct MHD_Connection *connection = transaction->connection;
    transaction->signature = (struct signature){ .id = header(connection, "Auth-ID"),
                                                 .seqno = header(connection, "Auth-Seqno"),
                                                 .hash = header(connection, "Auth-Hash") };
    transaction->exchange = (struct exchange){
        .control = web->control,
        .peer = address_from(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr),
        .signature = &transaction->signature,
        .request = buf_text(&transaction->body),
        .size = transaction->body.size,
        .done = on_answered
    };
    /* A script that posts GUI RPC gets English, even if it sends Accept-Language. */
    if (!transaction->request.is_post || text_starts(transaction->request.path, PAGE_PATH))
        transaction->exchange.language =
            language_find(header(connection, MHD_HTTP_HEADER_ACCEPT_LANGUAGE));
    uv_mutex_lock(&web->lock);
    bool open = transaction->was_parked = !web->closing;
    if (open) {
        MHD_suspend_connection(connection);
        list_append(&web->parked, &transaction->link);
        uv_async_send(&web->wakeup);
    }
    uv_mutex_unlock(&web->lock);
    return open ? MHD_YES : MHD_NO;
}

/* For a body that proves too long. libmicrohttpd cannot send a response in the middle of one. */
static enum MHD_Result hang_up(struct web *web)
{
    web->saw_long_request = true;
    uv_async_send(&web->wakeup);
    return MHD_NO;
}

/* Called for the headers, for each part of the body, at its end, and again once it is resumed. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    struct transaction *transaction = *state;
    if (!transaction) {
        bool is_post = text_equal(method, MHD_HTTP_METHOD_POST);
        if (!is_post && !text_equal(method, MHD_HTTP_METHOD_GET) &&
            !text_equal(method, MHD_HTTP_METHOD_HEAD))
            return refuse(connection, MHD_HTTP_FORBIDDEN, "Access denied\n");
        if (strtod(text_or_empty(header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH)), NULL) >
            CONTROL_REQUEST_LIMIT)
            return refuse(connection, 413, "A control request may be 1 MB at most\n");
        *state = transaction = NEW(struct transaction);
        transaction->web = context;
        transaction->connection = connection;
        transaction->request =
            (struct http_request){ .path = path,
                                   .host = header(connection, MHD_HTTP_HEADER_HOST),
                                   .origin = header(connection, "Origin"),
                                   .bearer = bearer_token(connection),
                                   .is_tls = transaction->web->tls,
                                   .is_post = is_post };
        return MHD_YES;
    }
    if (*size) {
        buf_add(&transaction->body, data, *size);
        *size = 0;
        return transaction->body.size <= CONTROL_REQUEST_LIMIT ? MHD_YES
                                                               : hang_up(transaction->web);
    }
    if (!transaction->was_parked)
        return park(transaction);
    struct buf *reply = &transaction->exchange.reply;
    enum MHD_Result result = transaction->answered
                                 ? respond(connection, transaction->request.status,
                                           transaction->request.type, reply->data, reply->size)
                                 : MHD_NO;
    buf_free(reply);
    return result;
}

static void on_request_over(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_RequestTerminationCode why)
{
    (void)context, (void)connection, (void)why;
    struct transaction *transaction = *state;
    if (transaction) {
        buf_free(&transaction->body);
        buf_free(&transaction->exchange.reply);
        free(transaction);
    }
}

static struct transaction *unpark(struct web *web)
{
    uv_mutex_lock(&web->lock);
    struct transaction *transaction = LIST_FIRST(&web->parked, struct transaction, link);
    if (transaction)
        list_remove(&web->parked, &transaction->link);
    uv_mutex_unlock(&web->lock);
    if (transaction)
        list_append(&web->begun, &transaction->link);
    return transaction;
}

static void on_wakeup(uv_async_t *wakeup)
{
    struct web *web = wakeup->data;
    if (atomic_exchange(&web->saw_long_request, false))
        log_long_request(web->control);
    for (struct transaction *transaction; (transaction = unpark(web));)
        if (http_answer(&transaction->exchange, &transaction->request))
            resume(transaction);
        else
            exchange_start(&transaction->exchange);
}

struct web *web_open(struct control *control, bool tls)
{
    struct web *web = NEW(struct web);
    struct MHD_OptionItem pair[] = {
        { MHD_OPTION_HTTPS_MEM_CERT, 0, control->page.certificate.data },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, control->page.key.data },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
        { MHD_OPTION_END, 0, NULL },
    };
    web->control = control;
    web->tls = tls;
    web->server = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
            MHD_USE_ITC | (tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, web, MHD_OPTION_NOTIFY_COMPLETED, on_request_over, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MOST, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_ARRAY, tls ? pair : &pair[COUNT(pair) - 1],
        MHD_OPTION_END);
    if (!web->server) {
        free(web);
        return NULL;
    }
    web->wakeup.data = web;
    uv_mutex_init(&web->lock);
    uv_async_init(control->loop, &web->wakeup, on_wakeup);
    return web;
}

void web_adopt(struct web *web, intptr_t socket, const struct sockaddr *peer)
{
    MHD_add_connection(web->server, (MHD_socket)socket, peer,
                       peer->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                  : sizeof(struct sockaddr_in6));
}

void web_close(struct web *web)
{
    uv_mutex_lock(&web->lock);
    web->closing = true;
    uv_mutex_unlock(&web->lock);
    while (unpark(web))
        continue;
    LIST_EACH (transaction, &web->begun, struct transaction, link) {
        list_remove(&web->begun, &transaction->link);
        exchange_cancel(&transaction->exchange);
        MHD_resume_connection(transaction->connection);
    }
    MHD_stop_daemon(web->server);
    uv_mutex_destroy(&web->lock);
    handle_close_and_free(&web->wakeup);
}
