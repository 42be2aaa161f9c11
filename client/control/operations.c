/* Finds a request's operation, checks the caller's right to it, and frames the reply. */
#include "client/control/internal.h"
#include "client/core/command.h"
#include "lib/url.h"
#include "lib/xml_scan.h"
#include "lib/xml_write.h"

#define REPLY "boinc_gui_rpc_reply"

enum { REFUSALS_MOST = 2, ERROR_LONGEST = 240, PART_SIZE = 120 << 10 };

/* Managers do not escape the values that they send. */
static const char *const text_elements[] = {
    "project_url",
    "authenticator",
    "project_name",
    "email_addr",
    "name",
    "filename",
    "url",
    "user_name",
    "team_name",
    "password",
    "passwd_hash",
    "server_cookie",
    "product_name",
    "os_name",
    "os_version",
    "domain_name",
    "http_user_name",
    "http_user_passwd",
    "socks5_user_name",
    "socks5_user_passwd",
    "no_proxy",
    "value",
    NULL,
};
static const char *const raw_elements[] = { "set_cc_config", "set_global_prefs_override",
                                            "app_config", NULL };

static const struct operation *find_operation(const char *name)
{
    static const struct operation *const tables[] = {
        query_operations,    message_operations, login_operations,  action_operations,
        file_operations,     site_operations,    record_operations, setting_operations,
        overview_operations, network_operations, count_operations,  page_operations,
        search_operations,   card_operations
    };
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct operation *operation = tables[i]; operation->name; operation++)
            if (text_equal(operation->name, name))
                return operation;
    return NULL;
}

struct project *call_project(struct call *call, const char *element)
{
    const char *given = xml_child_text(call->request, element);
    char *url = url_canonical(given, &call->error);
    struct project *project = url ? client_find_project(call->client, url) : NULL;
    free(url);
    if (!project)
        error_set(&call->error, ERR_NOT_FOUND,
                  *given ? N_("No such project") : "Missing project URL");
    return project;
}

static bool may_perform(const struct call *call, enum access access)
{
    if (access == ACCESS_ANYONE || call->session->authorized)
        return true;
    return !call->exchange->signature && address_is_local(&call->exchange->peer) &&
           access == ACCESS_OPEN;
}

static bool perform(struct call *call, const struct xml_node *root)
{
    call->request = root->child;
    if (!call->request)
        return error_set(&call->error, ERR_INVALID, "missing op");
    const struct operation *operation = find_operation(call->request->name);
    if (!may_perform(call, operation ? operation->access : ACCESS_OPEN)) {
        xml_flag(call->out, "unauthorized", true);
        call->hang_up = ++call->session->refusals >= REFUSALS_MOST;
        return true;
    }
    if (!operation)
        return error_set(&call->error, ERR_INVALID, "unrecognized op: %s", call->request->name);
    if (call->client->log->flags.gui_rpc_debug)
        log_say(call->client->log, LOG_INFO, NULL, "[gui_rpc] %s", operation->name);
    call->variant = operation->variant;
    if (operation->access != ACCESS_ANYONE)
        call->hooks->catch_up(call->hooks->context, false);
    if (operation->access == ACCESS_NETWORK)
        command_allow_contact(call->client);
    return operation->handle(call);
}

/* Scripts leave elements unclosed, and BOINC lets them. What stores data gets no such grace. */
static bool perform_unclosed(struct call *call, const char *root_name)
{
    struct buf text = { 0 };
    struct xml_arena arena = { 0 };
    struct error unused;
    buf_add(&text, call->exchange->request, call->exchange->size);
    xml_close(&text, root_name);
    const struct xml_node *root = xml_scan(&arena, text.data, &unused);
    bool ok = root && root->child && !text_starts(root->child->name, "set_") && perform(call, root);
    xml_arena_free(&arena);
    buf_free(&text);
    return ok;
}

/* The root may have any name. The caller frees it. */
static char *root_name_of(const char *request, size_t size)
{
    const char *end = request + size, *at = request, *after = NULL;
    while ((at = memchr(at, '<', (size_t)(end - at))) && ++at < end && (*at == '?' || *at == '!'))
        continue;
    for (after = at; at && after < end && after - at<XML_NAME_LONGEST && * after> ' ' &&
                     *after != '>' && *after != '/';)
        after++;
    return after > at ? xstrndup(at, (size_t)(after - at)) : xstrdup("boinc_gui_rpc_request");
}

static bool read_and_perform(struct call *call)
{
    const struct exchange *exchange = call->exchange;
    char *root_name = root_name_of(exchange->request, exchange->size);
    struct xml_dialect dialect = { root_name, text_elements, raw_elements, false };
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root =
        xml_reader_finish(reader, exchange->request, exchange->size, &call->error);
    bool ok = root ? perform(call, root) : perform_unclosed(call, root_name);
    xml_reader_free(reader);
    free(root_name);
    return ok;
}

/* Managers read an error as one short line. */
static void write_error(const struct error *error, struct buf *out)
{
    struct buf line = { 0 };
    size_t start = out->size;
    text_add_printable(&line, error->text);
    for (size_t size = line.size; out->size == start || out->size > start + ERROR_LONGEST; size--) {
        if (size && (line.data[size] & 0xc0) == 0x80)
            continue;
        buf_truncate(&line, size);
        buf_truncate(out, start);
        xml_text(out, "error", line.data);
    }
    buf_free(&line);
}

static void write_part(struct exchange *exchange)
{
    size_t size = exchange->signature ? SIZE_MAX : PART_SIZE;
    if (!listing_write(exchange->listing, &exchange->reply, size)) {
        listing_free(exchange->listing);
        exchange->listing = NULL;
    }
    exchange->done(exchange);
}

void exchange_continue(struct exchange *exchange)
{
    buf_truncate(&exchange->reply, 0);
    write_part(exchange);
}

void call_listing(struct call *call, enum listing_kind kind, struct buf *tail)
{
    xml_close(tail, REPLY);
    call->exchange->listing = listing_new(call->client, kind, call->hooks->directory, tail);
}

static void conclude(struct exchange *exchange, bool ok, const struct error *error)
{
    struct buf *out = &exchange->reply;
    size_t start = strlen("<" REPLY ">\n");
    if (!ok) {
        buf_truncate(out, start);
        write_error(error, out);
    }
    xml_flag(out, "success", out->size == start);
    xml_close(out, REPLY);
    exchange->done(exchange);
}

static struct call call_for(struct exchange *exchange)
{
    struct control *control = exchange->control;
    return (struct call){ .control = control,
                          .client = control->client,
                          .hooks = &control->hooks,
                          .exchange = exchange,
                          .session = exchange->session,
                          .out = &exchange->reply };
}

struct errand *call_errand(struct call *call, bool (*run)(struct errand *))
{
    struct errand *errand = call->exchange->errand = NEW(struct errand);
    errand->run = run;
    errand->control = call->control;
    errand->exchange = call->exchange;
    return errand;
}

static void errand_free(struct errand *errand)
{
    if (errand->exchange)
        errand->exchange->errand = NULL;
    strings_free(&errand->words);
    buf_free(&errand->text);
    buf_free(&errand->reply);
    catalogue_free(errand->catalogue);
    free(errand);
}

static void run_errand(struct work *work)
{
    struct errand *errand = OWNER(work, struct errand, work);
    errand->succeeded = errand->run(errand);
}

static void on_errand_done(struct work *work)
{
    struct errand *errand = OWNER(work, struct errand, work);
    struct exchange *exchange = errand->exchange;
    struct control *control = errand->control;
    list_remove(&control->errands, &errand->link);
    struct errand *next = LIST_FIRST(&control->errands, struct errand, link);
    if (next)
        work_start(control->loop, &next->work, run_errand, on_errand_done);
    bool ok = errand->succeeded;
    struct error error = errand->error;
    if (exchange && ok) {
        struct call call = call_for(exchange);
        buf_add(call.out, errand->reply.data, errand->reply.size);
        if (errand->finish)
            errand->finish(errand, &call);
    }
    errand_free(errand);
    if (exchange)
        conclude(exchange, ok, &error);
}

static void on_wait_over(uv_timer_t *timer)
{
    struct control *control = timer->data;
    double now = monotonic_now();
    for (struct heap_node *node; (node = heap_pop(&control->waiting, now));)
        exchange_start(OWNER(node, struct exchange, wake));
    timer_after(timer, on_wait_over, heap_least(&control->waiting) - now);
}

void exchange_start(struct exchange *exchange)
{
    struct control *control = exchange->control;
    struct call call = call_for(exchange);
    buf_truncate(call.out, 0);
    xml_open(call.out, REPLY);
    if (exchange->signature) {
        call.session = &exchange->passing;
        login_by_signature(&call);
        exchange->session = call.session;
    }
    bool ok = call.retry_after > 0 || read_and_perform(&call);
    exchange->hang_up = call.hang_up;
    if (!ok && exchange->errand)
        errand_free(exchange->errand);
    if (call.retry_after > 0) {
        double now = monotonic_now();
        heap_set(&control->waiting, &exchange->wake, now + call.retry_after);
        timer_after(&control->timer, on_wait_over, heap_least(&control->waiting) - now);
    } else if (ok && exchange->errand) {
        list_append(&control->errands, &exchange->errand->link);
        if (control->errands.count == 1)
            work_start(control->loop, &exchange->errand->work, run_errand, on_errand_done);
    } else if (exchange->listing) {
        write_part(exchange);
    } else {
        conclude(exchange, ok, &call.error);
    }
}

void exchange_cancel(struct exchange *exchange)
{
    heap_remove(&exchange->control->waiting, &exchange->wake);
    if (exchange->errand)
        exchange->errand->exchange = NULL;
    exchange->errand = NULL;
    listing_free(exchange->listing);
    exchange->listing = NULL;
}

void session_end(struct control *control, struct session *session)
{
    for (size_t i = 0; i < SITE_CALL_KINDS; i++)
        site_call_abandon(control, &session->site_calls[i]);
    free(session->program);
    catalogue_free(session->catalogue);
    *session = (struct session){ 0 };
}

void log_long_request(const struct control *control)
{
    log_say(control->client->log, LOG_INFO, NULL,
            _("A control request is refused: it is longer than 1 MB"));
}
