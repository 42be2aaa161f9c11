/* It shares no code with the client, so that each tests the other. */
#include "demo/apps/windows/boinc/boinc_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { CONTROL = 0, STATUS = 5 << 10, CHANNEL_SIZE = 1 << 10 }; /* places in the segment */
enum { TICK_MS = 100, TICKS_A_STATUS = 10, FINISH_MS = 2000, EXIT_ABORTED = 194 };

static char *segment;
static HANDLE allowed; /* set unless it is suspended */
static atomic_int critical;
static _Atomic double fraction, checkpoint_cpu_time;
static double earlier_cpu_time, checkpoint_period;
static ULONGLONG checkpointed_at;

/* Leaves `value` as it is if the file has no line with that element. */
static void read_element(const char *path, const char *tag, char *value, size_t size)
{
    FILE *file = fopen(path, "r");
    for (char line[512]; file && fgets(line, sizeof line, file);) {
        const char *found = strstr(line, tag), *text = found ? found + strlen(tag) : NULL;
        if (text)
            snprintf(value, size, "%.*s", (int)strcspn(text, "<"), text);
    }
    if (file)
        fclose(file);
}

static double read_number(const char *tag)
{
    char text[64] = "";
    read_element("init_data.xml", tag, text, sizeof text);
    return strtod(text, NULL);
}

static double cpu_time(void)
{
    FILETIME unused, times[2] = { 0 };
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &times[0], &times[1]);
    double ticks = 0;
    for (size_t i = 0; i < 2; i++)
        ticks += times[i].dwHighDateTime * 0x1p32 + times[i].dwLowDateTime;
    return earlier_cpu_time + ticks / 1e7;
}

static bool is_full(size_t channel)
{
    return atomic_load((atomic_char *)segment + channel);
}

static void set_full(size_t channel, bool full)
{
    atomic_store((atomic_char *)segment + channel, (char)full);
}

static void send_status(void)
{
    if (is_full(STATUS))
        return;
    snprintf(segment + STATUS + 1, CHANNEL_SIZE - 1,
             "<current_cpu_time>%e</current_cpu_time>\n"
             "<checkpoint_cpu_time>%e</checkpoint_cpu_time>\n<fraction_done>%e</fraction_done>\n",
             cpu_time(), (double)checkpoint_cpu_time, (double)fraction);
    set_full(STATUS, true);
}

static void leave(int status)
{
    ResetEvent(allowed);
    while (critical)
        Sleep(TICK_MS);
    _Exit(status);
}

static void obey(const char *message)
{
    if (strstr(message, "<quit/>"))
        leave(EXIT_SUCCESS);
    else if (strstr(message, "<abort/>"))
        leave(EXIT_ABORTED);
    else if (strstr(message, "<suspend/>"))
        ResetEvent(allowed);
    else if (strstr(message, "<resume/>"))
        SetEvent(allowed);
}

static DWORD WINAPI listen_to_client(void *unused)
{
    (void)unused;
    for (unsigned tick = 1; segment; tick++) {
        Sleep(TICK_MS);
        if (is_full(CONTROL)) {
            obey(segment + CONTROL + 1);
            set_full(CONTROL, false);
        }
        if (tick % TICKS_A_STATUS == 0)
            send_status();
    }
    return 0;
}

static char *attach(void)
{
    char name[256] = "Global\\shm_";
    size_t prefix = strlen(name);
    read_element("init_data.xml", "<comm_obj_name>", name + prefix, sizeof name - prefix);
    HANDLE mapping = OpenFileMappingA(FILE_MAP_ALL_ACCESS, FALSE, name);
    if (!mapping)
        mapping = OpenFileMappingA(FILE_MAP_ALL_ACCESS, FALSE, strchr(name, '\\') + 1);
    return mapping ? MapViewOfFile(mapping, FILE_MAP_ALL_ACCESS, 0, 0, 0) : NULL;
}

int boinc_init(void)
{
    if (freopen("stderr.txt", "a", stderr))
        setvbuf(stderr, NULL, _IONBF, 0);
    CreateFileA("boinc_lockfile", GENERIC_WRITE, 0, NULL, OPEN_ALWAYS, 0, NULL);
    checkpoint_cpu_time = earlier_cpu_time = read_number("<wu_cpu_time>");
    checkpoint_period = read_number("<checkpoint_period>");
    checkpointed_at = GetTickCount64();
    allowed = CreateEventA(NULL, TRUE, TRUE, NULL);
    segment = attach();
    if (!segment || !CreateThread(NULL, 0, listen_to_client, NULL, 0, NULL)) {
        fputs("This app runs only under a client\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return 0;
}

int boinc_finish(int status)
{
    critical++;
    fraction = 1;
    fprintf(stderr, "called boinc_finish(%d)\n", status);
    Sleep(FINISH_MS);
    FILE *file = fopen("boinc_finish_called", "w");
    if (file) {
        fprintf(file, "%d\n", status);
        fclose(file);
    }
    _Exit(status);
}

int boinc_resolve_filename(const char *name, char *path, int size)
{
    snprintf(path, (size_t)size, "%s", name);
    read_element(name, "<soft_link>", path, (size_t)size);
    return 0;
}

int boinc_fraction_done(double part)
{
    fraction = part;
    return 0;
}

/* It counts itself in before it looks, so that `leave` cannot miss it. */
void boinc_begin_critical_section(void)
{
    while (critical++ == 0 && WaitForSingleObject(allowed, 0) == WAIT_TIMEOUT) {
        critical--;
        WaitForSingleObject(allowed, INFINITE);
    }
}

void boinc_end_critical_section(void)
{
    critical--;
}

int boinc_time_to_checkpoint(void)
{
    if ((double)(GetTickCount64() - checkpointed_at) < 1000 * checkpoint_period)
        return 0;
    boinc_begin_critical_section();
    return 1;
}

int boinc_checkpoint_completed(void)
{
    checkpoint_cpu_time = cpu_time();
    checkpointed_at = GetTickCount64();
    boinc_end_critical_section();
    return 0;
}
