/* The keeper: it takes an order, makes the cell, and ends it when the daemon says so or is gone. It
 * has one thread and leaves by _exit, so it frees little. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cell/private.h"

enum { CONTROL = STDIN_FILENO, CANNOT_EXECUTE = 127 };

static _Noreturn void give_up(const struct error *error)
{
    words_send_pair(CONTROL, SAID_FAILED, error->message);
    _exit(EXIT_FAILURE);
}

static void say_ready(int keeper)
{
    char *number = text_format("%d", keeper);
    words_send_pair(CONTROL, SAID_READY, number);
    free(number);
}

/* Apps run as the daemon's user, and an older kernel lets them reach the service's socket. But only
 * the daemon holds the lock on the data directory, in which systemd starts the keeper. */
static bool check_caller(struct error *error)
{
    struct ucred caller = { 0 };
    getsockopt(CONTROL, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){ sizeof caller });
    return (caller.pid > 0 && caller.pid == fs_lock_holder("lockfile")) ||
           error_set(error, ERR_OPEN,
                     _("gleaner-cell@.service serves only the daemon of its WorkingDirectory"));
}

static char **with_final_null(const struct strings *words)
{
    char **list = xcalloc(words->count + 1, sizeof *list);
    for (size_t i = 0; i < words->count; i++)
        list[i] = words->items[i];
    return list;
}

static void reset_signals(void)
{
    sigset_t none;
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int broker_spawn(const struct strings *words, const struct strings *environment, int output,
                 bool only_errors)
{
    int pid = fork();
    if (pid != 0)
        return pid;
    int nothing = open("/dev/null", O_RDWR);
    setpgid(0, 0);
    dup2(output, STDERR_FILENO);
    dup2(only_errors ? nothing : output, STDOUT_FILENO);
    dup2(nothing, STDIN_FILENO);
    kernel_close_from(STDERR_FILENO + 1);
    reset_signals();
    execve(words->items[0], with_final_null(words), with_final_null(environment));
    dprintf(STDERR_FILENO, "%s: %s\n", words->items[0], strerror(errno));
    _exit(CANNOT_EXECUTE);
}

void broker_answer(const struct broker *broker, const char *text, int status)
{
    struct buf answer = { 0 };
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        buf_printf(&answer, "|%.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
    buf_printf(&answer, "%d\n", status);
    bytes_send(fileno(broker->channel), &answer);
    buf_free(&answer);
}

/* The shim stands in for the app as the daemon's child. The app starts when the shim first speaks,
 * and the shim ends as the app does. */
static void run_app(const struct broker *broker)
{
    const struct cell_order *order = broker->order;
    struct strings unused = { 0 };
    if (!words_receive(broker->channel, &unused))
        return;
    int app = broker_spawn(&order->words, &order->environment, broker->stderr_fd, true);
    int status = 0, ended = 0;
    while (app > 0 && (ended = wait(&status)) > 0 && ended != app)
        continue;
    if (ended == app)
        broker_answer(broker, "", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

/* Once the mounts are locked, nothing that runs in the cell can look behind them. Nor can it look
 * into the broker, which has the daemon's environment and descriptors from outside. */
static bool move_in(const struct cell_root *root, const struct cell_order *order,
                    const struct ids *ids, struct error *error)
{
    if (setresgid(0, 0, 0) != 0 || setresuid(0, 0, 0) != 0)
        return error_system(error, ERR_OPEN, "setresuid");
    if (!root_enter(root, order, error) || !ids_enter_again(ids, error))
        return false;
    bool is_app = order->kind == CELL_APP;
    return (prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
            (!is_app || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) &&
            (kernel_scope_abstract_sockets() || !order->filters_sockets ||
             socket_filter_enter())) ||
           error_system(error, ERR_OPEN, "prctl");
}

/* Each keeper holds a shared lock on this for as long as its cell stands. */
static int open_project_store(const struct cell_order *order)
{
    char *store = text_format(STORES "/%s", order->project);
    int fd = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(store);
    return fd;
}

static bool make_own_directory(const char *prefix, const char *name, const struct ids *ids,
                               struct error *error)
{
    char *path = text_format("%s%s", prefix, name);
    bool ok = fs_make_writable(path, error);
    if (ok && ids->are_spare && lchown(path, ids->users.own, ids->groups.own) != 0)
        ok = error_system(error, ERR_WRITE, path);
    free(path);
    return ok;
}

/* An earlier cell may have left a link in its store, where its temporary directory was. */
static bool make_temporary(const char *path, const struct ids *ids, struct error *error)
{
    struct stat status;
    return (lstat(path, &status) != 0 || S_ISDIR(status.st_mode) || fs_remove(path, error)) &&
           make_own_directory("", path, ids, error);
}

static struct cell_root *prepare_cell(const struct cell_order *order, struct ids *ids, int *lock,
                                      struct error *error)
{
    /* A job can leave setuid programs in a store, so no other user may look into one. */
    mkdir(STORES, 0700);
    chmod(STORES, 0700);
    if (!ids_find(ids, order->kind == CELL_ENGINE, error) ||
        !make_own_directory(STORES "/", order->slot, ids, error) ||
        !make_own_directory(STORES "/", order->project, ids, error) ||
        !make_temporary(order->temporary, ids, error))
        return NULL;
    *lock = open_project_store(order);
    flock(*lock, LOCK_SH);
    if (ids->are_spare) {
        ids_lend(order->slot, ids);
        ids_lend(order->project, ids);
    }
    if (!ids_enter(ids, error))
        return NULL;
    if (unshare(CLONE_NEWPID | CLONE_NEWIPC) == 0)
        return root_gather(order, error);
    ids_explain_refusal(error);
    return NULL;
}

static _Noreturn void be_broker(const struct cell_order *order, const struct cell_root *root,
                                const struct ids *ids, const int passed[PASSED], int keeper)
{
    struct error error;
    struct broker broker = { .order = order,
                             .user = ids->users.own,
                             .group = ids->groups.own,
                             .has_spare_ids = ids->are_spare,
                             .control = CONTROL,
                             .stderr_fd = passed[PASSED_STDERR],
                             .channel = fdopen(passed[PASSED_CHANNEL], "r") };
    setpgid(0, 0);
    if (!(root ? move_in(root, order, ids, &error)
               : chdir(order->slot) == 0 || error_system(&error, ERR_OPEN, order->slot)))
        give_up(&error);
    say_ready(keeper);
    (order->kind == CELL_ENGINE ? broker_serve : run_app)(&broker);
    _exit(EXIT_SUCCESS);
}

/* The end of a PID namespace's first process is the end of all in it. Without a namespace, the
 * keeper adopts what detaches itself. There an app whose daemon has died is left to notice that,
 * since it may have a virtual machine to save. */
static void keep(const struct cell_order *order, const int passed[PASSED])
{
    struct error error;
    struct ids ids = { 0 };
    struct cell_root *root = NULL;
    int lock = -1;
    if (order->kind == CELL_BARE)
        strays_adopt();
    else if (!(root = prepare_cell(order, &ids, &lock, &error)))
        give_up(&error);
    int keeper = getpid(), broker = fork();
    if (broker == 0) {
        close(lock); /* a link through /proc/self/fd would lead from it to the host's files */
        be_broker(order, root, &ids, passed, keeper);
    }
    if (broker < 0) {
        error_system(&error, ERR_OPEN, "fork");
        give_up(&error);
    }
    close(passed[PASSED_CHANNEL]);
    char byte = 0;
    if (read(CONTROL, &byte, 1) == 1 || root)
        kill(broker, SIGKILL);
    waitpid(broker, NULL, 0);
    while (!root && waitpid(-1, NULL, WNOHANG) >= 0) {
        strays_kill(NULL);
        uv_sleep(10);
    }
}

/* While another of the project's tasks runs, it keeps the files that it has in the project's
 * directory. The last task gives them all back. */
static void reclaim(const struct cell_order *order)
{
    struct error error;
    struct ids ids;
    if (!ids_find(&ids, true, &error) || (!ids.are_spare && !ids_enter(&ids, &error)))
        give_up(&error);
    if (order->slot)
        ids_reclaim(order->slot);
    for (size_t i = 0; i < order->paths.count; i++)
        ids_reclaim(order->paths.items[i]);
    int lock = order->project ? open_project_store(order) : -1;
    if (order->project && (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0))
        ids_reclaim(order->project);
    say_ready(getpid());
}

/* A daemon in a terminal would otherwise let the cell read and type there, through /dev/tty. */
static void leave_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY);
    if (terminal >= 0) {
        ioctl(terminal, TIOCNOTTY);
        close(terminal);
    }
}

int cell_keeper_main(const char *starter)
{
    struct error error;
    struct cell_order order = { 0 };
    int passed[PASSED];
    kernel_close_from(STDERR_FILENO + 1);
    leave_terminal();
    reset_signals();
    signal(SIGTERM, SIG_IGN); /* the daemon decides when a task ends */
    signal(SIGPIPE, SIG_IGN);
    if (!text_equal(starter, "daemon") && !check_caller(&error))
        give_up(&error);
    if (!order_receive(CONTROL, &order, passed))
        _exit(EXIT_FAILURE);
    setenv("PATH", text_or_empty(order.search_path), 1);
    umask(022);
    if (order.kind == CELL_RECLAIM)
        reclaim(&order);
    else
        keep(&order, passed);
    _exit(EXIT_SUCCESS);
}
