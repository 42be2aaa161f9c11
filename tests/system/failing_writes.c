/* Preloaded into the daemon, to make the write numbered FAIL_WRITE fail. FAIL_HOW is "crash" to be
 * killed just before it, or "full" for a disk that is full for a moment from then on. Every write
 * is counted in the file FAIL_TALLY, one byte each. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static atomic_long count, full_until;
static long chosen;
static bool crash;
static int tally = -1;

/* Apps are left alone, as they do not inherit the variable. */
__attribute__((constructor)) static void begin(void)
{
    const char *number = getenv("FAIL_WRITE"), *how = getenv("FAIL_HOW"),
               *path = getenv("FAIL_TALLY");
    chosen = number ? strtol(number, NULL, 10) : 0;
    crash = how && strcmp(how, "crash") == 0;
    tally = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    unsetenv("LD_PRELOAD");
}

static bool fails(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (tally >= 0 && write(tally, ".", 1) != 1)
        abort();
    if (++count == chosen) {
        if (crash)
            raise(SIGKILL);
        full_until = now + 100;
    }
    if (now < full_until)
        errno = ENOSPC;
    return now < full_until;
}

int fdatasync(int fd)
{
    return fails() ? -1 : REAL(fdatasync)(fd);
}

int fsync(int fd)
{
    return fails() ? -1 : REAL(fsync)(fd);
}

int fflush(FILE *file)
{
    return file != stdout && file != stderr && fails() ? EOF : REAL(fflush)(file);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return fails() ? -1
                   : ((__typeof__(pwrite) *)dlsym(RTLD_NEXT, "pwrite64"))(fd, data, size, offset);
}

int mkdirat(int directory, const char *name, mode_t mode)
{
    return fails() ? -1 : REAL(mkdirat)(directory, name, mode);
}

int renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    return fails() ? -1 : REAL(renameat)(from_directory, from, to_directory, to);
}
