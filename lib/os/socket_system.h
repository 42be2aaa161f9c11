/* Between socket.c and the platform's part of socket.h. */
#pragma once

#include <uv.h> /* for the system's socket headers alone */

#include "lib/os/socket.h"

void socket_system_start(void);
bool socket_system_connect(struct socket *, const void *address, size_t size, struct error *);
bool socket_system_connect_path(struct socket *, const char *path, struct error *);
/* Describes the last failure, of these or of getaddrinfo, and returns false. */
bool socket_system_fail(const struct socket *, int code, struct error *);
bool socket_system_fail_lookup(int status, struct error *);

bool socket_time_out(const struct socket *, int code, struct error *);
