/* systemd's protocol, as sd_notify(3) and sd_watchdog_enabled(3) give it. Its watchdog runs only
 * from READY to STOPPING, so a long start or exit has just the unit's timeouts to meet. */
#include "client/daemon/supervisor.h"

#include <math.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/os/os.h"

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size; /* 0 with no manager */
static double patience = INFINITY, last_pulse;

static void take_address(const char *name)
{
    size_t length = strlen(name);
    if ((*name != '/' && *name != '@') || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, name, length);
    if (*name == '@')
        address.sun_path[0] = '\0';
    address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

static void take_patience(const char *microseconds, const char *watched)
{
    double number = 0;
    int pid = 0;
    if (address_size && text_to_real(microseconds, &number) && number > 0 &&
        (!watched || (text_to_int(watched, &pid) && pid == getpid())))
        patience = number / 1e6;
}

void supervisor_open(void)
{
    take_address(text_or_empty(getenv("NOTIFY_SOCKET")));
    take_patience(text_or_empty(getenv("WATCHDOG_USEC")), getenv("WATCHDOG_PID"));
    unsetenv("NOTIFY_SOCKET");
    unsetenv("WATCHDOG_USEC");
    unsetenv("WATCHDOG_PID");
}

void supervisor_take_boincs_name(void)
{
    prctl(PR_SET_NAME, "boinc");
}

/* False if the manager is too busy to take it. */
static bool tell(const char *news, int flags)
{
    int fd = address_size ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return false;
    bool sent = sendto(fd, news, strlen(news), flags | MSG_NOSIGNAL, (struct sockaddr *)&address,
                       address_size) >= 0;
    close(fd);
    return sent;
}

/* This one waits for room: were it lost, the manager would end the daemon. */
void supervisor_ready(void)
{
    tell("READY=1", 0);
    last_pulse = monotonic_now();
}

/* A turn that happens anyway carries the pulse early, so a daemon with tasks never wakes for it. */
double supervisor_pulse(void)
{
    double silence = monotonic_now() - last_pulse;
    if (silence < patience / 4)
        return patience / 2 - silence;
    if (!tell("WATCHDOG=1", MSG_DONTWAIT))
        return patience / 16;
    last_pulse += silence;
    return patience / 2;
}

void supervisor_stopping(void)
{
    tell("STOPPING=1", MSG_DONTWAIT);
}
