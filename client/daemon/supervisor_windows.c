/* Reports the service's state to Windows' service manager, which has no watchdog, and takes its
 * requests to stop. */

#include "client/daemon/background.h"
#include "client/daemon/background_windows.h"
#include "client/daemon/daemon.h"

enum { START_PATIENCE_MS = 120000, DISPATCHER_EXIT_MS = 5000 };

static SERVICE_STATUS_HANDLE status; /* NULL unless this is the service */
static HANDLE dispatcher, begun;

/* Accepting PRESHUTDOWN gives early notice of a shutdown, with time for apps to checkpoint. */
static void report(DWORD state, DWORD patience, bool failed)
{
    SERVICE_STATUS told = {
        .dwServiceType = SERVICE_WIN32_OWN_PROCESS,
        .dwCurrentState = state,
        .dwControlsAccepted =
            state == SERVICE_RUNNING ? SERVICE_ACCEPT_STOP | SERVICE_ACCEPT_PRESHUTDOWN : 0,
        .dwWin32ExitCode = failed ? ERROR_SERVICE_SPECIFIC_ERROR : NO_ERROR,
        .dwServiceSpecificExitCode = failed,
        .dwCheckPoint = patience > 0,
        .dwWaitHint = patience,
    };
    if (status)
        SetServiceStatus(status, &told);
}

static DWORD WINAPI on_control(DWORD control, DWORD event, void *data, void *context)
{
    (void)event, (void)data, (void)context;
    if (control != SERVICE_CONTROL_STOP && control != SERVICE_CONTROL_PRESHUTDOWN)
        return control == SERVICE_CONTROL_INTERROGATE ? NO_ERROR : ERROR_CALL_NOT_IMPLEMENTED;
    supervisor_stopping();
    background_request_stop();
    return NO_ERROR;
}

static void WINAPI on_start(DWORD count, wchar_t **arguments)
{
    (void)count, (void)arguments;
    status = RegisterServiceCtrlHandlerExW(SERVICE_NAME, on_control, NULL);
    report(SERVICE_START_PENDING, START_PATIENCE_MS, false);
    SetEvent(begun);
}

static DWORD WINAPI dispatch(void *unused)
{
    (void)unused;
    static const SERVICE_TABLE_ENTRYW table[] = { { SERVICE_NAME, on_start }, { NULL, NULL } };
    StartServiceCtrlDispatcherW(table);
    return 0;
}

bool service_enter(struct error *error)
{
    begun = CreateEventW(NULL, TRUE, FALSE, NULL);
    dispatcher = CreateThread(NULL, 0, dispatch, NULL, 0, NULL);
    WaitForMultipleObjects(2, (HANDLE[]){ begun, dispatcher }, FALSE, INFINITE);
    return status ||
           error_set(error, ERR_INVALID,
                     _("--service is for Windows' service manager: use --install_service"));
}

/* A start can fail before standard error has gone to its file. */
void service_end(const struct error *failure)
{
    struct error unused;
    if (!status)
        return;
    if (failure && background_reopen(stderr, ERROR_LOG, &unused))
        fprintf(stderr, "gleaner: %s\n", failure->text);
    fflush(stdout);
    report(SERVICE_STOPPED, 0, failure);
    WaitForSingleObject(dispatcher, DISPATCHER_EXIT_MS);
    exit(failure ? EXIT_FAILURE : EXIT_SUCCESS);
}

void supervisor_open(void)
{
}

/* On Windows a process has the name of its file, so the service is installed as boinc.exe. */
void supervisor_take_boincs_name(void)
{
}

void supervisor_ready(void)
{
    report(SERVICE_RUNNING, 0, false);
}

double supervisor_pulse(void)
{
    return INFINITY;
}

void supervisor_stopping(void)
{
    report(SERVICE_STOP_PENDING, STOP_PATIENCE_MS, false);
}
