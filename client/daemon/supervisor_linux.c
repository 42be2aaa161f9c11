/* systemd's protocol, as sd_notify(3) and sd_watchdog_enabled(3) give it. Its watchdog runs only
 * from READY to STOPPING, so a long start or exit has just the unit's timeouts to meet. */
#include "client/daemon/daemon.h"

#include <math.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size; /* 0 with no manager */
static double watchdog_timeout = INFINITY, last_pulse;

static void read_address(const char *name)
{
    size_t length = strlen(name);
    if ((*name != '/' && *name != '@') || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, name, length);
    if (*name == '@')
        address.sun_path[0] = '\0';
    address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

static void read_timeout(const char *microseconds, const char *watched)
{
    double number = 0;
    int pid = 0;
    if (address_size && text_to_real(microseconds, &number) && number > 0 &&
        (!watched || (text_to_int(watched, &pid) && pid == getpid())))
        watchdog_timeout = number / 1e6;
}

void supervisor_open(void)
{
    read_address(text_or_empty(getenv("NOTIFY_SOCKET")));
    read_timeout(text_or_empty(getenv("WATCHDOG_USEC")), getenv("WATCHDOG_PID"));
    unsetenv("NOTIFY_SOCKET");
    unsetenv("WATCHDOG_USEC");
    unsetenv("WATCHDOG_PID");
}

void supervisor_take_boincs_name(void)
{
    prctl(PR_SET_NAME, "boinc");
}

/* False if the manager is too busy to take it. */
static bool notify(const char *state, int flags)
{
    int fd = address_size ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return false;
    bool sent = sendto(fd, state, strlen(state), flags | MSG_NOSIGNAL, (struct sockaddr *)&address,
                       address_size) >= 0;
    close(fd);
    return sent;
}

/* This message blocks until it is sent, because systemd would end the daemon if it were lost. */
void supervisor_ready(void)
{
    notify("READY=1", 0);
    last_pulse = monotonic_now();
}

/* The ping is sent early if the loop is awake anyway, so a daemon with running tasks never wakes
 * just for it. */
double supervisor_pulse(void)
{
    double silence = monotonic_now() - last_pulse;
    if (silence < watchdog_timeout / 4)
        return watchdog_timeout / 2 - silence;
    if (!notify("WATCHDOG=1", MSG_DONTWAIT))
        return watchdog_timeout / 16;
    last_pulse += silence;
    return watchdog_timeout / 2;
}

void supervisor_stopping(void)
{
    notify("STOPPING=1", MSG_DONTWAIT);
}
