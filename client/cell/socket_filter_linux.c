/* A seccomp filter. It cannot see the address that a socket is connected to, only the kind of
 * socket. */
#include "client/cell/cell.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SYS_SOCKET = 1, SYS_SOCKETPAIR = 8 }; /* socketcall's first argument */
enum { NO_CALL = 0xffff, IO_URING_SETUP = 425, X32_BIT = 0x40000000, TYPE_MASK = 0xf };

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF_EQUAL(value, then_skip, else_skip) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then_skip, else_skip)
#define MASK(bits) BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)

/* The rules for one architecture, given its numbers for three system calls. io_uring is refused
 * because it can create sockets too, socketcall because its arguments cannot be seen, and a
 * datagram pair because it could be connected elsewhere. */
/* clang-format off */
#define RULES(architecture, socket, socketpair, socketcall)                                    \
    LOAD(arch), IF_EQUAL(architecture, 0, 20),                                                 \
    LOAD(nr), MASK(~(unsigned)X32_BIT), IF_EQUAL(IO_URING_SETUP, 15, 0),                       \
    IF_EQUAL(socketcall, 0, 3), LOAD(args[0]),                                                 \
        IF_EQUAL(SYS_SOCKET, 12, 0), IF_EQUAL(SYS_SOCKETPAIR, 11, 12),                         \
    IF_EQUAL(socketpair, 0, 4), LOAD(args[1]), MASK(TYPE_MASK),                                \
        IF_EQUAL(SOCK_STREAM, 8, 0), IF_EQUAL(SOCK_SEQPACKET, 7, 6),                           \
    IF_EQUAL(socket, 0, 6), LOAD(args[0]), IF_EQUAL(AF_UNIX, 0, 4),                            \
        LOAD(args[1]), MASK(TYPE_MASK), IF_EQUAL(SOCK_SEQPACKET, 1, 0),                        \
    REFUSE, ALLOW

static struct sock_filter rules[] = {
    RULES(AUDIT_ARCH_X86_64, 41, 53, NO_CALL),
    RULES(AUDIT_ARCH_I386, 359, 360, 102),
    RULES(AUDIT_ARCH_AARCH64, 198, 199, NO_CALL),
    RULES(AUDIT_ARCH_ARM, 281, 288, NO_CALL),
    RULES(AUDIT_ARCH_RISCV64, 198, 199, NO_CALL),
    RULES(AUDIT_ARCH_PPC64LE, 326, 333, 102),
    ALLOW,
};
/* clang-format on */

/* Without the flag, older kernels would turn on mitigations that slow the app. */
bool socket_filter_enter(void)
{
    struct sock_fprog program = { sizeof rules / sizeof *rules, rules };
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program) == 0;
}
