/* Starts, reads and stops helper processes on Windows. */
#include <fcntl.h>
#include <io.h>

#include "client/host/inquiries.h"
#include "client/host/thermal.h"

enum { PIPE_SIZE = 64 << 10, PATH_SIZE = 4 * MAX_PATH };

const struct helper_role helper_roles[] = { { CARDS_FLAG, cards_main },
                                            { GPU_LOAD_FLAG, gpu_load_main },
                                            { TOPOLOGY_FLAG, topology_main },
                                            { 0 } };

const char *own_program(void)
{
    static _Thread_local char path[PATH_SIZE];
    uv_exepath(path, &(size_t){ sizeof path });
    return path;
}

/* The daemon never passes a word with a quotation mark, so none is escaped. */
bool helper_start(struct helper *helper, const char *flag, const char *word)
{
    HANDLE ours = NULL, theirs = NULL;
    if (!CreatePipe(&ours, &theirs, NULL, PIPE_SIZE))
        return false;
    char *line = text_format("gleaner %s \"%s\"", flag, word);
    wchar_t *program = wide_from(own_program());
    int pid = job_start(&(struct job_start){ .program = program, .line = line, .output = theirs });
    free(program);
    free(line);
    CloseHandle(theirs);
    if (pid)
        *helper = (struct helper){ pid, _open_osfhandle((intptr_t)ours, O_RDONLY | O_BINARY) };
    else
        CloseHandle(ours);
    return pid;
}

bool helper_read(const struct helper *helper, char *text, size_t room)
{
    HANDLE pipe = (HANDLE)_get_osfhandle(helper->fd); /* NOLINT(performance-no-int-to-ptr) */
    DWORD waiting = 0;
    return PeekNamedPipe(pipe, NULL, 0, NULL, &waiting, NULL) &&
           (!waiting || ReadFile(pipe, text, (DWORD)room, &waiting, NULL));
}

void helper_stop(struct helper *helper)
{
    if (!helper->pid)
        return;
    _close(helper->fd);
    tree_close(helper->pid);
    *helper = (struct helper){ 0 };
}

/* The helper need not check for the daemon: its job object ends it when the daemon exits. */
bool helper_sleep(double seconds)
{
    bool heard = fflush(stdout) == 0;
    Sleep((DWORD)(seconds * 1000));
    return heard;
}
