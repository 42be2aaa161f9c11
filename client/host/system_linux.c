/* Describes a Linux host, and sets up the daemon's process. */
#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "client/host/cpuinfo.h"
#include "client/host/gauges.h"
#include "client/host/host.h"

/* Not uv_available_parallelism: since libuv 1.49 it rounds a cgroup's quota down, and some versions
 * scale it by the group's weight, which for the service is the lowest. */
static int cpus_in_affinity_mask(void)
{
    cpu_set_t masks[8]; /* the kernel takes up to 8192 CPUs */
    return sched_getaffinity(0, sizeof masks, masks) == 0 ? CPU_COUNT_S(sizeof masks, masks)
                                                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* On x86 the first CPU's entry is enough, and each costs a reading of its clock. Elsewhere the
 * machine's name comes after the last. */
void cpu_describe(struct host_info *info)
{
    char *cpuinfo = proc_read_start("/proc/cpuinfo");
    if (!strstr(cpuinfo, "vendor_id")) {
        free(cpuinfo);
        cpuinfo = proc_read("/proc/cpuinfo");
    }
    cpuinfo_read(cpuinfo, info);
    free(cpuinfo);
}

/* Plan classes read the version of glibc after "|libc ". With another C library there is none, so
 * that a project can hold back the apps that need glibc. */
static void add_libc_version(struct buf *text)
{
    char name[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, name, sizeof name);
    if (text_starts(name, "glibc "))
        buf_printf(text, "|libc %s", name + strlen("glibc "));
}

static void describe_os(struct host_info *info)
{
    char *release = proc_read("/etc/os-release");
    char *id = proc_value(release, "ID", '='), *pretty = proc_value(release, "PRETTY_NAME", '=');
    uv_utsname_t system = { 0 };
    uv_os_uname(&system);
    if (id && *id >= 'a' && *id <= 'z')
        *id = (char)(*id - 'a' + 'A'); /* as lsb_release, which BOINC asks, spells it */
    info->os_name = text_format("Linux%s%s", id ? " " : "", text_or_empty(id));
    struct buf version = { 0 };
    buf_printf(&version, "%s [%s", pretty ? pretty : system.release, system.release);
    add_libc_version(&version);
    buf_putc(&version, ']');
    info->os_version = buf_take(&version);
    free(pretty);
    free(id);
    free(release);
}

void system_describe_platform(struct host_info *info)
{
    struct sysinfo memory = { 0 };
    sysinfo(&memory);
    platforms_list(&info->platforms);
    cpu_describe(info);
    struct cgroup_limits limits = gauge_cgroup_limits();
    info->p_ncpus = (int)fmin(cpus_in_affinity_mask(), ceil(limits.cpus));
    info->m_nbytes = fmin((double)memory.totalram * memory.mem_unit, limits.memory);
    info->m_swap = (double)memory.totalswap * memory.mem_unit;
    describe_os(info);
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
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1); /* memory is mostly allocated and freed by different threads */
#endif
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
