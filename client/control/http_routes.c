/* Routes an HTTP request to the metrics, the web page or GUI RPC. */
#include "client/control/server.h"

#define TOKEN_FILE "metrics_token"

enum { OK = 200, UNAUTHORIZED = 401, FORBIDDEN = 403, NOT_FOUND = 404 };

/* Makes the token if there is none. If that fails, the daemon runs without serving metrics. */
static void read_token(struct control *control)
{
    struct error error;
    char *token = login_read_secret(TOKEN_FILE, &error);
    if (!token)
        log_say(control->client->log, LOG_INFO, NULL, _("Metrics are not served: %s"),
                error.message);
    else
        control->token_digest = md5_of_pair(token, "");
    free(token);
}

void http_prepare(struct control *control)
{
    read_token(control);
    page_open(&control->page, control->client->log);
}

static bool refuse(struct exchange *exchange, struct http_request *request, unsigned status,
                   const char *why)
{
    request->status = status;
    request->type = "text/plain; charset=utf-8";
    message_show(&exchange->reply, exchange->language, message_of(why).text);
    buf_putc(&exchange->reply, '\n');
    return true;
}

static bool serve_metrics(struct exchange *exchange, struct http_request *request)
{
    const struct control *control = exchange->control;
    struct hex128 digest = md5_of_pair(text_or_empty(request->bearer), "");
    if (!*control->token_digest.text || !secret_matches(&control->token_digest, digest.text))
        return refuse(exchange, request, UNAUTHORIZED,
                      N_("Send \"Authorization: Bearer\" with the token in metrics_token in the "
                         "data directory"));
    control->hooks.catch_up(control->hooks.context, false);
    metrics_write(control->client, control->hooks.monitor, &exchange->reply);
    request->status = OK;
    request->type = "text/plain; version=0.0.4; charset=utf-8";
    return true;
}

static bool serve_page(struct exchange *exchange, struct http_request *request, const char *name)
{
    const char *refusal = page_refusal(&exchange->control->page, request, &exchange->peer);
    if (refusal)
        return refuse(exchange, request, FORBIDDEN, refusal);
    if (request->is_post && text_equal(name, "rpc")) {
        *exchange->signature = (struct signature){ .by_page = true, .token = request->bearer };
        return false;
    }
    request->status = OK;
    request->type = page_file(name, &exchange->reply);
    if (exchange->language && text_equal(name, "words.js"))
        page_write_words(exchange->language, &exchange->reply);
    return request->type || refuse(exchange, request, NOT_FOUND, N_("There is no such page"));
}

bool http_answer(struct exchange *exchange, struct http_request *request)
{
    if (text_starts(request->path, PAGE_PATH))
        return serve_page(exchange, request, request->path + strlen(PAGE_PATH));
    if (request->is_post)
        return false;
    if (text_equal(request->path, "/metrics"))
        return serve_metrics(exchange, request);
    return serve_page(exchange, request, text_equal(request->path, "/") ? "index.html" : "");
}
