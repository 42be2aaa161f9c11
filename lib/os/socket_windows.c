/* The part of socket.h that is particular to Winsock. */
#include "lib/os/socket_system.h"
#include "lib/os/windows.h"

void socket_system_start(void)
{
    WSADATA unused;
    WSAStartup(MAKEWORD(2, 2), &unused);
}

bool socket_system_fail(const struct socket *stream, int code, struct error *error)
{
    return WSAGetLastError() == WSAETIMEDOUT ? socket_time_out(stream, code, error)
                                             : error_windows(error, code, NULL);
}

bool socket_system_fail_lookup(int status, struct error *error)
{
    WSASetLastError(status);
    return error_windows(error, ERR_NAME_LOOKUP, NULL);
}

/* connect has no time limit of its own. */
static bool connect_within(SOCKET handle, const void *address, size_t size, DWORD milliseconds)
{
    u_long at_once = 1;
    ioctlsocket(handle, (long)FIONBIO, &at_once);
    int failure = connect(handle, address, (int)size) == 0 ? 0 : WSAGetLastError();
    if (failure == WSAEWOULDBLOCK) {
        fd_set connected = { 1, { handle } }, failed = connected;
        TIMEVAL limit = { (long)(milliseconds / 1000), (long)(milliseconds % 1000 * 1000) };
        int length = sizeof failure;
        failure = WSAETIMEDOUT;
        if (select(0, NULL, &connected, &failed, &limit) > 0)
            getsockopt(handle, SOL_SOCKET, SO_ERROR, (char *)&failure, &length);
    }
    at_once = 0;
    ioctlsocket(handle, (long)FIONBIO, &at_once);
    WSASetLastError(failure);
    return !failure;
}

static SOCKET new_socket(int family, WSAPROTOCOL_INFOW *original)
{
    return WSASocketW(family, SOCK_STREAM, IPPROTO_TCP, original, 0,
                      WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
}

bool socket_system_connect(struct socket *stream, const void *address, size_t size,
                           struct error *error)
{
    DWORD patience = (DWORD)ceil(fmin(stream->patience * 1e3, INT32_MAX));
    SOCKET handle = new_socket(((const struct sockaddr *)address)->sa_family, NULL);
    if (handle == INVALID_SOCKET)
        return socket_system_fail(stream, ERR_CONNECT, error);
    if (!connect_within(handle, address, size, patience)) {
        socket_system_fail(stream, ERR_CONNECT, error);
        closesocket(handle);
        return false;
    }
    setsockopt(handle, SOL_SOCKET, SO_RCVTIMEO, (const char *)&patience, sizeof patience);
    setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, (const char *)&patience, sizeof patience);
    stream->handle = (intptr_t)handle;
    return true;
}

bool socket_system_connect_path(struct socket *stream, const char *path, struct error *error)
{
    (void)stream, (void)path;
    return error_set(error, ERR_CONNECT, _("on Windows the daemon listens on a port only"));
}

void socket_close(const struct socket *stream)
{
    closesocket((SOCKET)stream->handle);
}

intptr_t socket_duplicate(intptr_t handle)
{
    WSAPROTOCOL_INFOW original;
    if (WSADuplicateSocketW((SOCKET)handle, GetCurrentProcessId(), &original) != 0)
        return -1;
    return (intptr_t)new_socket(original.iAddressFamily, &original);
}
