/* Detects the user's input on Windows. GetLastInputInfo covers only the caller's session, and a
 * service's session has no user. But the kernel shows every process the tick count of the last
 * input in any session, which the Task Scheduler also uses. Nothing announces a change, so a timer
 * on Windows' thread pool polls it. */
#include "client/host/input.h"

#include <stdatomic.h>

#include <wtsapi32.h>

#define LAST_INPUT_ANYWHERE 0x7ffe02e4 /* KUSER_SHARED_DATA's LastSystemRITEventTickCount */
#define INPUT_RECENT 60.0              /* more is likely to follow input that is this fresh */

enum { POLL_MS = 1000, LEEWAY_MS = 500 };

struct input {
    uv_os_sock_t ends[2]; /* the timer writes to the second */
    PTP_TIMER timer;
    _Atomic DWORD seen; /* the last input, as of the last reading */
    atomic_bool notified;
    ULONGLONG last; /* the same on the tick count that does not wrap, or 0 */
};

static DWORD last_input_here(void)
{
    DWORD session = 0;
    LASTINPUTINFO info = { .cbSize = sizeof info };
    ProcessIdToSessionId(GetCurrentProcessId(), &session);
    return session && GetLastInputInfo(&info) ? info.dwTime : 0;
}

/* A tick count, or 0 if none is known. */
static DWORD last_input(void)
{
    DWORD anywhere = *(volatile DWORD *)LAST_INPUT_ANYWHERE; /* NOLINT(performance-no-int-to-ptr) */
    DWORD here = last_input_here(), now = GetTickCount();
    return anywhere && (!here || now - anywhere < now - here) ? anywhere : here;
}

static void CALLBACK poll_input(PTP_CALLBACK_INSTANCE instance, void *context, PTP_TIMER timer)
{
    (void)instance, (void)timer;
    struct input *input = context;
    if (last_input() != input->seen && !atomic_exchange(&input->notified, true))
        send(input->ends[1], ".", 1, 0);
}

struct input *input_new(void)
{
    struct input *input = NEW(struct input);
    if (uv_socketpair(SOCK_STREAM, 0, input->ends, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE) != 0) {
        input->ends[0] = input->ends[1] = INVALID_SOCKET;
        return input;
    }
    u_long yes = 1;
    ioctlsocket(input->ends[0], (long)FIONBIO, &yes);
    input->timer = CreateThreadpoolTimer(poll_input, input, NULL);
    return input;
}

uv_os_sock_t input_descriptor(const struct input *input)
{
    return input->ends[0];
}

static bool has_user_at_console(void)
{
    wchar_t *name = NULL;
    DWORD size = 0;
    if (!WTSQuerySessionInformationW(WTS_CURRENT_SERVER_HANDLE, WTSGetActiveConsoleSessionId(),
                                     WTSUserName, &name, &size))
        return false;
    bool has = *name;
    WTSFreeMemory(name);
    return has;
}

bool input_read(struct input *input, const struct strings *ignored_terminals,
                struct readings *readings)
{
    (void)ignored_terminals;
    char bytes[16];
    DWORD last = last_input();
    ULONGLONG now = GetTickCount64();
    bool had_input = last != atomic_exchange(&input->seen, last);
    if (had_input) /* input just ahead of the coarse tick count is new, not 49 days old */
        input->last = now - (last - (DWORD)now < POLL_MS ? 0 : (DWORD)now - last);
    recv(input->ends[0], bytes, sizeof bytes, 0);
    input->notified = false;
    readings->has_input = readings->sees_input = last != 0;
    readings->idle = (double)(now - input->last) / 1000;
    readings->blind = !last && has_user_at_console();
    readings->has_no_terminals = true;
    if (input->timer && !IsThreadpoolTimerSet(input->timer))
        SetThreadpoolTimer(input->timer, &(FILETIME){ 0 }, POLL_MS, LEEWAY_MS);
    return had_input && readings->idle < INPUT_RECENT;
}

void input_release(struct input *input)
{
    if (input->timer)
        SetThreadpoolTimer(input->timer, NULL, 0, 0);
}

void input_free(struct input *input)
{
    input_release(input);
    if (input->timer) {
        WaitForThreadpoolTimerCallbacks(input->timer, TRUE);
        CloseThreadpoolTimer(input->timer);
    }
    closesocket(input->ends[0]);
    closesocket(input->ends[1]);
    free(input);
}
