/* Accepts control connections and speaks BOINC's framing on them, in which each message ends with
 * RPC_END. HTTP connections are handed to web.c. A caller's next request is read only once it has
 * taken the last reply, so one that never reads costs the memory of one reply. */
#include "client/control/server.h"

#include "client/fleet/fleet.h"

#define REFUSAL_LOG_PERIOD 60.0

enum { READ_SIZE = 4096, CONNECTIONS_MOST = 512, UNSENT_MOST = 128 << 20, TLS_HANDSHAKE = 22 };
enum { STRANGERS_REQUEST_LIMIT = 1024 };

struct connection {
    union stream socket;
    uv_write_t write;
    struct sockaddr_storage peer;
    struct link link, unchecked_link;
    uint64_t readings_before; /* control->host_list_readings when it connected */
    struct session session;
    struct exchange exchange;
    struct buf in;
    size_t searched; /* the bytes of `in` known to hold no end of message */
    size_t unsent;
    bool is_raw; /* its first byte has shown that it is not HTTP */
};

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    buf_free(&connection->in);
    buf_free(&connection->exchange.reply);
    tls_discard(connection->exchange.tls);
    tls_discard(connection->exchange.next_tls);
    free(connection);
}

static void drop(struct connection *connection)
{
    struct control *control = connection->exchange.control;
    if (!link_is_listed(&connection->link))
        return;
    list_remove(&control->connections, &connection->link);
    if (link_is_listed(&connection->unchecked_link))
        list_remove(&control->unchecked, &connection->unchecked_link);
    control->unsent -= connection->unsent;
    exchange_cancel(&connection->exchange);
    session_end(control, &connection->session);
    uv_close(&connection->socket.handle, on_closed);
}

static void serve(struct connection *connection);

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    if (!link_is_listed(&connection->link))
        return;
    connection->exchange.control->unsent -= connection->unsent;
    connection->unsent = 0;
    if (status >= 0 && connection->exchange.listing) {
        exchange_continue(&connection->exchange);
        return;
    }
    buf_free(&connection->exchange.reply);
    if (status < 0 || connection->exchange.hang_up)
        drop(connection);
    else
        serve(connection);
}

/* Encrypts the reply if the connection is. After the reply to start_tls, whatever else has come
 * unencrypted is dropped, since anyone on the way could have added it. */
static bool seal(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    struct error unused;
    if (exchange->next_tls) {
        exchange->tls = exchange->next_tls;
        exchange->next_tls = NULL;
        buf_truncate(&connection->in, 0);
    } else if (exchange->tls) {
        if (!tls_send(exchange->tls, exchange->reply.data, exchange->reply.size, &unused))
            return false;
        buf_truncate(&exchange->reply, 0);
        tls_take_output(exchange->tls, &exchange->reply);
    }
    return true;
}

static void on_answered(struct exchange *exchange)
{
    struct connection *connection = OWNER(exchange, struct connection, exchange);
    struct control *control = exchange->control;
    if (!exchange->listing) {
        buf_consume(&connection->in, exchange->size + 1);
        connection->searched = 0;
        buf_putc(&exchange->reply, RPC_END);
    }
    if (!seal(connection)) {
        drop(connection);
        return;
    }
    list_remove(&control->connections, &connection->link);
    /* While unread replies take too much memory, drop the callers that have been quiet longest. */
    LIST_EACH (other, &control->connections, struct connection, link) {
        if (control->unsent <= UNSENT_MOST)
            break;
        if (other->unsent)
            drop(other);
    }
    list_append(&control->connections, &connection->link);
    control->unsent += connection->unsent = exchange->reply.size;
    uv_buf_t reply = uv_buf_init(exchange->reply.data, (unsigned)exchange->reply.size);
    if (uv_write(&connection->write, &connection->socket.stream, &reply, 1, on_written) < 0)
        drop(connection);
}

/* Until the protocol is known, libuv is given no room. It then reports UV_ENOBUFS when bytes arrive
 * and leaves them unread, so that libmicrohttpd can still have them. */
static void on_room_wanted(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    struct connection *connection = handle->data;
    *room =
        uv_buf_init(buf_reserve(&connection->in, READ_SIZE), connection->is_raw ? READ_SIZE : 0);
}

/* An HTTP request begins with its method, and any other with markup or white space. */
static void detect_protocol(struct connection *connection)
{
    struct control *control = connection->exchange.control;
    uv_os_fd_t descriptor;
    uv_fileno(&connection->socket.handle, &descriptor);
    int first = socket_peek((intptr_t)descriptor);
    bool tls = first == TLS_HANDSHAKE && control->page.key.size;
    connection->is_raw = !tls && (first < 'A' || first > 'Z');
    if (connection->is_raw)
        return;
    if (!control->webs[tls])
        control->webs[tls] = web_open(control, tls);
    intptr_t copy = control->webs[tls] ? socket_duplicate((intptr_t)descriptor) : -1;
    if (copy >= 0)
        web_adopt(control->webs[tls], copy, (const struct sockaddr *)&connection->peer);
    drop(connection);
}

/* Decrypts the bytes that were read into the room after `in`. What TLS answers by itself is the
 * handshake, which is small enough for any socket to take at once. */
static bool unseal(struct connection *connection, char *room, size_t size)
{
    struct tls *tls = connection->exchange.tls;
    char received[READ_SIZE];
    struct buf output = { 0 };
    struct error unused;
    memcpy(received, room, size);
    *room = '\0';
    bool ok = tls_receive(tls, received, size, &connection->in, &unused);
    tls_take_output(tls, &output);
    uv_buf_t answer = uv_buf_init(output.data, (unsigned)output.size);
    if (output.size && uv_try_write(&connection->socket.stream, &answer, 1) != (int)output.size)
        ok = false;
    buf_free(&output);
    return ok;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct connection *connection = stream->data;
    if (size == UV_ENOBUFS && !connection->is_raw) {
        detect_protocol(connection);
    } else if (size < 0) {
        drop(connection);
    } else if (connection->exchange.tls) {
        (unseal(connection, room->base, (size_t)size) ? serve : drop)(connection);
    } else {
        room->base[size] = '\0';
        connection->in.size += (size_t)size;
        serve(connection);
    }
}

static void serve(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    const char *start = buf_text(&connection->in);
    const char *end =
        memchr(start + connection->searched, RPC_END, connection->in.size - connection->searched);
    connection->searched = connection->in.size;
    size_t size = end ? (size_t)(end - start) : connection->in.size;
    if (connection->session.is_stranger && !connection->session.authorized &&
        size > STRANGERS_REQUEST_LIMIT) {
        drop(connection);
    } else if (size > CONTROL_REQUEST_LIMIT) {
        log_long_request(exchange->control);
        drop(connection);
    } else if (end) {
        /* A caller that has closed its half of the connection is still owed the reply. */
        uv_read_stop(&connection->socket.stream);
        exchange->request = start;
        exchange->size = size;
        exchange_start(exchange);
    } else {
        uv_read_start(&connection->socket.stream, on_room_wanted, on_read);
    }
}

static void refuse(struct connection *connection, const char *why)
{
    struct control *control = connection->exchange.control;
    if (control->refusal_logged <= 0 ||
        monotonic_now() > control->refusal_logged + REFUSAL_LOG_PERIOD) {
        log_say(control->client->log, LOG_INFO, NULL,
                _("A control connection from %s is refused: %s"),
                address_text(&connection->exchange.peer).text, why);
        control->refusal_logged = monotonic_now();
    }
    drop(connection);
}

/* While remote control is on, a host that is not admitted may yet log in to the link by the code.
 * It gets no HTTP. */
static void take_stranger(struct connection *connection, const char *why_not)
{
    struct control *control = connection->exchange.control;
    if (!*control->link.code.text) {
        refuse(connection, why_not);
        return;
    }
    list_remove(&control->unchecked, &connection->unchecked_link);
    connection->session.is_stranger = connection->is_raw = true;
    serve(connection);
}

static void read_hosts(struct work *work)
{
    allowed_hosts_read(OWNER(work, struct allowed_hosts, work));
}

static void start_reading_hosts(struct control *control);

/* A caller that connected during this reading is not refused yet, since it may have been added to
 * the file meanwhile. It waits for the next reading. */
static void on_hosts_read(struct work *work)
{
    struct allowed_hosts *list = OWNER(work, struct allowed_hosts, work);
    struct control *control = list->control;
    control->allowed_hosts = NULL;
    LIST_EACH (connection, &control->unchecked, struct connection, unchecked_link)
        if (allowed_hosts_include(list, &connection->exchange.peer)) {
            list_remove(&control->unchecked, &connection->unchecked_link);
            serve(connection);
        } else if (connection->readings_before < list->number) {
            take_stranger(connection, list->error.code ? list->error.message
                                                       : M_("it is not in remote_hosts.cfg"));
        }
    free(list->hosts);
    free(list);
    start_reading_hosts(control);
}

static void start_reading_hosts(struct control *control)
{
    if (control->allowed_hosts || !control->unchecked.count)
        return;
    control->allowed_hosts = NEW(struct allowed_hosts);
    control->allowed_hosts->control = control;
    control->allowed_hosts->number = ++control->host_list_readings;
    work_start(control->loop, &control->allowed_hosts->work, read_hosts, on_hosts_read);
}

static void admit(struct connection *connection)
{
    struct control *control = connection->exchange.control;
    bool local = address_is_local(&connection->exchange.peer);
    if (local || control->client->settings.options.allow_remote_gui_rpc) {
        serve(connection);
    } else {
        connection->readings_before = control->host_list_readings;
        list_append(&control->unchecked, &connection->unchecked_link);
        start_reading_hosts(control);
    }
}

/* Drops one connection: an unchecked one, else the quietest that has not logged in, else the
 * quietest. */
static void make_room(struct control *control)
{
    struct connection *victim = LIST_FIRST(&control->unchecked, struct connection, unchecked_link);
    LIST_EACH (connection, &control->connections, struct connection, link)
        if (!victim && !connection->session.authorized)
            victim = connection;
    if (!victim)
        victim = LIST_FIRST(&control->connections, struct connection, link);
    if (victim)
        drop(victim);
}

void connection_accept(uv_stream_t *listener, int status)
{
    struct control *control = listener->data;
    if (status < 0)
        return;
    if (control->connections.count >= CONNECTIONS_MOST)
        make_room(control);
    struct connection *connection = NEW(struct connection);
    union stream *socket = &connection->socket;
    connection->exchange = (struct exchange){ .control = control,
                                              .session = &connection->session,
                                              .done = on_answered };
    connection->is_raw = listener->type != UV_TCP;
    if (listener->type == UV_TCP)
        uv_tcp_init(control->loop, &socket->tcp);
    else
        uv_pipe_init(control->loop, &socket->pipe, false);
    socket->handle.data = connection;
    list_append(&control->connections, &connection->link);
    struct sockaddr *peer = (struct sockaddr *)&connection->peer;
    int size = sizeof connection->peer;
    if (uv_accept(listener, &socket->stream) < 0 ||
        (listener->type == UV_TCP && (uv_tcp_getpeername(&socket->tcp, peer, &size) < 0 ||
                                      uv_tcp_nodelay(&socket->tcp, true) < 0))) {
        drop(connection);
        return;
    }
    connection->exchange.peer = address_from(peer);
    admit(connection);
}

void connections_drop_managers(struct control *control)
{
    LIST_EACH (connection, &control->connections, struct connection, link)
        if (connection->session.by_code || connection->session.is_stranger)
            drop(connection);
}

struct control *control_open(uv_loop_t *loop, struct client *client,
                             const struct control_hooks *hooks, struct error *error)
{
    struct control *control = NEW(struct control);
    control->loop = loop;
    control->client = client;
    control->hooks = *hooks;
    control->timer.data = control;
    uv_timer_init(loop, &control->timer);
    control->has_listed_hosts = hosts_are_listed();
    link_read_code(control);
    if (login_read_password(control, error) && listeners_renew(control, error)) {
        http_prepare(control);
        link_read_key(control);
        control->fleet = fleet_open(loop, client->log);
        return control;
    }
    control_close(control);
    return NULL;
}

void control_close(struct control *control)
{
    listeners_close(control);
    LIST_EACH (connection, &control->connections, struct connection, link)
        drop(connection);
    for (size_t i = 0; i < COUNT(control->webs); i++)
        if (control->webs[i])
            web_close(control->webs[i]);
    if (control->fleet)
        fleet_close(control->fleet);
    page_close(control);
    for (size_t i = 0; i < TICKETS_MOST; i++)
        session_end(control, &control->tickets[i].session);
    site_call_abandon(control, &control->catalogue_call);
    preview_abandon(control);
    uv_close((uv_handle_t *)&control->timer, NULL);
    uv_run(control->loop, UV_RUN_NOWAIT); /* the handles are in this struct */
    while (control->site_calls.count || control->async_ops.count || control->allowed_hosts ||
           control->previews)
        uv_run(control->loop, UV_RUN_ONCE);
    link_close(control);
    heap_free(&control->waiting);
    buf_free(&control->disk_reply);
    free(control->password);
    free(control);
}
