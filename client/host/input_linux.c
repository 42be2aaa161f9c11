/* Detects the user's input on Linux. The devices in /dev/input cover X11, Wayland and the
 * console alike, if the daemon may read them, and their events are discarded without being looked
 * at. Otherwise it asks the relay, an X server or the idle_detect service. */
#include "client/host/input.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/input.h>
#include <math.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "client/host/host.h"
#include "client/host/probe.h"
#include "client/host/relay.h"

#define DISPLAY_RETRY 60.0 /* a display may be opened to this user at a login */
#define DISPLAY_PERIOD 2.0
#define RELAY_PERIOD 1.0
#define CLOCK_TOLERANCE 5.0
#define SERVICE_STALE 60

enum { READS_MOST = 256 };

/* How much of the user's input a source can see. A logged-in user may be allowed to read a game
 * pad but not the keyboard, so a pad alone is not enough. */
enum cover { COVERS_NOTHING, COVERS_PAD, COVERS_DESK };

struct source {
    char *name;
    int fd;
    struct helper display;
    enum cover cover;
};

struct input {
    int epoll;
    struct source *sources;
    size_t count;
    double began, last; /* on the monotonic clock; `last` is -INFINITY before any input */
    double displays_due;
};

struct input *input_new(void)
{
    struct input *input = NEW(struct input);
    *input = (struct input){ .epoll = epoll_create1(EPOLL_CLOEXEC),
                             .began = monotonic_now(),
                             .last = -INFINITY };
    return input;
}

uv_os_sock_t input_descriptor(const struct input *input)
{
    return input->epoll;
}

static bool has_source(const struct input *input, const char *name)
{
    for (size_t i = 0; i < input->count; i++)
        if (text_equal(input->sources[i].name, name))
            return true;
    return false;
}

static void add_source(struct input *input, const char *name, int fd, struct helper display,
                       enum cover cover)
{
    *ARRAY_ADD(input->sources, input->count) = (struct source){ xstrdup(name), fd, display, cover };
    epoll_ctl(input->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static enum cover best_cover(const struct input *input)
{
    enum cover best = COVERS_NOTHING;
    for (size_t i = 0; i < input->count; i++)
        best = input->sources[i].cover > best ? input->sources[i].cover : best;
    return best;
}

static void drop_source(struct input *input, struct source *source)
{
    epoll_ctl(input->epoll, EPOLL_CTL_DEL, source->fd, NULL);
    if (source->display.pid)
        helper_stop(&source->display);
    else
        close(source->fd);
    free(source->name);
    *source = input->sources[--input->count];
}

static bool drain(struct input *input)
{
    bool any = false;
    for (size_t i = input->count; i-- > 0;) {
        struct input_event events[64];
        ssize_t size = 1;
        for (int reads = 0; size > 0 && reads < READS_MOST; reads++) {
            size = read(input->sources[i].fd, events, sizeof events);
            any |= size > 0;
        }
        if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
            drop_source(input, &input->sources[i]);
        explicit_bzero(events, sizeof events);
    }
    return any;
}

/* What a device covers. Lids, power buttons and accelerometers are input devices too, but cover
 * nothing. */
static enum cover cover_of(const char *name)
{
    char *text = sysfs_read("/sys/class/input/%s/device/capabilities/ev", name);
    unsigned long kinds = strtoul(text, NULL, 16);
    free(text);
    if (!(kinds & 1UL << EV_KEY))
        return COVERS_NOTHING;
    return kinds & (1UL << EV_REP | 1UL << EV_REL) ? COVERS_DESK
           : kinds & 1UL << EV_ABS                 ? COVERS_PAD
                                                   : COVERS_NOTHING;
}

/* Opens the input devices that are not open yet. Returns the best cover among those that cannot
 * be read. */
static enum cover open_devices(struct input *input)
{
    struct strings names = sysfs_list("/sys/class/input");
    enum cover refused = COVERS_NOTHING;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        enum cover cover = text_starts(name, "event") && !has_source(input, name) ? cover_of(name)
                                                                                  : COVERS_NOTHING;
        if (!cover)
            continue;
        char *path = sysfs_path("/dev/input/%s", name);
        int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0)
            add_source(input, name, fd, (struct helper){ 0 }, cover);
        else if (cover > refused)
            refused = cover;
        free(path);
    }
    strings_free(&names);
    return refused;
}

static bool open_relay(struct input *input)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    char *path = sysfs_path(RELAY_SOCKET);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    free(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool opened = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    if (opened)
        add_source(input, RELAY_SOCKET, fd, (struct helper){ 0 }, COVERS_DESK);
    else if (fd >= 0)
        close(fd);
    return opened;
}

/* Starts a helper for the X display that the daemon was started on, or with `all` for each
 * display on this host. */
static void open_displays(struct input *input, bool all)
{
    struct strings sockets = sysfs_list("/tmp/.X11-unix");
    const char *own = text_or_empty(getenv("DISPLAY"));
    for (size_t i = 0; i < sockets.count; i++) {
        char *name = text_format(":%ld", strtol(sockets.items[i] + 1, NULL, 10));
        bool is_own = text_starts(own, name) && strchr(".", own[strlen(name)]);
        struct helper display;
        if ((all || is_own) && !has_source(input, name) &&
            helper_start(&display, DISPLAY_FLAG, name))
            add_source(input, name, display.fd, display, COVERS_DESK);
        free(name);
    }
    strings_free(&sockets);
}

/* The seconds since the last input on any terminal in a directory. The kernel updates a
 * terminal's access time, to within 8 seconds, when typed text is read. A time that is no later
 * than the terminal's creation is not input. */
static double terminals_idle(const char *directory, const char *prefix,
                             const struct strings *ignored, bool *any)
{
    struct strings names = sysfs_list(directory);
    double least = INFINITY, now = (double)time(NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!text_starts(name, prefix) || !strspn(name + strlen(prefix), "0123456789"))
            continue;
        char *device = text_format("%s/%s", directory, name), *path = sysfs_path("%s", device);
        bool counts = true;
        for (size_t n = 0; n < ignored->count; n++)
            counts &= !text_starts(device, ignored->items[n]);
        *any |= counts;
        struct stat status;
        if (counts && stat(path, &status) == 0 && status.st_atime > status.st_ctime &&
            (double)status.st_atime <= now + CLOCK_TOLERANCE)
            least = fmin(least, fmax(now - (double)status.st_atime, 0));
        free(path);
        free(device);
    }
    strings_free(&names);
    return least;
}

/* The idle_detect service keeps two times in shared memory: that of its last update, and that of
 * the last input. */
static double service_idle(void)
{
    int64_t times[2], now = time(NULL);
    char *path = sysfs_path("/dev/shm/idle_detect_shmem");
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW);
    free(path);
    if (fd < 0)
        return INFINITY;
    bool fresh = read(fd, times, sizeof times) == sizeof times && times[0] > now - SERVICE_STALE &&
                 times[0] < now + SERVICE_STALE;
    close(fd);
    return fresh ? fmax((double)now - (double)times[1], 0) : INFINITY;
}

bool input_read(struct input *input, const struct strings *ignored_terminals,
                struct readings *readings)
{
    double now = monotonic_now(), told = service_idle();
    bool had_input = drain(input);
    enum cover denied = open_devices(input);
    bool refused = denied > best_cover(input);
    bool watched = (input->count && !refused) || isfinite(told), tried = input->displays_due > 0;
    size_t before = input->count;
    if (!watched && now >= input->displays_due) {
        bool relayed = refused && open_relay(input);
        if (!relayed || tried) /* the relay may itself be unable to see input */
            open_displays(input, refused);
        input->displays_due = now + DISPLAY_RETRY;
    }
    bool has_window = false, has_console = false;
    double typed = fmin(terminals_idle("/dev/pts", "", ignored_terminals, &has_window),
                        terminals_idle("/dev", "tty", ignored_terminals, &has_console));
    readings->needs_polling =
        best_cover(input) != COVERS_DESK && (has_window || (has_console && denied == COVERS_DESK));
    input->last = had_input ? now : input->last;
    readings->idle = fmin(now - input->last, fmin(typed, told));
    readings->has_input = isfinite(readings->idle);
    readings->sees_input = watched || (!refused && readings->has_input);
    readings->blind = refused && !watched && (tried || input->count == before);
    if (!readings->has_input)
        readings->idle = now - input->began;
    return had_input;
}

void input_release(struct input *input)
{
    while (input->count)
        drop_source(input, input->sources);
    input->displays_due = 0;
    input->began = monotonic_now();
    input->last = -INFINITY;
}

void input_free(struct input *input)
{
    input_release(input);
    close(input->epoll);
    free(input->sources);
    free(input);
}

int relay_main(void)
{
    struct input *input = input_new();
    int arrivals = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    char *directory = sysfs_path("/dev/input"), changes[4096];
    inotify_add_watch(arrivals, directory, IN_CREATE | IN_ATTRIB);
    free(directory);
    struct pollfd waits[] = { { .fd = STDOUT_FILENO },
                              { .fd = input->epoll, .events = POLLIN },
                              { .fd = arrivals, .events = POLLIN } };
    open_devices(input);
    bool sees = input->count > 0;
    while (sees && poll(waits, COUNT(waits), -1) > 0 && !waits[0].revents) {
        if (drain(input))
            putchar('.');
        if (!helper_sleep(RELAY_PERIOD))
            break;
        if (read(arrivals, changes, sizeof changes) > 0)
            open_devices(input);
    }
    close(arrivals);
    input_free(input);
    return sees ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Xwayland sees only the input that goes to X programs. */
int display_main(const char *name)
{
    struct { /* XScreenSaverInfo */
        unsigned long window;
        int state, kind;
        unsigned long until_or_since, idle_ms, event_mask;
    } info;
    void *(*open_display)(const char *) = NULL;
    int (*has_extension)(void *, const char *, int *, int *, int *) = NULL;
    unsigned long (*root_of)(void *) = NULL;
    int (*query)(void *, unsigned long, void *) = NULL;
    const struct symbol symbols[] = { { "XOpenDisplay", &open_display, false },
                                      { "XQueryExtension", &has_extension, false },
                                      { "XDefaultRootWindow", &root_of, false },
                                      { "XScreenSaverQueryInfo", &query, false },
                                      { 0 } };
    int unused = 0;
    void *display =
        probe_load((const char *[]){ "libXss.so.1", NULL }, symbols) ? open_display(name) : NULL;
    if (!display || has_extension(display, "XWAYLAND", &unused, &unused, &unused))
        return EXIT_FAILURE;
    for (double span = DISPLAY_RETRY; query(display, root_of(display), &info);
         span = DISPLAY_PERIOD + 1) {
        if ((double)info.idle_ms / 1000 < span)
            putchar('.');
        if (!helper_sleep(DISPLAY_PERIOD))
            break;
    }
    return EXIT_SUCCESS;
}
