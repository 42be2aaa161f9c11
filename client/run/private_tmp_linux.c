/* Mounts an app's private temporary directories. */
#include "client/run/sandbox.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

struct private_tmp private_tmp_plan(unsigned places, const char *source)
{
    struct private_tmp plan = { .places = places, .source = source };
    snprintf(plan.uid_map, sizeof plan.uid_map, "%u %u 1", geteuid(), geteuid());
    snprintf(plan.gid_map, sizeof plan.gid_map, "%u %u 1", getegid(), getegid());
    return plan;
}

static bool write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && write(fd, text, strlen(text)) > 0;
    close(fd);
    return ok;
}

/* Root needs no user namespace. Mounts that the host makes later, as of /cvmfs, still arrive. */
static bool enter_namespace(const struct private_tmp *plan)
{
    return (unshare(CLONE_NEWNS) == 0 || (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                                          write_file("/proc/self/setgroups", "deny") &&
                                          write_file("/proc/self/uid_map", plan->uid_map) &&
                                          write_file("/proc/self/gid_map", plan->gid_map))) &&
           mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

static bool bind(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0;
}

bool private_tmp_enter(const struct private_tmp *plan)
{
    return enter_namespace(plan) && (!plan->mps || bind(MPS_DIRECTORY, plan->mps)) &&
           (!(plan->places & PRIVATE_VAR_TMP) || bind(plan->source, "/var/tmp")) &&
           (!(plan->places & PRIVATE_TMP) || bind(plan->source, "/tmp")) &&
           (!(plan->places & PRIVATE_SHM) ||
            mount("tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, NULL) == 0);
}

bool private_terminals_enter(void)
{
    return mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=0666") == 0;
}

/* Some systems make the namespaces, and then refuse every mount in them. */
bool private_tmp_is_possible(void)
{
    struct private_tmp plan = private_tmp_plan(0, NULL);
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(enter_namespace(&plan) && mount("tmpfs", "/tmp", "tmpfs", 0, NULL) == 0 ? 0 : 1);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
