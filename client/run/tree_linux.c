#include "client/run/tree.h"

#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs.h"

enum { TREE_MOST = 4096, PROC_FILE_MOST = 1 << 20 };

struct pids {
    int items[TREE_MOST];
    size_t count;
};

/* The content of a file under /proc, which is empty if the process has gone. */
static PRINTF(1, 2) char *read_proc(const char *format, ...)
{
    struct error ignored;
    struct buf path = { 0 }, text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&path, format, args);
    va_end(args);
    fs_read(path.data, PROC_FILE_MOST, &text, &ignored);
    buf_free(&path);
    return buf_take(&text);
}

static struct strings list_proc(int pid, const char *name)
{
    struct error ignored;
    struct strings names = { 0 };
    char *directory = text_format("/proc/%d/%s", pid, name);
    fs_list(directory, &names, &ignored);
    free(directory);
    return names;
}

static void add_children(struct pids *pids, int pid, long thread)
{
    char *children = read_proc("/proc/%d/task/%ld/children", pid, thread), *at = children;
    for (long child; pids->count < TREE_MOST && (child = strtol(at, &at, 10)) > 0;)
        pids->items[pids->count++] = (int)child;
    free(children);
}

/* Parents come first. */
static void list_tree(int root, struct pids *pids)
{
    pids->items[0] = root;
    pids->count = 1;
    for (size_t i = 0; i < pids->count; i++) {
        struct strings threads = list_proc(pids->items[i], "task");
        for (size_t t = 0; t < threads.count; t++)
            add_children(pids, pids->items[i], strtol(threads.items[t], NULL, 10));
        strings_free(&threads);
    }
}

static void signal_tree(int pid, int number)
{
    struct pids pids;
    list_tree(pid, &pids);
    kill(-pid, number);
    for (size_t i = 0; i < pids.count; i++)
        if (getpgid(pids.items[i]) != pid)
            kill(pids.items[i], number);
}

void tree_terminate(int pid)
{
    signal_tree(pid, SIGTERM);
}

void tree_kill(int pid)
{
    signal_tree(pid, SIGKILL);
}

static double memory_of(const struct pids *pids)
{
    double pages = 0;
    for (size_t i = 0; i < pids->count; i++) {
        char *figures = read_proc("/proc/%d/statm", pids->items[i]);
        pages += strtod(figures + strcspn(figures, " "), NULL);
        free(figures);
    }
    return pages * (double)sysconf(_SC_PAGESIZE);
}

double tree_memory(int pid)
{
    struct pids pids;
    list_tree(pid, &pids);
    return memory_of(&pids);
}

/* A field of a stat file, numbered as in proc(5). The name in field 2 may hold anything. */
static const char *stat_field(const char *text, int field)
{
    const char *at = strrchr(text, ')');
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

/* The sum of the numbers on the "name: number" lines whose name begins with `prefix`. */
static double sum_lines(const char *text, const char *prefix)
{
    double sum = 0;
    for (const char *at = text; (at = strstr(at, prefix)); at++)
        if ((at == text || at[-1] == '\n') && strchr(at, ':'))
            sum += strtod(strchr(at, ':') + 1, NULL);
    return sum;
}

static void add_threads(struct vitals *vitals, int pid)
{
    struct strings threads = list_proc(pid, "task");
    for (size_t i = 0; i < threads.count && !vitals->busy; i++) {
        char *text = read_proc("/proc/%d/task/%s/stat", pid, threads.items[i]);
        char state = *stat_field(text, 3);
        vitals->busy = state == 'R' || state == 'D';
        free(text);
    }
    strings_free(&threads);
}

/* The kernel's Documentation/gpu/drm-usage-stats.rst. NVIDIA's own driver has none. */
static void add_gpu_time(struct vitals *vitals, int pid)
{
    struct strings descriptors = list_proc(pid, "fdinfo");
    for (size_t i = 0; i < descriptors.count; i++) {
        char *text = read_proc("/proc/%d/fdinfo/%s", pid, descriptors.items[i]);
        vitals->gpu_time += sum_lines(text, "drm-engine-") / 1e9;
        free(text);
    }
    strings_free(&descriptors);
}

struct vitals tree_vitals(int pid)
{
    enum { USER_TIME = 14, CHILDREN_SYSTEM_TIME = 17 };
    struct pids pids;
    list_tree(pid, &pids);
    struct vitals vitals = { .memory = memory_of(&pids) };
    for (size_t i = 0; i < pids.count; i++) {
        char *stat = read_proc("/proc/%d/stat", pids.items[i]);
        char *io = read_proc("/proc/%d/io", pids.items[i]);
        for (int field = USER_TIME; field <= CHILDREN_SYSTEM_TIME; field++)
            vitals.cpu_time += strtod(stat_field(stat, field), NULL) / (double)sysconf(_SC_CLK_TCK);
        vitals.io += sum_lines(io, "wchar") + sum_lines(io, "read_bytes");
        free(io);
        free(stat);
        add_threads(&vitals, pids.items[i]);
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

/* Orphans are given to the main thread. Apps are children of the workers that started them, and the
 * main thread's own helpers are in this process's group. */
void strays_kill(const char *directory)
{
    struct pids pids = { .count = 0 };
    add_children(&pids, getpid(), getpid());
    for (size_t i = 0; i < pids.count; i++) {
        int pid = pids.items[i];
        if (getpgid(pid) != getpgrp() && waitpid(pid, NULL, WNOHANG) == 0 &&
            (!directory || works_in(pid, directory)))
            tree_kill(pid);
    }
}
