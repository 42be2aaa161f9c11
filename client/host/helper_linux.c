/* Starts, reads and stops helper processes on Linux. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cell/cell.h"
#include "client/host/input.h"
#include "client/host/inquiries.h"
#include "client/host/thermal.h"

const struct helper_role helper_roles[] = {
    { CARDS_FLAG, cards_main },       { GPU_LOAD_FLAG, gpu_load_main },
    { TOPOLOGY_FLAG, topology_main }, { DISPLAY_FLAG, display_main },
    { CELL_FLAG, cell_keeper_main },  { 0 }
};

const char *own_program(void)
{
    return "/proc/self/exe";
}

bool helper_start(struct helper *helper, const char *flag, const char *word)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    char *words[] = { "gleaner", (char *)flag, (char *)word, NULL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    bool started = posix_spawn(&pid, own_program(), &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (started)
        *helper = (struct helper){ pid, ends[0] };
    else
        close(ends[0]);
    return started;
}

bool helper_read(const struct helper *helper, char *text, size_t room)
{
    return read(helper->fd, text, room) != 0;
}

/* A helper that is stuck in a driver cannot be killed, so the wait is limited. */
void helper_stop(struct helper *helper)
{
    enum { TRIES = 100, PAUSE_US = 5000 };
    if (!helper->pid)
        return;
    close(helper->fd);
    if (waitpid(helper->pid, NULL, WNOHANG) == 0) {
        kill(helper->pid, SIGKILL);
        for (int i = 0; i < TRIES && waitpid(helper->pid, NULL, WNOHANG) == 0; i++)
            usleep(PAUSE_US);
    }
    *helper = (struct helper){ 0 };
}

bool helper_sleep(double seconds)
{
    fflush(stdout);
    return poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, (int)(seconds * 1000)) <= 0;
}
