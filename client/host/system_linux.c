/* Describes a Linux host, and sets up the daemon's process. */
#include <gnu/libc-version.h>
#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "client/host/gauges.h"
#include "client/host/host.h"

/* The value on the first line that reads `key`, the separator and a value; NULL if there is none.
 */
static char *value_of(const char *text, const char *key, char separator)
{
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        if (!text_starts(line, key))
            continue;
        const char *rest = line + strlen(key);
        rest += strspn(rest, " \t");
        if (*rest++ != separator)
            continue;
        rest += strspn(rest, " \t\"");
        char *value = xstrndup(rest, strcspn(rest, "\"\n"));
        text_trim(value);
        return value;
    }
    return NULL;
}

static char *cpu_model(const char *cpuinfo)
{
    static const char *const details[][2] = {
        { "cpu family", "Family" },    { "model", "Model" },           { "stepping", "Stepping" },
        { "CPU implementer", "Impl" }, { "CPU architecture", "Arch" }, { "CPU variant", "Variant" },
        { "CPU part", "Part" },        { "CPU revision", "Rev" },
    };
    struct buf model = { 0 };
    char *name = value_of(cpuinfo, "model name", ':');
    buf_puts(&model, text_or_empty(name));
    free(name);
    size_t bare = model.size;
    for (size_t i = 0; i < COUNT(details); i++) {
        char *value = value_of(cpuinfo, details[i][0], ':');
        if (value)
            buf_printf(&model, "%s%s %s", model.size == bare ? " [" : " ", details[i][1], value);
        free(value);
    }
    buf_puts(&model, model.size > bare ? "]" : "");
    return buf_take(&model);
}

/* Not uv_available_parallelism: since libuv 1.49 it rounds a cgroup's quota down, and some versions
 * scale it by the group's weight, which for the service is the lowest. */
static int cpus_in_affinity_mask(void)
{
    cpu_set_t masks[8]; /* the kernel takes up to 8192 CPUs */
    return sched_getaffinity(0, sizeof masks, masks) == 0 ? CPU_COUNT_S(sizeof masks, masks)
                                                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

static void describe_cpu(struct host_info *info)
{
    char *cpuinfo = proc_read_start("/proc/cpuinfo"); /* the first CPU's entry is enough */
    char *cache = value_of(cpuinfo, "cache size", ':');
    info->p_ncpus = cpus_in_affinity_mask();
    info->p_model = cpu_model(cpuinfo);
    info->p_vendor = value_of(cpuinfo, "vendor_id", ':');
    info->p_features = value_of(cpuinfo, "flags", ':');
    if (!info->p_features) {
        info->p_features = value_of(cpuinfo, "Features", ':');
        text_set(&info->p_vendor, "ARM");
    }
    info->m_cache = 1024 * strtod(text_or_empty(cache), NULL);
    free(cache);
    free(cpuinfo);
}

static void describe_os(struct host_info *info)
{
    char *release = proc_read("/etc/os-release");
    char *id = value_of(release, "ID", '='), *pretty = value_of(release, "PRETTY_NAME", '=');
    uv_utsname_t system = { 0 };
    uv_os_uname(&system);
    if (id && *id >= 'a' && *id <= 'z')
        *id = (char)(*id - 'a' + 'A'); /* as lsb_release, which BOINC asks, spells it */
    info->os_name = text_format("Linux%s%s", id ? " " : "", text_or_empty(id));
    info->os_version = text_format("%s [%s|libc %s]", pretty ? pretty : system.release,
                                   system.release, gnu_get_libc_version());
    free(pretty);
    free(id);
    free(release);
}

static void list_platforms(struct strings *platforms)
{
#if defined __x86_64__
    strings_add(platforms, "x86_64-pc-linux-gnu");
    if (fs_exists("/lib/ld-linux.so.2"))
        strings_add(platforms, "i686-pc-linux-gnu");
#elif defined __i386__
    strings_add(platforms, "i686-pc-linux-gnu");
#elif defined __aarch64__
    strings_add(platforms, "aarch64-unknown-linux-gnu");
#elif defined __arm__
    strings_add(platforms, "arm-unknown-linux-gnueabihf");
#elif defined __powerpc64__
    strings_add(platforms, "powerpc64le-unknown-linux-gnu");
#elif defined __riscv
    strings_add(platforms, "riscv64-unknown-linux-gnu");
#else
#error "BOINC's name for this platform is not known"
#endif
}

void system_describe_platform(struct host_info *info)
{
    struct sysinfo memory = { 0 };
    sysinfo(&memory);
    describe_cpu(info);
    struct cgroup_limits limits = gauge_cgroup_limits();
    info->p_ncpus = (int)fmin(info->p_ncpus, ceil(limits.cpus));
    info->m_nbytes = fmin((double)memory.totalram * memory.mem_unit, limits.memory);
    info->m_swap = (double)memory.totalswap * memory.mem_unit;
    describe_os(info);
    list_platforms(&info->platforms);
}

double system_thread_time(void)
{
    struct timespec time = { 0 };
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void system_prepare_process(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCONT);                 /* see children_parent_was_continued */
    pthread_sigmask(SIG_SETMASK, &blocked, NULL); /* a launcher may have left SIGTERM blocked */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, exit statuses would be lost */
    mallopt(M_ARENA_MAX, 1);  /* memory is mostly allocated and freed by different threads */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) { /* each running task takes two descriptors */
        files.rlim_cur = files.rlim_max < 1 << 16 ? files.rlim_max : 1 << 16;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

void system_lower_priority(void)
{
    struct strings threads = proc_list("/proc/self/task");
    for (size_t i = 0; i < threads.count; i++)
        setpriority(PRIO_PROCESS, (id_t)strtol(threads.items[i], NULL, 10), 19);
    strings_free(&threads);
}
