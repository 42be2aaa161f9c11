/* libuv's spawn can run nothing between fork and exec, and its reaping drops the CPU time, so apps
 * are started with clone and watched through a pidfd (Linux 5.3). */
#include "client/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 64 << 10, BUSY_TRIES = 100 };

static const int niceness[PRIORITY_UNCHANGED] = { 19, 10, 0, -10, -15, -20 };

struct child {
    uv_poll_t poll;
    int pid, pidfd;
    child_handler *handler;
    void *context;
};

/* Shared with the new process until it execs. */
struct exec_request {
    const struct launch *launch;
    char **arguments, **environment;
    int null_fd, stderr_fd;
    const struct app_confinement *confinement; /* or NULL */
    int failure;                               /* errno */
    bool failed_in_exec;
};

/* Runs in the parent's memory, so it makes only system calls. */
__attribute__((no_sanitize("address", "thread"))) static int exec_app(void *context)
{
    struct exec_request *exec_request = context;
    struct sigaction standard = { .sa_handler = SIG_DFL };
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, &standard, NULL);
    /* A group, not a session: the kernel would give a new session a fair share of its own. */
    if (setpgid(0, 0) == 0 && dup2(exec_request->null_fd, 0) == 0 &&
        dup2(exec_request->null_fd, 1) == 1 && dup2(exec_request->stderr_fd, 2) == 2 &&
        chdir(exec_request->launch->directory) == 0 &&
        (!exec_request->confinement || confinement_enter(exec_request->confinement))) {
        int channel = exec_request->launch->channel;
        if (channel && dup2(channel, 3) == 3)
            fcntl(3, F_SETFD, 0);
        kernel_close_from(channel ? 4 : 3);
        if (exec_request->launch->shares_files)
            umask(umask(0) & ~(mode_t)S_IWGRP);
        if (exec_request->launch->priority != PRIORITY_UNCHANGED)
            setpriority(PRIO_PROCESS, 0, niceness[exec_request->launch->priority]);
        if (exec_request->launch->priority == PRIORITY_IDLE)
            kernel_set_policy(0, SCHED_IDLE);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execve(exec_request->arguments[0], exec_request->arguments, exec_request->environment);
        exec_request->failed_in_exec = true;
    }
    exec_request->failure = errno;
    return 127;
}

/* Returns 0, or an errno. */
static int spawn(struct exec_request *exec_request, struct child *child)
{
    alignas(16) char stack[STACK_SIZE];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    exec_request->failure = 0;
    child->pid = clone(exec_app, stack + sizeof stack,
                       CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, exec_request, &child->pidfd);
    int failure = child->pid < 0 ? errno : exec_request->failure;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure && child->pid > 0) {
        waitpid(child->pid, NULL, 0);
        close(child->pidfd);
    }
    return failure;
}

/* Takes the entry, which replaces any of its name. */
static void set_variable(struct strings *environment, char *entry)
{
    size_t length = strcspn(entry, "=") + 1, place = 0;
    while (place < environment->count && strncmp(environment->items[place], entry, length) != 0)
        place++;
    if (place == environment->count)
        (void)ARRAY_ADD(environment->items, environment->count);
    free(environment->items[place]);
    environment->items[place] = entry;
}

struct strings child_environment(const struct launch *launch)
{
    struct strings environment = environment_for_app(launch);
    const char *libraries = text_or_empty(getenv("LD_LIBRARY_PATH"));
    if (launch->library_path)
        set_variable(&environment, text_format("LD_LIBRARY_PATH=%s%s%s", launch->library_path,
                                               *libraries ? ":" : "", libraries));
    set_variable(&environment, tree_mark(launch->directory));
    if (launch->home)
        set_variable(&environment, text_format("HOME=%s", launch->home));
    if (launch->temporary)
        set_variable(&environment, text_format("TMPDIR=%s", launch->temporary));
    for (size_t i = 0; i < launch->variables.count; i++)
        set_variable(&environment, xstrdup(launch->variables.items[i]));
    return environment;
}

/* The program is at fault (ERR_EXEC) only if the kernel cannot run it because of its format, its
 * loader or its arguments. A mount option or a policy that forbids it is the host's fault. */
static bool explain_failure(const struct exec_request *exec_request, int failure,
                            struct error *error)
{
    bool is_program_fault = exec_request->failed_in_exec &&
                            (failure == ENOEXEC || failure == ENOENT || failure == ELIBBAD ||
                             failure == E2BIG || failure == EINVAL);
    errno = failure == ENOSPC ? EAGAIN : failure; /* here it means too many namespaces */
    return error_system(error, is_program_fault ? ERR_EXEC : ERR_OPEN,
                        exec_request->launch->words.items[0]);
}

static bool spawn_launch(const struct launch *launch, int stderr_fd,
                         const struct app_confinement *confinement, struct child *child,
                         struct error *error)
{
    struct strings environment = child_environment(launch);
    (void)ARRAY_ADD(environment.items, environment.count); /* the final NULL */
    struct exec_request exec_request = { .launch = launch,
                                         .arguments =
                                             xcalloc(launch->words.count + 1, sizeof(char *)),
                                         .environment = environment.items,
                                         .stderr_fd = stderr_fd,
                                         .confinement = confinement };
    memcpy(exec_request.arguments, launch->words.items, launch->words.count * sizeof(char *));
    exec_request.null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    int failure = exec_request.null_fd < 0 ? errno : spawn(&exec_request, child);
    /* Another app that is being started may hold the just downloaded program open for a moment. */
    for (int tries = 0; failure == ETXTBSY && tries < BUSY_TRIES; tries++) {
        uv_sleep(10);
        failure = spawn(&exec_request, child);
    }
    close(exec_request.null_fd);
    free(exec_request.arguments);
    strings_free(&environment);
    return !failure || explain_failure(&exec_request, failure, error);
}

struct child *child_start(const struct launch *launch, int *pid, struct error *error)
{
    if (launch->home)
        mkdir(launch->home, 0700);
    struct app_confinement *confinement = launch->sandbox ? confinement_new(launch, error) : NULL;
    struct child *child = NEW(struct child);
    bool ok = (confinement || !launch->sandbox) &&
              spawn_launch(launch, fileno(launch->stderr_file), confinement, child, error);
    confinement_free(confinement);
    *pid = child->pid;
    if (!ok)
        free(child);
    return ok ? child : NULL;
}

char *child_data_directory(const char *directory)
{
    return xstrdup(directory);
}

/* See "The autogroup feature" in sched(7). If the daemon does not lead its session, the session
 * is a shell's and holds the user's own programs, so it is left alone. The kernel accepts only ten
 * such writes a second from all users together. */
bool children_yield(bool yes)
{
    int fd = getsid(0) == getpid() ? open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return true;
    bool settled =
        dprintf(fd, "%d", niceness[yes ? PRIORITY_IDLE : PRIORITY_NORMAL]) > 0 || errno != EAGAIN;
    close(fd);
    return settled;
}

/* The daemon blocks SIGCONT. The signal still continues it, and then stays pending for this
 * check. */
bool children_parent_was_continued(void)
{
    sigset_t continued;
    sigemptyset(&continued);
    sigaddset(&continued, SIGCONT);
    return sigtimedwait(&continued, NULL, &(struct timespec){ 0 }) == SIGCONT;
}

bool child_was_stopped(const struct child *child)
{
    siginfo_t change = { 0 };
    return waitid(P_PID, (id_t)child->pid, &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 &&
           change.si_pid;
}

struct reaping {
    struct work work;
    int pid;
};

static void reap(struct work *work)
{
    waitpid(OWNER(work, struct reaping, work)->pid, NULL, 0);
}

static void on_reaped(struct work *work)
{
    free(OWNER(work, struct reaping, work));
}

/* Reaping waits for the app's last threads to leave /proc, which at idle priority on a busy host
 * can take seconds. So the loop only reads the outcome, and a worker reaps. */
static struct kernel_outcome read_outcome(uv_loop_t *loop, int pid)
{
    struct kernel_outcome outcome = kernel_read_outcome(pid);
    struct reaping *reaping = NEW(struct reaping);
    reaping->pid = pid;
    work_start(loop, &reaping->work, reap, on_reaped);
    return outcome;
}

/* A child inherits the daemon's peak memory, so its own figure means something only if it is
 * higher. */
static double peak_memory_of(const struct kernel_outcome *outcome)
{
    char *status = proc_read("/proc/self/status");
    double own = 1024 * proc_sum(status, "VmHWM");
    free(status);
    return own > 0 && outcome->peak_memory > own ? outcome->peak_memory : 0;
}

/* Whether a signal comes from a limit that apps inherit from the daemon, as set by ulimit. */
static bool is_from_host_limit(int number)
{
    struct rlimit limit;
    return (number == SIGXFSZ || number == SIGXCPU) &&
           getrlimit(number == SIGXFSZ ? RLIMIT_FSIZE : RLIMIT_CPU, &limit) == 0 &&
           limit.rlim_cur != RLIM_INFINITY;
}

static void on_ended(uv_poll_t *poll, int poll_status, int events)
{
    (void)poll_status, (void)events;
    struct child *child = poll->data;
    kill(-child->pid, SIGKILL); /* before the reaping, while the group's id cannot be reused */
    struct kernel_outcome outcome = read_outcome(poll->loop, child->pid);
    struct ending ending = { .cpu_time = outcome.cpu_time,
                             .peak_memory = peak_memory_of(&outcome) };
    if (outcome.exited) {
        ending.code = outcome.status;
    } else {
        int number = outcome.status;
        bool outside = number == SIGKILL || number == SIGTERM || number == SIGINT ||
                       number == SIGHUP || number == SIGQUIT;
        ending.kind = outside ? ENDED_INTERRUPTED : ENDED_CRASHED;
        ending.code = outside ? 0 : number;
        if (is_from_host_limit(number)) {
            ending.host_trouble = ERR_WRITE;
            snprintf(ending.reason, sizeof ending.reason, "%s", strsignal(number));
        }
    }
    handle_close_and_free(poll);
    close(child->pidfd);
    child->handler(child->context, &ending);
}

void child_watch(struct child *child, uv_loop_t *loop, child_handler *handler, void *context)
{
    child->handler = handler;
    child->context = context;
    child->poll.data = child;
    uv_poll_init(loop, &child->poll, child->pidfd);
    uv_poll_start(&child->poll, UV_READABLE, on_ended);
}
