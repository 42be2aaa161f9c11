/* Accepts control connections and carries their requests and replies. A caller gets its next
 * answer only once it has taken the last, so one that never reads costs one reply's memory. */
#include "client/control/operations.h"
#include "lib/fs.h"
#include "lib/work.h"

#define PASSWORD_FILE "gui_rpc_auth.cfg"

enum { REQUEST_LIMIT = 1 << 20, READ_SIZE = 4096, CONNECTIONS_MOST = 512, END_OF_MESSAGE = 3 };

struct control {
    uv_tcp_t listener;
    struct client *client;
    struct control_hooks hooks;
    char *password;
    struct list connections; /* the one that has been quiet longest comes first */
};

struct connection {
    uv_tcp_t socket;
    uv_write_t write;
    struct control *control;
    struct link link;
    struct session session;
    struct buf in, out;
    size_t searched; /* the bytes of `in` known to hold no end of message */
    bool hang_up;
};

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    buf_free(&connection->in);
    buf_free(&connection->out);
    free(connection);
}

static void drop(struct connection *connection)
{
    if (!link_is_listed(&connection->link))
        return;
    list_remove(&connection->control->connections, &connection->link);
    uv_close((uv_handle_t *)&connection->socket, on_closed);
}

static void serve(struct connection *connection);

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    buf_free(&connection->out);
    if (status < 0 || connection->hang_up)
        drop(connection);
    else if (link_is_listed(&connection->link))
        serve(connection);
}

static void answer(struct connection *connection, size_t size)
{
    struct control *control = connection->control;
    struct call call = { .client = control->client,
                         .hooks = &control->hooks,
                         .password = control->password,
                         .session = &connection->session,
                         .out = &connection->out };
    operations_answer(&call, connection->in.data, size);
    buf_consume(&connection->in, size + 1);
    buf_putc(&connection->out, END_OF_MESSAGE);
    connection->searched = 0;
    connection->hang_up = call.hang_up;
    list_remove(&control->connections, &connection->link);
    list_append(&control->connections, &connection->link);
    uv_buf_t reply = uv_buf_init(connection->out.data, (unsigned)connection->out.size);
    if (uv_write(&connection->write, (uv_stream_t *)&connection->socket, &reply, 1, on_written) < 0)
        drop(connection);
}

static void on_room_wanted(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    struct connection *connection = handle->data;
    *room = uv_buf_init(buf_reserve(&connection->in, READ_SIZE), READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct connection *connection = stream->data;
    if (size < 0) {
        drop(connection);
        return;
    }
    room->base[size] = '\0';
    connection->in.size += (size_t)size;
    if (connection->out.size)
        uv_read_stop(stream);
    else
        serve(connection);
}

static void serve(struct connection *connection)
{
    const char *start = buf_text(&connection->in);
    const char *end = memchr(start + connection->searched, END_OF_MESSAGE,
                             connection->in.size - connection->searched);
    connection->searched = connection->in.size;
    if (end) {
        answer(connection, (size_t)(end - start));
    } else if (connection->in.size > REQUEST_LIMIT) {
        log_say(connection->control->client->log, LOG_INFO, NULL,
                _("A control request is refused: it is longer than 1 MB"));
        drop(connection);
    } else {
        uv_read_start((uv_stream_t *)&connection->socket, on_room_wanted, on_read);
    }
}

static void make_room(struct control *control)
{
    struct connection *victim = LIST_FIRST(&control->connections, struct connection, link);
    LIST_EACH (connection, &control->connections, struct connection, link)
        if (!connection->session.authorized) {
            victim = connection;
            break;
        }
    if (victim)
        drop(victim);
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct control *control = listener->data;
    if (status < 0)
        return;
    if (control->connections.count >= CONNECTIONS_MOST)
        make_room(control);
    struct connection *connection = NEW(struct connection);
    connection->control = control;
    connection->socket.data = connection;
    uv_tcp_init(listener->loop, &connection->socket);
    list_append(&control->connections, &connection->link);
    if (uv_accept(listener, (uv_stream_t *)&connection->socket) < 0) {
        drop(connection);
        return;
    }
    uv_tcp_nodelay(&connection->socket, true);
    serve(connection);
}

static char *read_password(struct error *error)
{
    struct buf text = { 0 };
    char *password = NULL;
    if (!fs_exists(PASSWORD_FILE)) {
        struct hex128 secret = random_secret();
        if (fs_replace(PASSWORD_FILE, secret.text, strlen(secret.text), error))
            password = xstrdup(secret.text);
    } else if (fs_read(PASSWORD_FILE, READ_SIZE, &text, error)) {
        buf_truncate(&text, strcspn(buf_text(&text), "\n"));
        password = xstrdup(text.size ? text_trim(text.data) : "");
    }
    buf_free(&text);
    return password;
}

struct control *control_open(uv_loop_t *loop, struct client *client,
                             const struct control_hooks *hooks, int port, struct error *error)
{
    char *password = read_password(error);
    if (!password)
        return NULL;
    struct control *control = NEW(struct control);
    control->client = client;
    control->hooks = *hooks;
    control->password = password;
    control->listener.data = control;
    uv_tcp_init(loop, &control->listener);
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", port, &address);
    int status = uv_tcp_bind(&control->listener, (const struct sockaddr *)&address, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)&control->listener, CONNECTIONS_MOST, on_connection);
    if (status == 0)
        return control;
    error_set(error, ERR_BIND,
              _("cannot listen on control port %d: %s. Is BOINC or another Gleaner running? "
                "--gui_rpc_port chooses another port"),
              port, uv_strerror(status));
    control_close(control);
    return NULL;
}

void control_close(struct control *control)
{
    LIST_EACH (connection, &control->connections, struct connection, link)
        drop(connection);
    free(control->password);
    handle_close_and_free(&control->listener);
}
