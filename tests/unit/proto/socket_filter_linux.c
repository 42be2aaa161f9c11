/* The filter that stands in for Landlock's rule on named sockets, which older kernels lack. */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/cell/cell.h"
#include "tests/unit/harness.h"

TEST(no_socket_can_be_made_that_reaches_a_local_service)
{
    int ends[2];
    ck_assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && socket_filter_enter());
    ck_assert(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) < 0 && errno == EACCES);
    ck_assert(socket(AF_UNIX, SOCK_DGRAM, 0) < 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0);
    ck_assert(syscall(SYS_io_uring_setup, 1, NULL) < 0 && errno == EACCES);
    ck_assert(socket(AF_UNIX, SOCK_SEQPACKET, 0) >= 0 && socket(AF_INET, SOCK_STREAM, 0) >= 0);
    ck_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
}
