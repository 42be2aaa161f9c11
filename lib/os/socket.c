/* The part of socket.h that is the same on every platform. */
#include <errno.h>

#include "lib/os/socket_system.h"

bool socket_time_out(const struct socket *stream, int code, struct error *error)
{
    return error_set(error, code, _("no answer within %g s"), stream->patience);
}

bool socket_connect(struct socket *stream, const char *host, int port, struct error *error)
{
    socket_system_start();
    if (!port)
        return socket_system_connect_path(stream, host, error);
    char service[12];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
    int status = getaddrinfo(host, service, &hints, &found);
    if (status != 0)
        return socket_system_fail_lookup(status, error);
    bool connected = false;
    for (const struct addrinfo *each = found; each && !connected; each = each->ai_next)
        connected = socket_system_connect(stream, each->ai_addr, each->ai_addrlen, error);
    freeaddrinfo(found);
    return connected;
}

/* The platforms give a size different types, and this one suits them all. */
static uint16_t piece_of(size_t size)
{
    return size < UINT16_MAX ? (uint16_t)size : UINT16_MAX;
}

bool socket_send(const struct socket *stream, const char *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t sent =
            send((uv_os_sock_t)stream->handle, data + done, piece_of(size - done), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return socket_system_fail(stream, ERR_WRITE, error);
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

size_t socket_receive(const struct socket *stream, char *data, size_t room, struct error *error)
{
    ssize_t size = 0;
    do {
        errno = 0;
        size = recv((uv_os_sock_t)stream->handle, data, piece_of(room), 0);
    } while (size < 0 && errno == EINTR);
    if (size < 0)
        socket_system_fail(stream, ERR_READ, error);
    else if (!size)
        error_set(error, ERR_READ, _("the connection was closed"));
    return size > 0 ? (size_t)size : 0;
}

void socket_interrupt(const struct socket *stream)
{
    enum { BOTH_WAYS = 2 }; /* SHUT_RDWR, which Winsock calls SD_BOTH */
    shutdown((uv_os_sock_t)stream->handle, BOTH_WAYS);
}

int socket_peek(intptr_t handle)
{
    unsigned char byte = 0;
    return recv((uv_os_sock_t)handle, (char *)&byte, 1, MSG_PEEK) == 1 ? byte : -1;
}
