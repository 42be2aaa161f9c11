/* Finds a request's operation, checks the caller's right to it, and frames the reply. */
#include "client/control/server.h"

#define REPLY "boinc_gui_rpc_reply"

enum { REFUSALS_MOST = 2, ERROR_LONGEST = 240, PART_SIZE = 120 << 10 };

/* Managers do not escape the values that they send, so markup in these elements is taken as text.
 */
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

static const struct operation {
    const char *name;
    bool (*handle)(struct call *);
    enum access access;
    const char *element;
    int variant;
} operations[] = {
#define OPERATION(name, handler, access, element, variant) \
    { #name, handle_##handler, ACCESS_##access, element, variant },
#include "client/control/operations.def"
#undef OPERATION
};

static const struct operation *find_operation(const char *name)
{
    for (size_t i = 0; i < COUNT(operations); i++)
        if (text_equal(operations[i].name, name))
            return &operations[i];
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

void call_write_message(const struct call *call, struct buf *out, const char *name,
                        const char *message)
{
    struct buf text = { 0 };
    message_show_line(&text, call->language, message);
    xml_text(out, name, text.data);
    buf_free(&text);
}

static bool may_perform(const struct call *call, enum access access)
{
    const struct session *session = call->session;
    if (access == ACCESS_LINK || session->authorized)
        return true;
    if (access == ACCESS_ANYONE)
        return !session->is_stranger;
    return !call->exchange->signature && address_is_local(&call->exchange->peer) &&
           access == ACCESS_OPEN;
}

static bool perform(struct call *call, const struct xml_node *root)
{
    const struct signature *signature = call->exchange->signature;
    call->request = root->child;
    if (xml_child(root, "language"))
        call->language = language_find(xml_child_text(root, "language"));
    call->exchange->asked_language = call->viewer.language = call->language;
    call->viewer.extended = xml_child_flag(root, "extended") || (signature && signature->by_page);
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
    if (operation->access == ACCESS_OWNER && call->session->by_code)
        return error_set(&call->error, ERR_AUTHENTICATOR,
                         _("that needs the daemon's password, not the code of remote control"));
    if (call->client->log->flags.gui_rpc_debug)
        log_say(call->client->log, LOG_INFO, NULL, "[gui_rpc] %s", operation->name);
    call->variant = operation->variant;
    if (operation->access != ACCESS_ANYONE && operation->access != ACCESS_LINK)
        call->hooks->catch_up(call->hooks->context, false);
    if (operation->access == ACCESS_NETWORK)
        command_allow_contact(call->client);
    call->exchange->element = operation->element;
    if (operation->element)
        xml_open(call->out, operation->element);
    return operation->handle(call);
}

/* Scripts leave elements unclosed, and BOINC accepts that. So does Gleaner, except for the set_
 * operations, which would store a truncated document. */
static bool read_and_perform(struct call *call)
{
    static const struct xml_dialect dialect = { NULL, text_elements, raw_elements, XML_CLOSE_OPEN };
    const struct exchange *exchange = call->exchange;
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root =
        xml_reader_finish(reader, exchange->request, exchange->size, &call->error);
    bool is_cut = root && root->child && xml_reader_has_closed(reader) &&
                  text_starts(root->child->name, "set_");
    bool ok = is_cut ? error_set(&call->error, ERR_XML, _("an element in <%s> is never closed"),
                                 root->child->name)
                     : root && perform(call, root);
    xml_reader_free(reader);
    return ok;
}

/* Managers read an error into a short buffer, so the text is cut, at a character boundary, until
 * the escaped element fits. */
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
    xml_close(tail, call->exchange->element);
    xml_close(tail, REPLY);
    call->exchange->listing = listing_new(&call->viewer, kind, tail);
}

/* Ends the reply. Managers match on the English of an error, so its translation goes in an element
 * of its own. */
static void end_reply(const struct call *call, bool ok)
{
    struct exchange *exchange = call->exchange;
    struct buf *out = &exchange->reply;
    size_t start = strlen("<" REPLY ">\n");
    if (!ok) {
        buf_truncate(out, start);
        write_error(&call->error, out);
        if (call->language)
            call_write_message(call, out, "translated_error", call->error.message);
    } else if (exchange->element) {
        xml_close(out, exchange->element);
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
                          .out = &exchange->reply,
                          .language = exchange->language,
                          .viewer = { .client = control->client,
                                      .directory = control->hooks.directory } };
}

struct async_op *call_async_op(struct call *call, bool (*run)(struct async_op *))
{
    struct async_op *async_op = call->exchange->async_op = NEW(struct async_op);
    async_op->run = run;
    async_op->variant = call->variant;
    async_op->control = call->control;
    async_op->exchange = call->exchange;
    return async_op;
}

static void async_op_free(struct async_op *async_op)
{
    if (async_op->exchange)
        async_op->exchange->async_op = NULL;
    if (async_op->data)
        async_op->free_data(async_op->data);
    strings_free(&async_op->words);
    buf_free(&async_op->text);
    buf_free(&async_op->reply);
    free(async_op);
}

static void run_async_op(struct work *work)
{
    struct async_op *async_op = OWNER(work, struct async_op, work);
    async_op->succeeded = async_op->run(async_op);
}

static void on_async_op_done(struct work *work)
{
    struct async_op *async_op = OWNER(work, struct async_op, work);
    struct control *control = async_op->control;
    list_remove(&control->async_ops, &async_op->link);
    struct async_op *next = LIST_FIRST(&control->async_ops, struct async_op, link);
    if (next)
        work_start(control->loop, &next->work, run_async_op, on_async_op_done);
    async_op_end(async_op, async_op->succeeded);
}

static void queue_async_op(struct async_op *async_op)
{
    struct control *control = async_op->control;
    if (!async_op->run)
        return;
    list_append(&control->async_ops, &async_op->link);
    if (control->async_ops.count == 1)
        work_start(control->loop, &async_op->work, run_async_op, on_async_op_done);
}

void async_op_end(struct async_op *async_op, bool ok)
{
    struct exchange *exchange = async_op->exchange;
    struct call call = exchange ? call_for(exchange) : (struct call){ 0 };
    call.error = async_op->error;
    call.language = exchange ? exchange->asked_language : NULL;
    if (exchange && ok) {
        buf_add(call.out, async_op->reply.data, async_op->reply.size);
        if (async_op->finish)
            async_op->finish(async_op, &call);
    }
    async_op_free(async_op);
    if (exchange)
        end_reply(&call, ok);
}

static void on_wait_over(uv_timer_t *timer)
{
    struct control *control = timer->data;
    double now = monotonic_now();
    for (struct heap_node *node; (node = heap_pop(&control->waiting, now));)
        exchange_start(OWNER(node, struct exchange, retry));
    timer_after(timer, on_wait_over, heap_least(&control->waiting) - now);
}

void exchange_start(struct exchange *exchange)
{
    struct control *control = exchange->control;
    struct call call = call_for(exchange);
    buf_truncate(call.out, 0);
    xml_open(call.out, REPLY);
    exchange->element = NULL;
    if (exchange->signature) {
        call.session = &exchange->anonymous;
        login_by_signature(&call);
        exchange->session = call.session;
    }
    bool ok = call.retry_after > 0 || read_and_perform(&call);
    exchange->hang_up = call.hang_up;
    if (!ok && exchange->async_op)
        async_op_free(exchange->async_op);
    if (call.retry_after > 0) {
        double now = monotonic_now();
        heap_set(&control->waiting, &exchange->retry, now + call.retry_after);
        timer_after(&control->timer, on_wait_over, heap_least(&control->waiting) - now);
    } else if (ok && exchange->async_op) {
        queue_async_op(exchange->async_op);
    } else if (exchange->listing) {
        write_part(exchange);
    } else {
        end_reply(&call, ok);
    }
}

void exchange_cancel(struct exchange *exchange)
{
    heap_remove(&exchange->control->waiting, &exchange->retry);
    if (exchange->async_op)
        exchange->async_op->exchange = NULL;
    exchange->async_op = NULL;
    listing_free(exchange->listing);
    exchange->listing = NULL;
}

void session_end(struct control *control, struct session *session)
{
    for (size_t i = 0; i < SITE_CALL_KINDS; i++)
        site_call_abandon(control, &session->site_calls[i]);
    free(session->program);
    *session = (struct session){ 0 };
}

void log_long_request(const struct control *control)
{
    log_say(control->client->log, LOG_INFO, NULL,
            _("A control request is refused: it is longer than 1 MB"));
}
