/* libuv's spawn can run nothing between fork and exec, and its reaping drops the CPU time, so apps
 * are started with clone and watched through a pidfd (Linux 5.3). */
#include "client/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs.h"
#include "lib/work.h"

enum { STACK_SIZE = 64 << 10, BUSY_TRIES = 100, TREE_MOST = 4096 };

struct child {
    uv_poll_t poll;
    int pid, pidfd;
    child_handler *handler;
    void *context;
};

/* Shared with the new process until it execs. */
struct birth {
    const struct launch *launch;
    char **arguments, **environment;
    int null_fd, stderr_fd;
    int failure; /* errno */
};

/* Runs in the parent's memory, so it makes only system calls. */
__attribute__((no_sanitize("address", "thread"))) static int become_app(void *context)
{
    struct birth *birth = context;
    struct sigaction standard = { .sa_handler = SIG_DFL };
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, &standard, NULL);
    /* A group, not a session: the kernel would give a new session a fair share of its own. */
    if (setpgid(0, 0) == 0 && dup2(birth->null_fd, 0) == 0 && dup2(birth->null_fd, 1) == 1 &&
        dup2(birth->stderr_fd, 2) == 2 && chdir(birth->launch->directory) == 0) {
        closefrom(3);
        if (birth->launch->priority != PRIORITY_UNCHANGED)
            setpriority(PRIO_PROCESS, 0, birth->launch->priority == PRIORITY_IDLE ? 19 : 10);
        if (birth->launch->priority == PRIORITY_IDLE)
            sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 });
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execve(birth->arguments[0], birth->arguments, birth->environment);
    }
    birth->failure = errno;
    return 127;
}

/* Returns 0, or an errno. */
static int spawn(struct birth *birth, struct child *child)
{
    alignas(16) char stack[STACK_SIZE];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    birth->failure = 0;
    child->pid = clone(become_app, stack + sizeof stack,
                       CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, birth, &child->pidfd);
    int failure = child->pid < 0 ? errno : birth->failure;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure && child->pid > 0) {
        waitpid(child->pid, NULL, 0);
        close(child->pidfd);
    }
    return failure;
}

static struct strings make_environment(const char *library_path)
{
    static const char name[] = "LD_LIBRARY_PATH=";
    struct strings environment = { 0 };
    const char *inherited = "";
    for (char **entry = environ; *entry; entry++)
        if (text_starts(*entry, name))
            inherited = *entry + strlen(name);
        else
            strings_add(&environment, *entry);
    *ARRAY_ADD(environment.items, environment.count) =
        text_format("%s%s%s%s", name, library_path, *inherited ? ":" : "", inherited);
    (void)ARRAY_ADD(environment.items, environment.count); /* the final NULL */
    return environment;
}

static int spawn_launch(const struct launch *launch, int stderr_fd, struct child *child)
{
    struct strings environment = make_environment(launch->library_path);
    struct birth birth = { launch,
                           xcalloc(launch->words.count + 1, sizeof(char *)),
                           environment.items,
                           open("/dev/null", O_RDWR | O_CLOEXEC),
                           stderr_fd,
                           0 };
    memcpy(birth.arguments, launch->words.items, launch->words.count * sizeof(char *));
    int failure = spawn(&birth, child);
    /* Another app that is being started may hold the just downloaded program open for a moment. */
    for (int tries = 0; failure == ETXTBSY && tries < BUSY_TRIES; tries++) {
        uv_sleep(10);
        failure = spawn(&birth, child);
    }
    close(birth.null_fd);
    free(birth.arguments);
    strings_free(&environment);
    return failure;
}

struct child *child_start(const struct launch *launch, struct error *error)
{
    char *path = text_format("%s/stderr.txt", launch->directory);
    FILE *log = fs_open(path, FS_APPEND, error);
    free(path);
    if (!log)
        return NULL;
    struct child *child = NEW(struct child);
    int failure = spawn_launch(launch, fileno(log), child);
    fclose(log);
    if (!failure)
        return child;
    free(child);
    errno = failure;
    /* A lack of memory, processes or descriptors passes, like a full disk. */
    bool passing = failure == ENOMEM || failure == EAGAIN || failure == EMFILE || failure == ENFILE;
    error_system(error, passing ? ERR_WRITE : ERR_EXEC, launch->words.items[0]);
    return NULL;
}

int child_pid(const struct child *child)
{
    return child->pid;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void on_ended(uv_poll_t *poll, int poll_status, int events)
{
    (void)poll_status, (void)events;
    struct child *child = poll->data;
    int status = 0;
    struct rusage usage = { 0 };
    kill(-child->pid, SIGKILL); /* before the reaping, while the group's id cannot be reused */
    wait4(child->pid, &status, 0, &usage);
    struct ending ending = { .cpu_time = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime) };
    if (WIFEXITED(status)) {
        ending.code = WEXITSTATUS(status);
    } else {
        int number = WTERMSIG(status);
        bool outside = number == SIGKILL || number == SIGTERM || number == SIGINT ||
                       number == SIGHUP || number == SIGQUIT;
        ending.kind = outside ? ENDED_INTERRUPTED : ENDED_CRASHED;
        ending.code = outside ? 0 : number;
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

/* The content of a file under /proc, which is empty if the process has gone. */
static char *read_proc(const char *name, int pid, const char *thread)
{
    struct error ignored;
    struct buf text = { 0 };
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/%s%s/%s", pid, thread ? "task/" : ".",
             thread ? thread : "", name);
    fs_read(path, 1 << 20, &text, &ignored);
    return buf_take(&text);
}

/* Lists a process and its descendants, parents first, and returns how many there are. */
static size_t list_tree(int root, int pids[TREE_MOST])
{
    size_t count = 1;
    pids[0] = root;
    for (size_t i = 0; i < count; i++) {
        struct error ignored;
        struct strings threads = { 0 };
        char *directory = text_format("/proc/%d/task", pids[i]);
        fs_list(directory, &threads, &ignored);
        for (size_t t = 0; t < threads.count; t++) {
            char *children = read_proc("children", pids[i], threads.items[t]), *at = children;
            for (long pid; count < TREE_MOST && (pid = strtol(at, &at, 10)) > 0;)
                pids[count++] = (int)pid;
            free(children);
        }
        strings_free(&threads);
        free(directory);
    }
    return count;
}

static void signal_tree(int pid, int number)
{
    int pids[TREE_MOST];
    size_t count = list_tree(pid, pids);
    kill(-pid, number);
    for (size_t i = 0; i < count; i++)
        if (getpgid(pids[i]) != pid)
            kill(pids[i], number);
}

void process_terminate(int pid)
{
    signal_tree(pid, SIGTERM);
}

void process_kill(int pid)
{
    signal_tree(pid, SIGKILL);
}

double process_memory(int pid)
{
    int pids[TREE_MOST];
    double pages = 0;
    for (size_t i = list_tree(pid, pids); i-- > 0;) {
        char *figures = read_proc("statm", pids[i], NULL);
        pages += strtod(figures + strcspn(figures, " "), NULL);
        free(figures);
    }
    return pages * (double)sysconf(_SC_PAGESIZE);
}
