#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/socket.h"

static bool fail(const struct socket *stream, int code, struct error *error)
{
    if (errno == EAGAIN || errno == EINPROGRESS)
        return error_set(error, code, _("no answer within %g s"), stream->patience);
    return error_set(error, code, "%s", strerror(errno));
}

static bool connect_to(struct socket *stream, const void *address, socklen_t size,
                       struct error *error)
{
    struct timeval patience = { .tv_sec = (time_t)stream->patience };
    patience.tv_usec = (suseconds_t)((stream->patience - (double)patience.tv_sec) * 1e6);
    int handle =
        socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (handle < 0)
        return fail(stream, ERR_CONNECT, error);
    setsockopt(handle, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience); /* connect's too */
    if (connect(handle, (const struct sockaddr *)address, size) != 0) {
        fail(stream, ERR_CONNECT, error);
        close(handle);
        return false;
    }
    stream->handle = handle;
    return true;
}

bool socket_connect(struct socket *stream, const char *host, int port, struct error *error)
{
    if (!port) {
        struct sockaddr_un address = { .sun_family = AF_UNIX };
        snprintf(address.sun_path, sizeof address.sun_path, "%s", host);
        return connect_to(stream, &address, sizeof address, error);
    }
    struct sockaddr_in numeric = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
    if (inet_pton(AF_INET, host, &numeric.sin_addr) == 1) /* the usual case needs no resolver */
        return connect_to(stream, &numeric, sizeof numeric, error);
    char service[12];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
    int status = getaddrinfo(host, service, &hints, &found);
    if (status != 0)
        return error_set(error, ERR_NAME_LOOKUP, "%s", gai_strerror(status));
    bool connected = false;
    for (const struct addrinfo *each = found; each && !connected; each = each->ai_next)
        connected = connect_to(stream, each->ai_addr, each->ai_addrlen, error);
    freeaddrinfo(found);
    return connected;
}

bool socket_send(const struct socket *stream, const char *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send((int)stream->handle, data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return fail(stream, ERR_WRITE, error);
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

size_t socket_receive(const struct socket *stream, char *data, size_t room, struct error *error)
{
    ssize_t size = 0;
    do
        size = recv((int)stream->handle, data, room, 0);
    while (size < 0 && errno == EINTR);
    if (size < 0)
        fail(stream, ERR_READ, error);
    else if (!size)
        error_set(error, ERR_READ, _("the connection was closed"));
    return size > 0 ? (size_t)size : 0;
}

void socket_close(const struct socket *stream)
{
    close((int)stream->handle);
}

int socket_peek(intptr_t handle)
{
    unsigned char byte = 0;
    return recv((int)handle, &byte, 1, MSG_PEEK) == 1 ? byte : -1;
}

intptr_t socket_duplicate(intptr_t handle)
{
    return fcntl((int)handle, F_DUPFD_CLOEXEC, 0);
}
