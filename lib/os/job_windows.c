#include "lib/os/job_windows.h"

enum { STREAMS = 3, ATTRIBUTES = 2 };

/* Desktop limits are refused in a job that is inside another, as a scheduled task's would be. */
static HANDLE make_job(const struct job_start *start)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = { 0 };
    limits.BasicLimitInformation.LimitFlags = start->limits | JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                              JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    JOBOBJECT_BASIC_UI_RESTRICTIONS desktop = { start->desktop_limits };
    BOOL nested = TRUE;
    IsProcessInJob(GetCurrentProcess(), NULL, &nested);
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job &&
        !(SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
          (nested || !start->desktop_limits ||
           SetInformationJobObject(job, JobObjectBasicUIRestrictions, &desktop, sizeof desktop)))) {
        CloseHandle(job);
        return NULL;
    }
    return job;
}

static HANDLE inheritable(HANDLE stream)
{
    HANDLE copy = INVALID_HANDLE_VALUE, self = GetCurrentProcess();
    SECURITY_ATTRIBUTES security = { sizeof security, NULL, TRUE };
    if (!stream)
        return CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                           &security, OPEN_EXISTING, 0, NULL);
    DuplicateHandle(self, stream, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return copy;
}

static bool create(const struct job_start *start, STARTUPINFOEXW *startup,
                   PROCESS_INFORMATION *made)
{
    /* A hidden console of its own keeps the daemon's Ctrl-C from reaching the process. */
    DWORD flags = start->priority | CREATE_SUSPENDED | CREATE_NO_WINDOW |
                  EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT;
    void *environment = (void *)start->environment;
    wchar_t *line = wide_from(start->line);
    bool ok =
        start->token
            ? CreateProcessAsUserW(start->token, start->program, line, NULL, NULL, TRUE, flags,
                                   environment, start->directory, &startup->StartupInfo, made)
            : CreateProcessW(start->program, line, NULL, NULL, TRUE, flags, environment,
                             start->directory, &startup->StartupInfo, made);
    free(line);
    return ok;
}

/* Creates the process inside its job, so that no child of it can escape. It inherits its three
 * streams and no other handle. Returns 0, or the cause of the failure. */
static DWORD create_in(HANDLE job, const struct job_start *start, PROCESS_INFORMATION *made)
{
    HANDLE streams[STREAMS] = { inheritable(NULL), inheritable(start->output),
                                inheritable(start->errors) };
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, ATTRIBUTES, 0, &size);
    STARTUPINFOEXW startup = { { .cb = sizeof startup,
                                 .dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK,
                                 .hStdInput = streams[0],
                                 .hStdOutput = streams[1],
                                 .hStdError = streams[2] },
                               xcalloc(size, 1) };
    LPPROC_THREAD_ATTRIBUTE_LIST list = startup.lpAttributeList;
    bool ok = InitializeProcThreadAttributeList(list, ATTRIBUTES, 0, &size) &&
              UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams,
                                        sizeof streams, NULL, NULL) &&
              UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST, &job, sizeof job,
                                        NULL, NULL) &&
              create(start, &startup, made);
    DWORD failure = ok ? 0 : GetLastError();
    DeleteProcThreadAttributeList(list);
    free(list);
    for (size_t i = 0; i < STREAMS; i++)
        CloseHandle(streams[i]);
    return failure;
}

int job_start(const struct job_start *start)
{
    PROCESS_INFORMATION made = { 0 };
    HANDLE job = make_job(start);
    if (!job)
        return 0;
    DWORD failure = create_in(job, start, &made);
    if (failure) {
        CloseHandle(job);
        SetLastError(failure);
        return 0;
    }
    if (start->priority) /* Wine ignores the creation flag */
        SetPriorityClass(made.hProcess, start->priority);
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    tree_register((int)made.dwProcessId, made.hProcess, job);
    return (int)made.dwProcessId;
}
