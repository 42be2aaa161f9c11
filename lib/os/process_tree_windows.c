/* Measures, suspends and ends the processes of a job object. */
#include "lib/os/os.h"

#include <limits.h>
#include <math.h>
#include <psapi.h>
#include <winternl.h>

#define QUERY_ACCESS (PROCESS_QUERY_INFORMATION | PROCESS_VM_READ)
#define TOO_SMALL ((NTSTATUS)0xc0000004) /* STATUS_INFO_LENGTH_MISMATCH */

enum { TREE_MOST = 1024, DRAIN_MS = 5000 };

/* ntdll has had these since Windows XP. Unlike a walk over the threads, they miss none. */
NTSTATUS NTAPI NtSuspendProcess(HANDLE);
NTSTATUS NTAPI NtResumeProcess(HANDLE);

struct handles {
    HANDLE *items;
    size_t count;
};

struct tree {
    struct link link;
    int pid;
    HANDLE root, job;
    struct handles held;
    _Atomic double cpu_time; /* the most that was seen */
};

static SRWLOCK lock = SRWLOCK_INIT;
static struct list trees;
static double closed_cpu_time; /* of the trees that have gone */

/* Under the lock. */
static struct tree *find(int pid)
{
    LIST_EACH (tree, &trees, struct tree, link)
        if (tree->pid == pid)
            return tree;
    return NULL;
}

void tree_register(int pid, HANDLE process, HANDLE job)
{
    struct tree *tree = NEW(struct tree);
    *tree = (struct tree){ .pid = pid, .root = process, .job = job };
    AcquireSRWLockExclusive(&lock);
    list_append(&trees, &tree->link);
    ReleaseSRWLockExclusive(&lock);
}

HANDLE tree_root(int pid)
{
    AcquireSRWLockShared(&lock);
    HANDLE root = find(pid)->root;
    ReleaseSRWLockShared(&lock);
    return root;
}

/* Opens the job's processes. An id can be reused between the listing and the opening, so each is
 * checked again. */
static struct handles open_members(const struct tree *tree, DWORD access)
{
    struct handles members = { 0 };
    struct {
        DWORD assigned, listed;
        ULONG_PTR ids[TREE_MOST];
    } list = { 0 }; /* JOBOBJECT_BASIC_PROCESS_ID_LIST */
    if (tree)
        QueryInformationJobObject(tree->job, JobObjectBasicProcessIdList, &list, sizeof list, NULL);
    for (DWORD i = 0; i < list.listed; i++) {
        BOOL inside = FALSE;
        HANDLE process = OpenProcess(access | QUERY_ACCESS, FALSE, (DWORD)list.ids[i]);
        if (process && IsProcessInJob(process, tree->job, &inside) && inside)
            *ARRAY_ADD(members.items, members.count) = process;
        else if (process)
            CloseHandle(process);
    }
    return members;
}

static struct handles open_tree(int pid, DWORD access)
{
    AcquireSRWLockShared(&lock);
    struct handles members = open_members(find(pid), access);
    ReleaseSRWLockShared(&lock);
    return members;
}

static void close_all(struct handles *handles)
{
    for (size_t i = 0; i < handles->count; i++)
        CloseHandle(handles->items[i]);
    free(handles->items);
    *handles = (struct handles){ 0 };
}

/* All of the system's processes, each followed by its threads. The caller frees them. */
static SYSTEM_PROCESS_INFORMATION *list_processes(void)
{
    for (ULONG size = 512 << 10;; size *= 2) {
        SYSTEM_PROCESS_INFORMATION *all = xcalloc(size, 1);
        if (NtQuerySystemInformation(SystemProcessInformation, all, size, NULL) != TOO_SMALL)
            return all;
        free(all);
    }
}

/* NULL if it has ended. */
static const SYSTEM_PROCESS_INFORMATION *find_listed(const SYSTEM_PROCESS_INFORMATION *entry,
                                                     HANDLE process)
{
    uintptr_t pid = GetProcessId(process);
    while ((uintptr_t)entry->UniqueProcessId != pid && entry->NextEntryOffset)
        entry = (const void *)((const char *)entry + entry->NextEntryOffset);
    return (uintptr_t)entry->UniqueProcessId == pid ? entry : NULL;
}

static double time_of_daemon(void)
{
    FILETIME unused, kernel = { 0 }, user = { 0 };
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
    return seconds_of_filetime(kernel) + seconds_of_filetime(user);
}

/* Under Wine a job counts nothing, and GetProcessTimes gives the caller's own for any process. */
static double time_of_members(const struct tree *tree)
{
    struct handles members = open_members(tree, 0);
    SYSTEM_PROCESS_INFORMATION *all = list_processes();
    double seconds = 0;
    for (size_t i = 0; i < members.count; i++) {
        const SYSTEM_PROCESS_INFORMATION *entry = find_listed(all, members.items[i]);
        if (entry)
            seconds += (double)(entry->UserTime.QuadPart + entry->KernelTime.QuadPart) / 1e7;
    }
    free(all);
    close_all(&members);
    return seconds;
}

/* The job also counts the processes that have ended. */
static double time_of_tree(struct tree *tree)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION total = { 0 };
    QueryInformationJobObject(tree->job, JobObjectBasicAccountingInformation, &total, sizeof total,
                              NULL);
    double seconds = (double)(total.TotalUserTime.QuadPart + total.TotalKernelTime.QuadPart) / 1e7;
    seconds = fmax(tree->cpu_time, seconds > 0 ? seconds : time_of_members(tree));
    tree->cpu_time = seconds;
    return seconds;
}

/* For the daemon's own id, this is the time of the daemon and of all its apps. */
double tree_cpu_time(int pid)
{
    bool all = (DWORD)pid == GetCurrentProcessId();
    AcquireSRWLockShared(&lock);
    double seconds = all ? closed_cpu_time + time_of_daemon() : 0;
    LIST_EACH (tree, &trees, struct tree, link)
        seconds += all || tree->pid == pid ? time_of_tree(tree) : 0;
    ReleaseSRWLockShared(&lock);
    return seconds;
}

double tree_root_peak(int pid)
{
    PROCESS_MEMORY_COUNTERS counters = { 0 };
    GetProcessMemoryInfo(tree_root(pid), &counters, sizeof counters);
    return (double)counters.PeakWorkingSetSize;
}

struct footprint tree_footprint(int pid)
{
    struct handles members = open_tree(pid, 0);
    struct footprint footprint = { 0 };
    for (size_t i = 0; i < members.count; i++) {
        PROCESS_MEMORY_COUNTERS counters = { 0 };
        GetProcessMemoryInfo(members.items[i], &counters, sizeof counters);
        footprint.memory += (double)counters.WorkingSetSize;
        footprint.virtual_memory += (double)counters.PagefileUsage;
    }
    close_all(&members);
    return footprint;
}

static bool has_ready_thread(const SYSTEM_PROCESS_INFORMATION *process)
{
    enum { READY = 1, STANDBY = 3, DEFERRED_READY = 7 };
    _Static_assert(sizeof *process == 256, "its threads follow at this offset");
    const SYSTEM_THREAD_INFORMATION *threads = (const void *)(process + 1);
    for (ULONG i = 0; i < process->NumberOfThreads; i++)
        if ((threads[i].ThreadState >= READY && threads[i].ThreadState <= STANDBY) ||
            threads[i].ThreadState == DEFERRED_READY)
            return true;
    return false;
}

/* At idle priority an app gets almost no time on a busy host. It has not hung if a thread is
 * ready to run. */
static bool wants_cpu(const struct handles *members)
{
    SYSTEM_PROCESS_INFORMATION *all = list_processes();
    bool wants = false;
    for (size_t i = 0; i < members->count; i++) {
        const SYSTEM_PROCESS_INFORMATION *entry = find_listed(all, members->items[i]);
        wants |= entry && has_ready_thread(entry);
    }
    free(all);
    return wants;
}

struct vitals tree_vitals(int pid)
{
    struct handles members = open_tree(pid, 0);
    struct vitals vitals = { .cpu_time = tree_cpu_time(pid),
                             .busy = wants_cpu(&members),
                             .loose_threads = INT_MAX,
                             .root_is_loose = true,
                             .processes = (int)members.count };
    for (size_t i = 0; i < members.count; i++) {
        IO_COUNTERS io = { 0 };
        GetProcessIoCounters(members.items[i], &io);
        vitals.io += (double)io.WriteTransferCount + (double)io.ReadTransferCount;
    }
    close_all(&members);
    return vitals;
}

/* The root is not suspended, since it must read its messages. Nor is its console, which it may
 * need for that. */
static bool is_spared(HANDLE process, int root)
{
    wchar_t path[MAX_PATH];
    DWORD size = COUNT(path);
    const wchar_t *name =
        QueryFullProcessImageNameW(process, 0, path, &size) ? wcsrchr(path, '\\') : NULL;
    return GetProcessId(process) == (DWORD)root || (name && !_wcsicmp(name, L"\\conhost.exe"));
}

/* Suspensions are counted, so this does not disturb a wrapper that suspends its children too. */
static void hold_members(struct tree *tree)
{
    struct handles members = open_members(tree, PROCESS_SUSPEND_RESUME);
    for (size_t i = 0; i < members.count; i++)
        if (!is_spared(members.items[i], tree->pid) && NtSuspendProcess(members.items[i]) >= 0)
            *ARRAY_ADD(tree->held.items, tree->held.count) = members.items[i];
        else
            CloseHandle(members.items[i]);
    free(members.items);
}

/* On Windows the BOINC API suspends the root's threads itself, so HOLD_ALL has nothing to
 * add. */
bool tree_hold(int pid, enum hold hold)
{
    AcquireSRWLockShared(&lock);
    struct tree *tree = find(pid);
    if (tree && hold == HOLD_DESCENDANTS) {
        hold_members(tree);
    } else if (tree && hold == HOLD_NONE) {
        for (size_t i = 0; i < tree->held.count; i++)
            NtResumeProcess(tree->held.items[i]);
        close_all(&tree->held);
    }
    bool has_descendants = tree && tree->held.count;
    ReleaseSRWLockShared(&lock);
    return has_descendants;
}

void tree_kill(int pid)
{
    AcquireSRWLockShared(&lock);
    const struct tree *tree = find(pid);
    if (tree)
        TerminateJobObject(tree->job, STATUS_CONTROL_C_EXIT);
    ReleaseSRWLockShared(&lock);
}

/* Windows has no gentler way to end a process that has no window. */
void tree_terminate(int pid)
{
    tree_kill(pid);
}

void tree_drain(int pid)
{
    struct handles members = open_tree(pid, SYNCHRONIZE);
    tree_kill(pid);
    for (size_t i = 0; i < members.count; i++)
        if (WaitForSingleObject(members.items[i], DRAIN_MS) == WAIT_TIMEOUT)
            break;
    close_all(&members);
}

void tree_close(int pid)
{
    AcquireSRWLockExclusive(&lock);
    struct tree *tree = find(pid);
    closed_cpu_time += time_of_tree(tree);
    list_remove(&trees, &tree->link);
    ReleaseSRWLockExclusive(&lock);
    close_all(&tree->held);
    CloseHandle(tree->job);
    CloseHandle(tree->root);
    free(tree);
}

/* No process leaves its job by losing its parent, or outlasts it. So there are neither strays nor
 * survivors. */

void strays_adopt(void)
{
}

void strays_kill(const char *slot)
{
    (void)slot;
}

void strays_reap(void)
{
}

struct strings survivors_find(void)
{
    return (struct strings){ 0 };
}

void survivors_kill(const struct strings *survivors, const char *slot)
{
    (void)survivors, (void)slot;
}
