/* The daemon's side of a cell: it reaches a keeper, gives the order and hears the outcome. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cell/private.h"

#define SERVICE_VARIABLE "GLEANER_CELL_SOCKET"

/* In seconds. A keeper may have to walk a large tree, with only scraps of the CPU. */
enum { ANSWER_PATIENCE = 600, END_PATIENCE = 30 };

const char cell_shim[] = "#!/bin/sh\n"
                         "trap '' PIPE TERM\n"
                         "printf '%s\\0' \"$#\" \"$@\" >&3 2>/dev/null\n"
                         "while IFS= read -r line <&3; do\n"
                         "    case $line in\n"
                         "    '|'*) printf '%s\\n' \"${line#?}\" ;;\n"
                         "    -*) ulimit -c 0; kill \"$line\" $$; break ;;\n"
                         "    *) exit \"$line\" ;;\n"
                         "    esac\n"
                         "done\n"
                         "kill -KILL 0\n";

struct cell {
    FILE *control;
    int keeper; /* its process id, or 0 until that is known */
    bool is_child;
};

bool cell_has_service(void)
{
    return !text_is_empty(getenv(SERVICE_VARIABLE));
}

static int connect_to_service(struct error *error)
{
    const char *path = text_or_empty(getenv(SERVICE_VARIABLE));
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    error_system(error, ERR_OPEN, path);
    close(fd);
    return -1;
}

/* The keeper gets a process group of its own, so that Ctrl-C reaches only the daemon. */
static int spawn_keeper(struct cell *cell, struct error *error)
{
    char *words[] = { "gleaner", CELL_FLAG, "daemon", NULL };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_system(error, ERR_OPEN, "socketpair");
        return -1;
    }
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure =
        posix_spawn(&cell->keeper, "/proc/self/exe", &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if ((cell->is_child = !failure))
        return ends[0];
    close(ends[0]);
    cell->keeper = 0;
    errno = failure;
    error_system(error, ERR_OPEN, "gleaner " CELL_FLAG);
    return -1;
}

static void set_patience(const struct cell *cell, int seconds)
{
    struct timeval limit = { .tv_sec = seconds };
    setsockopt(fileno(cell->control), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

/* A read with a time limit fails when the daemon is stopped and continued. */
static bool hear(struct cell *cell, struct strings *said)
{
    while (!words_receive(cell->control, said)) {
        if (!ferror(cell->control) || errno != EINTR)
            return false;
        clearerr(cell->control);
    }
    return said->count == 2;
}

static bool await_ready(struct cell *cell, struct error *error)
{
    struct strings said = { 0 };
    set_patience(cell, ANSWER_PATIENCE);
    bool ok = hear(cell, &said) || error_set(error, ERR_OPEN, _("its keeper did not answer"));
    if (ok && !(text_equal(said.items[0], SAID_READY) && text_to_int(said.items[1], &cell->keeper)))
        ok = error_set(error, ERR_OPEN, "%s", said.items[1]);
    strings_free(&said);
    return ok;
}

struct cell *cell_open(const struct cell_order *order, int stderr_fd, int *channel,
                       struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_system(error, ERR_OPEN, "socketpair");
        return NULL;
    }
    struct cell *cell = NEW(struct cell);
    int control = cell_has_service() ? connect_to_service(error) : spawn_keeper(cell, error);
    cell->control = control < 0 ? NULL : fdopen(control, "r");
    if (cell->control && !order_send(control, order, (int[PASSED]){ ends[1], stderr_fd }))
        shutdown(control, SHUT_WR); /* a keeper that has refused has said why */
    close(ends[1]);
    if (cell->control && await_ready(cell, error)) {
        *channel = ends[0];
        return cell;
    }
    close(ends[0]);
    if (cell->control)
        cell_close(cell);
    else
        free(cell);
    return NULL;
}

/* How a process is scheduled. */
struct standing {
    int niceness, policy;
    cpu_set_t cpus;
    bool has_cpus;
};

static void give_standing(void *context, int pid)
{
    const struct standing *standing = context;
    setpriority(PRIO_PROCESS, (id_t)pid, standing->niceness);
    if (standing->policy == SCHED_IDLE)
        kernel_set_policy(pid, SCHED_IDLE);
    if (standing->has_cpus)
        sched_setaffinity(pid, sizeof standing->cpus, &standing->cpus);
}

void cell_join(struct cell *cell, int pid)
{
    errno = 0;
    struct standing standing = { .niceness = getpriority(PRIO_PROCESS, (id_t)pid) };
    if (!errno) {
        standing.policy = kernel_get_policy(pid);
        standing.has_cpus = sched_getaffinity(pid, sizeof standing.cpus, &standing.cpus) == 0;
        tree_visit(cell->keeper, give_standing, &standing);
    }
    tree_attach(pid, cell->keeper, cell->is_child);
}

/* Any byte tells the keeper to kill what it keeps. The connection ends when all of that is gone. */
struct cell_report cell_close(struct cell *cell)
{
    struct cell_report report = { .cpu_time = cell->keeper ? tree_cpu_time(cell->keeper) : 0 };
    struct strings said = { 0 };
    tree_detach(cell->keeper);
    set_patience(cell, END_PATIENCE);
    send(fileno(cell->control), "", 1, MSG_NOSIGNAL);
    for (int verdict = 0; hear(cell, &said) && text_to_int(said.items[0], &verdict);) {
        report.verdict = (enum cell_verdict)verdict;
        snprintf(report.reason.text, sizeof report.reason.text, "%s", said.items[1]);
    }
    if (ferror(cell->control) && errno == EAGAIN && cell->keeper)
        tree_kill(cell->keeper);
    if (cell->is_child)
        waitpid(cell->keeper, NULL, 0);
    strings_free(&said);
    fclose(cell->control);
    free(cell);
    return report;
}

bool cell_reclaim(const struct cell_order *order, struct error *error)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC), channel = -1;
    struct cell *cell = cell_open(order, nowhere, &channel, error);
    close(nowhere);
    if (!cell)
        return false;
    close(channel);
    cell_close(cell);
    return true;
}
