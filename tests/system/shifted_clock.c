/* Preloaded into the daemon, to set its wall clock and leave the host's alone. Once the file
 * CLOCK_SHIFT_WITH exists, the clock is CLOCK_SHIFT seconds ahead. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static time_t shift(void)
{
    const char *path = getenv("CLOCK_SHIFT_WITH"), *seconds = getenv("CLOCK_SHIFT");
    int earlier_errno = errno;
    time_t found = path && seconds && access(path, F_OK) == 0 ? strtol(seconds, NULL, 10) : 0;
    errno = earlier_errno;
    return found;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && clock == CLOCK_REALTIME)
        now->tv_sec += shift();
    return status;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int status = (int)syscall(SYS_gettimeofday, now, zone);
    now->tv_sec += shift();
    return status;
}

time_t time(time_t *copy)
{
    struct timespec now = { 0 };
    clock_gettime(CLOCK_REALTIME, &now);
    if (copy)
        *copy = now.tv_sec;
    return now.tv_sec;
}
