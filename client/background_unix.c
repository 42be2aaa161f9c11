#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/background.h"

#define USUAL_LIMIT (2.0 * 1024 * 1024)

static const char *const names[][2] = {
    [STDOUT_FILENO] = { "stdoutdae.txt", "stdoutdae.old" },
    [STDERR_FILENO] = { "stderrdae.txt", "stderrdae.old" },
};

static int parent = -1; /* hears of a good start */
static bool redirected;

static bool reopen(int descriptor, const char *path, int access)
{
    int opened = open(path, access | O_NOFOLLOW, 0640);
    if (opened >= 0 && opened != descriptor) {
        dup2(opened, descriptor);
        close(opened);
    }
    return opened >= 0;
}

static bool open_log(int descriptor)
{
    return reopen(descriptor, names[descriptor][0], O_WRONLY | O_CREAT | O_APPEND);
}

bool background_enter(struct error *error)
{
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

void background_ready(void)
{
    if (redirected)
        open_log(STDERR_FILENO);
    if (parent >= 0) {
        send(parent, "", 1, MSG_NOSIGNAL);
        close(parent);
    }
    parent = -1;
}

bool background_redirect(struct error *error)
{
    redirected = open_log(STDOUT_FILENO);
    return redirected || error_system(error, ERR_OPEN, names[STDOUT_FILENO][0]);
}

static void rotate(int descriptor, double limit)
{
    if ((double)lseek(descriptor, 0, SEEK_END) > (limit > 0 ? limit : USUAL_LIMIT) &&
        rename(names[descriptor][0], names[descriptor][1]) == 0)
        open_log(descriptor);
}

void background_rotate(double out_limit, double error_limit)
{
    if (redirected) {
        rotate(STDOUT_FILENO, out_limit);
        rotate(STDERR_FILENO, error_limit);
    }
}
