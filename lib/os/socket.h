/* Blocking stream sockets with a time-out, for short-lived clients. */
#pragma once

#include "lib/util/util.h"

struct socket {
    intptr_t handle;
    double patience; /* the seconds that connecting, and each read or write, may take */
};

/* Tries each of the host's addresses. With no port, `host` is the path of a Unix socket. */
bool socket_connect(struct socket *, const char *host, int port, struct error *);
bool socket_send(const struct socket *, const char *data, size_t size, struct error *);
/* Returns the bytes read, or 0 with an error. The end of the stream counts as an error. */
size_t socket_receive(const struct socket *, char *data, size_t room, struct error *);
/* Shuts it down for all who hold it, so that another thread's send or receive fails at once. */
void socket_interrupt(const struct socket *);
void socket_close(const struct socket *);

/* For a server's non-blocking socket: the next byte, which stays unread, and a second handle. Both
 * give -1 if there is none. */
int socket_peek(intptr_t handle);
intptr_t socket_duplicate(intptr_t handle);
