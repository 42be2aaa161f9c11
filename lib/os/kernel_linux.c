#include "lib/os/kernel.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/types.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* With 64-bit file offsets, struct dirent is what getdents64 fills. */
static bool close_listed(int first)
{
    int directory = open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
    alignas(struct dirent) char entries[1024];
    long size = 0;
    while (directory >= 0 &&
           (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent *entry = (const struct dirent *)(entries + at);
            int fd = (int)strtol(entry->d_name, NULL, 10);
            if (fd >= first && fd != directory)
                close(fd);
            at += entry->d_reclen;
        }
    }
    close(directory);
    return directory >= 0 && size == 0;
}

/* close_range came with Linux 5.9. Trying each number is the last resort, since a container may
 * allow a billion. */
void kernel_close_from(int first)
{
    struct rlimit limit = { 0 };
    if (syscall(SYS_close_range, first, ~0U, 0) == 0 || close_listed(first))
        return;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (int fd = first; (rlim_t)fd < limit.rlim_cur; fd++)
        close(fd);
}

/* musl's sched_setscheduler always fails. */
bool kernel_set_policy(int thread, int policy)
{
    return syscall(SYS_sched_setscheduler, thread, policy, &(struct sched_param){ 0 }) == 0;
}

int kernel_get_policy(int thread)
{
    return (int)syscall(SYS_sched_getscheduler, thread);
}

bool kernel_scope_abstract_sockets(void)
{
    struct {
        __u64 files, network, scopes;
    } handled = { .scopes = 1 };
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        return false;
    bool ok = syscall(SYS_landlock_restrict_self, rules, 0) == 0;
    close(rules);
    return ok;
}

/* The kernel's struct rusage. The C library's differs from it on a 32-bit host with 64-bit time. */
struct kernel_usage {
    struct {
        __kernel_long_t seconds, microseconds;
    } user, system;
    __kernel_long_t peak_kilobytes, others[13];
};

/* The C library's waitid gives no usage, and its wait4 would reap the child. */
struct kernel_outcome kernel_read_outcome(int pid)
{
    siginfo_t ending = { 0 };
    struct kernel_usage usage = { 0 };
    syscall(SYS_waitid, P_PID, pid, &ending, WEXITED | WNOWAIT, &usage);
    return (struct kernel_outcome){
        .exited = ending.si_code == CLD_EXITED,
        .status = ending.si_status,
        .cpu_time = (double)(usage.user.seconds + usage.system.seconds) +
                    (double)(usage.user.microseconds + usage.system.microseconds) / 1e6,
        .peak_memory = 1024 * (double)usage.peak_kilobytes,
    };
}
