/* Describes a Windows host, and sets up the daemon's process. */
#include "client/host/host.h"

#define VERSION_KEY L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion"

/* Unlike GetVersionEx, it gives the real version whatever the program's manifest says. */
LONG NTAPI RtlGetVersion(OSVERSIONINFOEXW *);

static const struct release {
    bool server;
    DWORD first_build;
    const char *name;
} releases[] = {
    { false, 22000, "11" },         { false, 0, "10" },
    { true, 26100, "Server 2025" }, { true, 25398, "Server 23H2" },
    { true, 20348, "Server 2022" }, { true, 17623, "Server 2019" },
    { true, 0, "Server 2016" },
};

/* Servers read the version from the last parenthesis. */
static void describe_os(struct host_info *info)
{
    OSVERSIONINFOEXW version = { .dwOSVersionInfoSize = sizeof version };
    RtlGetVersion(&version);
    const struct release *release = releases;
    while (release->server != (version.wProductType != VER_NT_WORKSTATION) ||
           release->first_build > version.dwBuildNumber)
        release++;
    char *edition = registry_text(VERSION_KEY, L"EditionID");
    info->os_name = text_format("Microsoft Windows %s", release->name);
    info->os_version = text_format(
        "%s%sx64 Edition, (%02lu.%02lu.%04lu.00)", text_or_empty(edition), edition ? " " : "",
        version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber);
    free(edition);
}

/* An affinity mask covers only one group of at most 64 CPUs, so it is used only if it is
 * restricted. */
static int count_cpus(void)
{
    DWORD_PTR own = 0, all = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own && own != all)
        return __builtin_popcountll(own);
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

/* Windows counts memory and paging files together. */
static void describe_memory(struct host_info *info)
{
    MEMORYSTATUSEX status = { .dwLength = sizeof status };
    GlobalMemoryStatusEx(&status);
    info->m_nbytes = (double)status.ullTotalPhys;
    info->m_swap = (double)status.ullTotalPageFile;
}

void system_describe_platform(struct host_info *info)
{
    wchar_t unused[MAX_PATH];
    cpu_describe(info);
    info->p_ncpus = count_cpus();
    describe_memory(info);
    describe_os(info);
    strings_add(&info->platforms, "windows_x86_64");
    if (GetSystemWow64DirectoryW(unused, COUNT(unused)))
        strings_add(&info->platforms, "windows_intelx86");
}

double system_thread_time(void)
{
    FILETIME unused, kernel = { 0 }, user = { 0 };
    GetThreadTimes(GetCurrentThread(), &unused, &unused, &kernel, &user);
    return seconds_of_filetime(kernel) + seconds_of_filetime(user);
}

/* Children inherit the mode, so one that crashes or lacks a DLL ends instead of showing a dialogue.
 */
void system_prepare_process(void)
{
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
}

void system_lower_priority(void)
{
    SetPriorityClass(GetCurrentProcess(), IDLE_PRIORITY_CLASS);
}
