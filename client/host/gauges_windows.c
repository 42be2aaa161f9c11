/* Measures the host through Windows' own interfaces. */
#include "client/host/gauges.h"

#include "lib/os/os.h"

#include <math.h>

#include <tlhelp32.h>

/* GetSystemTimes covers only this thread's group of at most 64 CPUs, so it is scaled up to all
 * of them. Windows does not count time by priority, so only the time of the daemon and its apps is
 * taken as low priority. */
struct cpu_times gauge_cpu_times(void)
{
    FILETIME idle = { 0 }, kernel = { 0 }, user = { 0 }; /* the kernel's time includes the idle */
    GROUP_AFFINITY own = { 0 };
    GetSystemTimes(&idle, &kernel, &user);
    GetThreadGroupAffinity(GetCurrentThread(), &own);
    double scale =
        GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) / fmax(GetActiveProcessorCount(own.Group), 1);
    double total = scale * (seconds_of_filetime(kernel) + seconds_of_filetime(user));
    double busy = total - scale * seconds_of_filetime(idle);
    return (struct cpu_times){ total, busy, busy - tree_cpu_time((int)GetCurrentProcessId()) };
}

void gauge_power(struct readings *readings)
{
    SYSTEM_POWER_STATUS status;
    readings->charge = 100;
    /* An unknown state has every flag set. */
    if (!GetSystemPowerStatus(&status) || status.BatteryFlag & BATTERY_FLAG_NO_BATTERY)
        return;
    readings->has_battery = true;
    readings->on_batteries = status.ACLineStatus == AC_LINE_OFFLINE;
    readings->charge = fmin(status.BatteryLifePercent, 100);
}

void gauge_memory(struct readings *readings)
{
    MEMORYSTATUSEX status = { .dwLength = sizeof status };
    GlobalMemoryStatusEx(&status);
    readings->memory_total = (double)status.ullTotalPhys;
    readings->memory_available = (double)status.ullAvailPhys;
}

/* Explorer hides the ".exe", so a name matches without it too. */
void gauge_programs(const struct strings *names, const struct strings *gpu_names,
                    struct readings *readings)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return;
    PROCESSENTRY32W process = { .dwSize = sizeof process };
    for (bool more = Process32FirstW(snapshot, &process); more;
         more = Process32NextW(snapshot, &process)) {
        char *name = text_from_wide(process.szExeFile), *extension = strrchr(name, '.');
        gauge_note_program(name, names, gpu_names, readings);
        if (extension && text_compare_folded(extension, ".exe") == 0) {
            *extension = '\0';
            gauge_note_program(name, names, gpu_names, readings);
        }
        free(name);
    }
    CloseHandle(snapshot);
}

/* The kernel lists there each display device whose driver has started. */
size_t gauge_gpu_nodes(void)
{
    HKEY key = NULL;
    DWORD count = 0;
    if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, L"HARDWARE\\DEVICEMAP\\VIDEO", 0, KEY_QUERY_VALUE, &key))
        return 0;
    RegQueryInfoKeyW(key, NULL, NULL, NULL, NULL, NULL, NULL, &count, NULL, NULL, NULL, NULL);
    RegCloseKey(key);
    return count;
}

/* Windows has no measure of stalls. */
int gauge_open_pressure(void)
{
    return -1;
}
