/* The part of socket.h that is the same on every platform. */
#include <stdio.h>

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
    struct sockaddr_in numeric = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
    if (inet_pton(AF_INET, host, &numeric.sin_addr) == 1) /* the usual case needs no resolver */
        return socket_system_connect(stream, &numeric, sizeof numeric, error);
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

bool socket_send(const struct socket *stream, const char *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = socket_system_send(stream, data + done, size - done);
        if (sent < 0)
            return socket_system_fail(stream, ERR_WRITE, error);
        done += (size_t)sent;
    }
    return true;
}

size_t socket_receive(const struct socket *stream, char *data, size_t room, struct error *error)
{
    ssize_t size = socket_system_receive(stream, data, room);
    if (size < 0)
        socket_system_fail(stream, ERR_READ, error);
    else if (!size)
        error_set(error, ERR_READ, _("the connection was closed"));
    return size > 0 ? (size_t)size : 0;
}
