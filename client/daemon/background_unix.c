/* Detaching, log files and stop signals on Unix. */
#include "client/daemon/background.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int parent = -1; /* a byte on this socket tells the parent that the start succeeded */

static struct {
    uv_signal_t signals[3];
    void (*stop)(void *);
} stopping;

static bool reopen(int descriptor, const char *path, int access)
{
    int opened = open(path, access | O_NOFOLLOW, 0640);
    if (opened >= 0 && opened != descriptor) {
        dup2(opened, descriptor);
        close(opened);
    }
    return opened >= 0;
}

bool background_enter(const struct flags *flags, struct error *error)
{
    (void)flags;
    int ends[2], status = 0;
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        return error_system(error, ERR_EXEC, "--daemon");
    close(ends[child > 0]);
    if (child > 0) {
        char word = 0;
        if (read(ends[0], &word, 1) != 1)
            waitpid(child, &status, 0);
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
    }
    parent = ends[1];
    setsid();
    reopen(STDIN_FILENO, "/dev/null", O_RDONLY);
    return true;
}

void background_release_parent(void)
{
    if (parent >= 0) {
        send(parent, "", 1, MSG_NOSIGNAL);
        close(parent);
    }
    parent = -1;
}

bool background_reopen(FILE *stream, const char *path, struct error *error)
{
    return reopen(fileno(stream), path, O_WRONLY | O_CREAT | O_APPEND) ||
           error_system(error, ERR_OPEN, path);
}

char *background_usual_directory(const struct flags *flags)
{
    (void)flags;
    return NULL;
}

bool background_exclude_boinc(struct error *error)
{
    (void)error;
    return true;
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    stopping.stop(handle->data);
}

void background_on_stop(uv_loop_t *loop, void (*stop)(void *), void *context)
{
    const int numbers[COUNT(stopping.signals)] = { SIGTERM, SIGINT, SIGHUP };
    stopping.stop = stop;
    for (size_t i = 0; i < COUNT(numbers); i++) {
        stopping.signals[i].data = context;
        uv_signal_init(loop, &stopping.signals[i]);
        uv_signal_start(&stopping.signals[i], on_signal, numbers[i]);
    }
}

void background_ignore_stop(void)
{
}
