#include "lib/os/platform.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* A standard descriptor that was left closed would go to the next file or socket. Messages would
 * then be written there, and libuv aborts rather than close it. */
void platform_init(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

bool platform_output_has_room(void)
{
    return poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, 0) != 0;
}

bool platform_takes_name(const char *name)
{
    (void)name;
    return true;
}
