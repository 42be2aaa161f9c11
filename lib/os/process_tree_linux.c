/* Finds, measures and signals process trees through /proc. */
#include "lib/os/process_tree.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/sysfs.h"

enum { TREE_MOST = 4096 };

struct pids {
    int items[TREE_MOST];
    size_t count;
};

static struct strings list_proc(int pid, const char *name)
{
    char directory[64];
    snprintf(directory, sizeof directory, "/proc/%d/%s", pid, name);
    return proc_list(directory);
}

static void add_children(struct pids *pids, int pid, long thread)
{
    char *children = proc_read("/proc/%d/task/%ld/children", pid, thread), *at = children;
    for (long child; pids->count < TREE_MOST && (child = strtol(at, &at, 10)) > 0;)
        pids->items[pids->count++] = (int)child;
    free(children);
}

char *tree_mark(const char *slot)
{
    char directory[PATH_MAX];
    return text_format(TREE_MARK "%s/%s", text_or_empty(getcwd(directory, sizeof directory)), slot);
}

/* The TREE_MARK entry of a process's environment, or NULL if it has none. */
static char *mark_of(int pid)
{
    char *path = text_format("/proc/%d/environ", pid), *mark = NULL;
    struct strings entries = proc_words(path);
    for (size_t i = 0; !mark && i < entries.count; i++)
        if (text_starts(entries.items[i], TREE_MARK))
            mark = xstrdup(entries.items[i]);
    strings_free(&entries);
    free(path);
    return mark;
}

static bool has_mark(int pid, const char *mark)
{
    char *own = mark ? mark_of(pid) : NULL;
    bool same = own && text_equal(own, mark);
    free(own);
    return same;
}

/* The kernel gives orphans to the main thread, whereas apps are children of the worker threads
 * that started them. So the main thread's children are the strays, except for the daemon's helper
 * processes, which are in its own process group. */
static void list_strays(struct pids *pids)
{
    size_t kept = pids->count = 0;
    add_children(pids, getpid(), getpid());
    for (size_t i = 0; i < pids->count; i++)
        if (getpgid(pids->items[i]) != getpgrp())
            pids->items[kept++] = pids->items[i];
    pids->count = kept;
}

static struct {
    pthread_mutex_t lock;
    struct attachment {
        int root, keeper;
        bool is_child;
    } * items;
    size_t count;
} attached = { .lock = PTHREAD_MUTEX_INITIALIZER };

void tree_attach(int pid, int keeper, bool is_child)
{
    pthread_mutex_lock(&attached.lock);
    *ARRAY_ADD(attached.items, attached.count) = (struct attachment){ pid, keeper, is_child };
    pthread_mutex_unlock(&attached.lock);
}

void tree_detach(int keeper)
{
    pthread_mutex_lock(&attached.lock);
    for (size_t i = attached.count; i-- > 0;)
        if (attached.items[i].keeper == keeper)
            attached.items[i] = attached.items[--attached.count];
    pthread_mutex_unlock(&attached.lock);
}

static void add_keepers(int root, struct pids *pids)
{
    pthread_mutex_lock(&attached.lock);
    for (size_t i = 0; i < attached.count && pids->count < TREE_MOST; i++)
        if (attached.items[i].root == root || (!attached.items[i].is_child && root == getpid()))
            pids->items[pids->count++] = attached.items[i].keeper;
    pthread_mutex_unlock(&attached.lock);
}

static bool is_keeper(int pid)
{
    bool found = false;
    pthread_mutex_lock(&attached.lock);
    for (size_t i = 0; i < attached.count; i++)
        found |= attached.items[i].keeper == pid;
    pthread_mutex_unlock(&attached.lock);
    return found;
}

/* The root, those of its descendants that have lost their parents, and its keeper. */
static void list_roots(int root, struct pids *pids)
{
    struct pids strays;
    list_strays(&strays);
    char *mark = strays.count ? mark_of(root) : NULL;
    pids->items[0] = root;
    pids->count = 1;
    for (size_t i = 0; i < strays.count && pids->count < TREE_MOST; i++) {
        int pid = strays.items[i];
        if (pid != root && (getpgid(pid) == root || has_mark(pid, mark)))
            pids->items[pids->count++] = pid;
    }
    add_keepers(root, pids);
    free(mark);
}

/* Lists the tree, with parents before their children. */
static void walk_tree(int root, struct pids *pids, void (*visit)(void *, int), void *context)
{
    list_roots(root, pids);
    for (size_t i = 0; i < pids->count; i++) {
        if (visit)
            visit(context, pids->items[i]);
        struct strings threads = list_proc(pids->items[i], "task");
        for (size_t t = 0; t < threads.count; t++)
            add_children(pids, pids->items[i], strtol(threads.items[t], NULL, 10));
        strings_free(&threads);
    }
}

void tree_visit(int pid, void (*visit)(void *, int), void *context)
{
    struct pids pids;
    walk_tree(pid, &pids, visit, context);
}

static void signal_tree(int pid, int number)
{
    struct pids pids;
    walk_tree(pid, &pids, NULL, NULL);
    kill(-pid, number);
    for (size_t i = 0; i < pids.count; i++)
        if (getpgid(pids.items[i]) != pid && !is_keeper(pids.items[i]))
            kill(pids.items[i], number);
}

/* A parent is stopped before its children are looked for, so it starts no more. */
static void hold_process(void *context, int pid)
{
    const int *spared = context;
    if (pid != *spared && !is_keeper(pid))
        kill(pid, SIGSTOP);
}

bool tree_hold(int pid, enum hold hold)
{
    struct pids pids;
    int spared = hold == HOLD_ALL ? 0 : pid;
    walk_tree(pid, &pids, hold == HOLD_NONE ? NULL : hold_process, &spared);
    for (size_t i = pids.count; hold == HOLD_NONE && i-- > 0;)
        kill(pids.items[i], SIGCONT);
    return pids.count > 1;
}

void tree_terminate(int pid)
{
    signal_tree(pid, SIGTERM);
}

void tree_kill(int pid)
{
    signal_tree(pid, SIGKILL);
}

/* The seconds that a process has spent waiting for a CPU. */
static double cpu_wait_of(int pid)
{
    char *numbers = proc_read("/proc/%d/schedstat", pid);
    double number = strtod(numbers + strcspn(numbers, " "), NULL) / 1e9;
    free(numbers);
    return number;
}

struct footprint tree_footprint(int pid)
{
    struct pids pids;
    struct footprint footprint = { 0 };
    walk_tree(pid, &pids, NULL, NULL);
    for (size_t i = 0; i < pids.count; i++) {
        char *pages = proc_read("/proc/%d/statm", pids.items[i]), *resident = NULL;
        footprint.virtual_memory += strtod(pages, &resident) * (double)sysconf(_SC_PAGESIZE);
        footprint.memory += strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
        free(pages);
        footprint.cpu_wait = fmax(footprint.cpu_wait, cpu_wait_of(pids.items[i]));
    }
    return footprint;
}

/* A field of a stat file, numbered as in proc(5). The name in field 2 may hold anything. */
static const char *stat_field(const char *text, int field)
{
    const char *at = strrchr(text, ')');
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

/* Whether a thread is in a wait that only the tree itself could end: for a private futex with no
 * time-out, for a thread or a child to exit, or for a signal. proc(5) has the format. */
static bool waits_within(int pid, const char *thread, const struct strings *threads)
{
    char *text = proc_read("/proc/%d/task/%s/syscall", pid, thread), *at = text, awaited[24];
    long call = strtol(at, &at, 10);
    unsigned long long arguments[4] = { 0 };
    for (size_t i = 0; i < COUNT(arguments); i++)
        arguments[i] = strtoull(at, &at, 16);
    free(text);
    snprintf(awaited, sizeof awaited, "%u", (unsigned)arguments[2]);
    int operation = (int)arguments[1];
#ifdef SYS_pause
    if (call == SYS_pause)
        return true;
#endif
    if (call == SYS_futex)
        return !arguments[3] &&
               (operation & FUTEX_PRIVATE_FLAG || strings_contain(threads, awaited));
    return call == SYS_wait4 || call == SYS_waitid || call == SYS_rt_sigsuspend;
}

/* NVIDIA's driver keeps threads named "cuda..." in poll(). They wake no other thread unless the
 * card is working, so they do not count as loose. */
static void add_threads(struct vitals *vitals, int pid, bool is_root)
{
    struct strings threads = list_proc(pid, "task");
    for (size_t i = 0; i < threads.count && !vitals->busy; i++) {
        char *text = proc_read("/proc/%d/task/%s/stat", pid, threads.items[i]);
        char state = *stat_field(text, 3);
        bool is_first = strtol(threads.items[i], NULL, 10) == pid;
        bool loose = state != 'Z' && (is_first || !strstr(text, " (cuda")) &&
                     !waits_within(pid, threads.items[i], &threads);
        vitals->busy = state == 'R' || state == 'D';
        vitals->stopped |= state == 'T' || state == 't';
        vitals->loose_threads += loose;
        vitals->loose_in_root += loose && is_root;
        vitals->root_is_loose |= loose && is_root && is_first;
        free(text);
    }
    strings_free(&threads);
}

/* See the kernel's Documentation/gpu/drm-usage-stats.rst. NVIDIA's own driver does not report
 * this. */
static void add_gpu_time(struct vitals *vitals, int pid)
{
    struct strings descriptors = list_proc(pid, "fdinfo");
    for (size_t i = 0; i < descriptors.count; i++) {
        char *text = proc_read("/proc/%d/fdinfo/%s", pid, descriptors.items[i]);
        vitals->gpu_time += proc_sum(text, "drm-engine-") / 1e9;
        free(text);
    }
    strings_free(&descriptors);
}

static double cpu_time_of(const struct pids *pids)
{
    enum { USER_TIME = 14, CHILDREN_SYSTEM_TIME = 17 };
    double ticks = 0;
    for (size_t i = 0; i < pids->count; i++) {
        char *stat = proc_read("/proc/%d/stat", pids->items[i]);
        for (int field = USER_TIME; field <= CHILDREN_SYSTEM_TIME; field++)
            ticks += strtod(stat_field(stat, field), NULL);
        free(stat);
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

double tree_cpu_time(int pid)
{
    struct pids pids;
    walk_tree(pid, &pids, NULL, NULL);
    return cpu_time_of(&pids);
}

struct vitals tree_vitals(int pid)
{
    struct pids pids;
    walk_tree(pid, &pids, NULL, NULL);
    struct vitals vitals = { .cpu_time = cpu_time_of(&pids), .processes = (int)pids.count };
    for (size_t i = 0; i < pids.count; i++) {
        char *io = proc_read("/proc/%d/io", pids.items[i]);
        vitals.io += proc_sum(io, "wchar") + proc_sum(io, "read_bytes");
        free(io);
        add_threads(&vitals, pids.items[i], i == 0);
        add_gpu_time(&vitals, pids.items[i]);
    }
    return vitals;
}

void strays_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

static bool works_in(int pid, const char *directory)
{
    char link[64], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/cwd", pid);
    ssize_t size = readlink(link, target, sizeof target - 1);
    size_t length = strlen(directory);
    return size >= (ssize_t)length && memcmp(target, directory, length) == 0 &&
           (size == (ssize_t)length || target[length] == '/');
}

void strays_kill(const char *slot)
{
    struct pids pids;
    list_strays(&pids);
    char *mark = slot && pids.count ? tree_mark(slot) : NULL;
    for (size_t i = 0; i < pids.count; i++) {
        int pid = pids.items[i];
        if (waitpid(pid, NULL, WNOHANG) == 0 &&
            (!mark || has_mark(pid, mark) || works_in(pid, mark + strlen(TREE_MARK))))
            tree_kill(pid);
    }
    free(mark);
}

void strays_reap(void)
{
    for (siginfo_t ended = { 0 };
         waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) == 0 && ended.si_pid &&
         getpgid(ended.si_pid) != getpgrp();
         ended.si_pid = 0)
        waitpid(ended.si_pid, NULL, WNOHANG);
}

struct strings survivors_find(void)
{
    struct strings names = proc_list("/proc"), found = { 0 };
    char *any_slot = tree_mark("slots/");
    for (size_t i = 0; i < names.count; i++) {
        int pid = 0;
        char *mark = text_to_int(names.items[i], &pid) ? mark_of(pid) : NULL;
        if (mark && text_starts(mark, any_slot))
            strings_add(&found, names.items[i]);
        free(mark);
    }
    strings_free(&names);
    free(any_slot);
    return found;
}

void survivors_kill(const struct strings *survivors, const char *slot)
{
    char *mark = survivors->count ? tree_mark(slot) : NULL;
    for (size_t i = 0; i < survivors->count; i++) {
        int pid = 0;
        if (text_to_int(survivors->items[i], &pid) && has_mark(pid, mark)) /* ids are reused */
            tree_kill(pid);
    }
    free(mark);
}
