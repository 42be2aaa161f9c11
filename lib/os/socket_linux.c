/* The part of socket.h that is particular to Linux, where SO_SNDTIMEO also limits connect. */
#include <errno.h>
#include <fcntl.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/os/socket_system.h"

void socket_system_start(void)
{
}

bool socket_system_fail(const struct socket *stream, int code, struct error *error)
{
    if (errno == EAGAIN || errno == EINPROGRESS)
        return socket_time_out(stream, code, error);
    return error_set(error, code, "%s", strerror(errno));
}

bool socket_system_connect(struct socket *stream, const void *address, size_t size,
                           struct error *error)
{
    struct timeval patience = { .tv_sec = (time_t)stream->patience };
    patience.tv_usec = (suseconds_t)((stream->patience - (double)patience.tv_sec) * 1e6);
    int handle =
        socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (handle < 0)
        return socket_system_fail(stream, ERR_CONNECT, error);
    setsockopt(handle, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience); /* connect's too */
    if (connect(handle, (const struct sockaddr *)address, (socklen_t)size) != 0) {
        socket_system_fail(stream, ERR_CONNECT, error);
        close(handle);
        return false;
    }
    stream->handle = handle;
    return true;
}

bool socket_system_connect_path(struct socket *stream, const char *path, struct error *error)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return socket_system_connect(stream, &address, sizeof address, error);
}

bool socket_system_fail_lookup(int status, struct error *error)
{
    return error_set(error, ERR_NAME_LOOKUP, "%s", gai_strerror(status));
}

void socket_close(const struct socket *stream)
{
    close((int)stream->handle);
}

intptr_t socket_duplicate(intptr_t handle)
{
    return fcntl((int)handle, F_DUPFD_CLOEXEC, 0);
}
