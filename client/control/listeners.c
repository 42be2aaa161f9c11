/* Where the control port listens. */
#include <errno.h>

#include "client/config/config.h"
#include "client/control/server.h"

enum { BACKLOG = 512 };

static union stream *add_listener(struct control *control)
{
    union stream *listener = control->listeners[control->listener_count++] = NEW(union stream);
    listener->handle.data = control;
    return listener;
}

static bool listen_on_path(struct control *control, struct error *error)
{
    union stream *listener = add_listener(control);
    uv_pipe_init(control->loop, &listener->pipe, false);
    fs_remove(RPC_SOCKET_FILE, error); /* left by a crash, since this daemon holds the lock */
    int status = uv_pipe_bind(&listener->pipe, RPC_SOCKET_FILE);
    if (status == 0)
        status = uv_listen(&listener->stream, BACKLOG, connection_accept);
    return status == 0 || error_set(error, ERR_BIND, _("cannot listen on %s: %s"), RPC_SOCKET_FILE,
                                    message_of(uv_strerror(status)).text);
}

static bool listen_on(struct control *control, const char *address, struct error *error)
{
    int port = control->hooks.flags->gui_rpc_port;
    struct sockaddr_in6 parsed;
    if (uv_ip4_addr(address, port, (struct sockaddr_in *)&parsed) != 0 &&
        uv_ip6_addr(address, port, &parsed) != 0)
        return error_set(error, ERR_BIND, _("\"%.100s\" is not an IPv4 or IPv6 address"), address);
    if (control->listener_count == LISTENERS_MOST)
        return error_set(error, ERR_BIND, _("at most %d addresses can be listened on"),
                         LISTENERS_MOST);
    union stream *listener = add_listener(control);
    uv_tcp_init(control->loop, &listener->tcp);
    int status = uv_tcp_bind(&listener->tcp, (const struct sockaddr *)&parsed,
                             strchr(address, ':') ? UV_TCP_IPV6ONLY : 0);
    if (status == 0)
        status = uv_listen(&listener->stream, BACKLOG, connection_accept);
    if (status == 0)
        return true;

    error_set(error, ERR_BIND,
              status == UV_EADDRINUSE
                  ? _("cannot listen on control port %d of %s: %s. Is BOINC or another "
                      "Gleaner running? --gui_rpc_port chooses another port")
                  : _("cannot listen on control port %d of %s: %s"),
              port, address, message_of(uv_strerror(status)).text);
    error->cause = status == UV_EADDRINUSE ? EADDRINUSE : 0;
    return false;
}

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

/* A process that is just being started holds a copy of each socket for a moment. Shutting the
 * socket down frees its port all the same. */
void listeners_close(struct control *control)
{
    while (control->listener_count) {
        uv_handle_t *handle = &control->listeners[--control->listener_count]->handle;
        uv_os_fd_t descriptor;
        if (uv_fileno(handle, &descriptor) == 0)
            socket_interrupt(&(struct socket){ .handle = (intptr_t)descriptor });
        uv_close(handle, on_closed);
    }
}

bool listeners_renew(struct control *control, struct error *error)
{
    listeners_close(control);
    const struct strings *chosen = &control->hooks.flags->gui_rpc_address;
    if (control->hooks.flags->gui_rpc_unix_domain)
        return listen_on_path(control, error);
    for (size_t i = 0; i < chosen->count; i++)
        if (!listen_on(control, chosen->items[i], error))
            return false;
    if (chosen->count)
        return true;
    bool remote = control->client->settings.options.allow_remote_gui_rpc ||
                  control->has_listed_hosts || *control->link.code.text;
    struct error unused; /* the host may have no IPv6 */
    if (!listen_on(control, remote ? "0.0.0.0" : "127.0.0.1", error))
        return false;
    listen_on(control, remote ? "::" : "::1", &unused);
    return true;
}
