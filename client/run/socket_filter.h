/* Keeps an app from local services, such as the session bus and the SSH agent, where Landlock
 * cannot. For Linux. */
#pragma once

#include <stdbool.h>

/* From here on the process can make no Unix socket that could reach such a service. Connected pairs
 * remain, and so does SOCK_SEQPACKET, which NVIDIA's driver needs. It makes only system calls, and
 * needs PR_SET_NO_NEW_PRIVS. */
bool socket_filter_enter(void);
