/* What the control port serves over HTTP beside BOINC's GUI RPC. */
#include "client/control/internal.h"
#include "client/control/metrics.h"
#include "lib/fs.h"
#include "lib/rpc.h"

#define TOKEN_FILE "metrics_token"

enum { OK = 200, UNAUTHORIZED = 401, FORBIDDEN = 403, NOT_FOUND = 404 };

/* Without a token there are no metrics, which is no reason not to compute. */
static void read_token(struct control *control)
{
    struct error error = { 0 };
    char *token = fs_exists(TOKEN_FILE) ? rpc_read_password(TOKEN_FILE, &error) : NULL;
    struct hex128 fresh = random_secret();
    if (text_is_empty(token) && !error.code &&
        fs_write_private(TOKEN_FILE, fresh.text, strlen(fresh.text), &error))
        text_set(&token, fresh.text);
    if (text_is_empty(token))
        log_say(control->client->log, LOG_INFO, NULL, _("Metrics are not served: %s"), error.text);
    else
        control->token_digest = rpc_hash(token, "");
    free(token);
}

void visits_prepare(struct control *control)
{
    read_token(control);
    page_open(&control->page, control->client->log);
}

static bool refuse(struct exchange *exchange, struct visit *visit, unsigned status, const char *why)
{
    visit->status = status;
    visit->type = "text/plain; charset=utf-8";
    buf_printf(&exchange->reply, "%s\n", why);
    return true;
}

static bool serve_metrics(struct exchange *exchange, struct visit *visit)
{
    const struct control *control = exchange->control;
    struct hex128 digest = rpc_hash(text_or_empty(visit->bearer), "");
    if (!*control->token_digest.text || !secret_matches(&control->token_digest, digest.text))
        return refuse(exchange, visit, UNAUTHORIZED,
                      _("Send \"Authorization: Bearer\" with the token in metrics_token in the "
                        "data directory"));
    control->hooks.catch_up(control->hooks.context, false);
    metrics_write(control->client, control->hooks.monitor, &exchange->reply);
    visit->status = OK;
    visit->type = METRICS_TYPE;
    return true;
}

static bool serve_page(struct exchange *exchange, struct visit *visit, const char *name)
{
    const char *refusal = page_refusal(&exchange->control->page, visit, &exchange->peer);
    if (refusal)
        return refuse(exchange, visit, FORBIDDEN, refusal);
    if (visit->is_post && text_equal(name, "rpc")) {
        *exchange->signature = (struct signature){ .by_page = true, .token = visit->bearer };
        return false;
    }
    visit->status = OK;
    visit->type = page_file(name, &exchange->reply);
    return visit->type || refuse(exchange, visit, NOT_FOUND, _("There is no such page"));
}

bool visit_answer(struct exchange *exchange, struct visit *visit)
{
    if (text_starts(visit->path, PAGE_PATH))
        return serve_page(exchange, visit, visit->path + strlen(PAGE_PATH));
    if (visit->is_post)
        return false;
    if (text_equal(visit->path, "/metrics"))
        return serve_metrics(exchange, visit);
    return serve_page(exchange, visit, text_equal(visit->path, "/") ? "index.html" : "");
}
