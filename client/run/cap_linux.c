/* Caps by cgroup v2, after the kernel's admin-guide/cgroup-v2 and systemd's CGROUP_DELEGATION.
 *
 *     the delegated group ─┬─ main      the daemon, and each app until it is first capped
 *                          └─ slot_N    cpu.max
 *
 * A move between groups waits for a grace period of the kernel's, so nothing is made or moved
 * before the first cap.
 *
 * GLEANER_TASK_GROUP names another group to use, which only the apps join. */
#include "client/run/cap.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/os/os.h"

#define MAIN "main"
#define SLOT "slot_"
#define MOVER_SOCKET "/run/gleaner-mover.socket"
enum { PERIOD_US = 100000, ENABLE_TRIES = 3, MOVER_TIMEOUT = 30 };

struct cap_groups {
    char *path; /* of the group that holds the others */
    bool has_subgroups;
    int mover; /* the connection to it, or -1 */
};

/* Write access is not enough: root has it to every group, and a user to all that their own
 * systemd manages. A group is delegated if systemd has marked it so, or if this user owns it but
 * not its parent. */
static bool is_delegated(const char *path)
{
    char mark = '0', *parent = text_format("%s/..", path);
    struct stat own, above;
    bool given = stat(path, &own) == 0 && stat(parent, &above) == 0 && own.st_uid == geteuid() &&
                 above.st_uid != own.st_uid;
    free(parent);
    given |= getxattr(path, "user.delegate", &mark, 1) == 1 && mark == '1';
    return given && access(path, W_OK) == 0;
}

static bool has_cpu_controller(const char *group)
{
    char *names = proc_read("%s/cgroup.controllers", group), *rest = names;
    bool found = false;
    for (const char *name; (name = strsep(&rest, " \n"));)
        found |= text_equal(name, "cpu");
    free(names);
    return found;
}

struct cap_groups *cap_groups_find(bool *apart)
{
    char *lines = sysfs_read("/proc/self/cgroup");
    const char *named = getenv("GLEANER_TASK_GROUP");
    *apart = !text_is_empty(named);
    struct cap_groups found = { .mover = -1 }, *groups = NULL;
    /* The line for cgroup v2 comes last. If it is also the first, no controller is on v1. */
    if (*apart || text_starts(lines, "0::/"))
        found.path = sysfs_path("/sys/fs/cgroup%s", *apart ? named : lines + strlen("0::"));
    if (*apart || (found.path && is_delegated(found.path) && has_cpu_controller(found.path)))
        *(groups = NEW(struct cap_groups)) = found;
    else
        free(found.path);
    free(lines);
    return groups;
}

/* Writes a line to one of a group's files. It leaves errno set if it fails. */
static PRINTF(3, 4) bool write_control(const char *group, const char *file, const char *format, ...)
{
    struct buf line = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    buf_puts(&line, "\n");
    char *path = text_format("%s/%s", group, file);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int failure = fd < 0 || write(fd, line.data, line.size) < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    free(path);
    buf_free(&line);
    errno = failure;
    return !failure;
}

struct move {
    const char *to;
    int failure;               /* errno */
    struct cap_groups *groups; /* for admit_process */
};

static void move_process(void *context, int pid)
{
    struct move *move = context;
    if (!write_control(move->to, "cgroup.procs", "%d", pid) && errno != ESRCH)
        move->failure = errno;
}

static void move_all(const char *from, const char *to)
{
    char *pids = proc_read("%s/cgroup.procs", from), *at = pids;
    for (long pid; (pid = strtol(at, &at, 10)) > 0;)
        move_process(&(struct move){ .to = to }, (int)pid);
    free(pids);
}

static bool make_group(const char *path)
{
    return mkdir(path, 0755) == 0 || errno == EEXIST;
}

/* A move between two slices of the system takes root, so packaging/systemd/move-task.sh makes it.
 * It answers each process id with a line that is 0 for success. Returns an errno. */
static int ask_mover(struct cap_groups *groups, int pid)
{
    static const struct sockaddr_un address = { AF_UNIX, MOVER_SOCKET };
    char answer[2] = "";
    bool connected =
        groups->mover >= 0 ||
        ((groups->mover = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) >= 0 &&
         setsockopt(groups->mover, SOL_SOCKET, SO_RCVTIMEO,
                    &(struct timeval){ .tv_sec = MOVER_TIMEOUT }, sizeof(struct timeval)) == 0 &&
         connect(groups->mover, (const struct sockaddr *)&address, sizeof address) == 0);
    errno = connected ? EPIPE : errno;
    if (connected && dprintf(groups->mover, "%d\n", pid) > 0 &&
        recv(groups->mover, answer, sizeof answer, MSG_WAITALL) == sizeof answer)
        return answer[0] == '0' ? 0 : EACCES;
    int failure = errno;
    close(groups->mover);
    groups->mover = -1;
    return failure;
}

static void admit_process(void *context, int pid)
{
    struct move *admission = context;
    struct move move = { .to = admission->to };
    move_process(&move, pid);
    if (move.failure == EACCES)
        move.failure = ask_mover(admission->groups, pid);
    if (move.failure == EPIPE) /* the mover was restarted */
        move.failure = ask_mover(admission->groups, pid);
    if (move.failure)
        admission->failure = move.failure;
}

bool cap_groups_admit(struct cap_groups *groups, int pid, struct error *error)
{
    char *leaf = text_format("%s/" MAIN, groups->path);
    struct move admission = { leaf, make_group(leaf) ? 0 : errno, groups };
    if (!admission.failure)
        tree_visit(pid, admit_process, &admission);
    errno = admission.failure;
    bool ok = !errno || error_system(error, ERR_WRITE, leaf);
    free(leaf);
    return ok;
}

/* A group can enable controllers for its subgroups only while it has no process of its own. So
 * all are moved to "main" first, and again if one has started meanwhile. */
static bool enable_subgroups(struct cap_groups *groups, struct error *error)
{
    char *leaf = text_format("%s/" MAIN, groups->path);
    for (int tries = 0; !groups->has_subgroups && tries < ENABLE_TRIES && make_group(leaf);
         tries++) {
        move_all(groups->path, leaf);
        groups->has_subgroups = write_control(groups->path, "cgroup.subtree_control", "+cpu");
    }
    bool ok = groups->has_subgroups || error_system(error, ERR_WRITE, groups->path);
    free(leaf);
    return ok;
}

/* Between groups, weights count and process priorities do not, so a new group is made idle.
 * cpu.idle came in Linux 5.15. */
static bool set_quota(const char *group, double cpus)
{
    if (mkdir(group, 0755) == 0 && !write_control(group, "cpu.idle", "1"))
        write_control(group, "cpu.weight", "1");
    return isinf(cpus)
               ? write_control(group, "cpu.max", "max %d", PERIOD_US)
               : write_control(group, "cpu.max", "%ld %d", lround(cpus * PERIOD_US), PERIOD_US);
}

static bool group_has_process(const char *group, int pid)
{
    char *pids = proc_read("%s/cgroup.procs", group), *at = pids;
    long listed = 0;
    while ((listed = strtol(at, &at, 10)) > 0 && listed != pid)
        continue;
    free(pids);
    return listed == pid;
}

bool cap_groups_set(struct cap_groups *groups, int slot, int pid, double cpus, struct error *error)
{
    if (!groups->has_subgroups && !enable_subgroups(groups, error))
        return false;
    char *group = text_format("%s/" SLOT "%d", groups->path, slot);
    struct move move = { group, set_quota(group, cpus) ? 0 : errno, groups };
    if (!move.failure && !group_has_process(group, pid))
        tree_visit(pid, move_process, &move);
    errno = move.failure;
    bool ok = !move.failure || error_system(error, ERR_WRITE, group);
    free(group);
    return ok;
}

void cap_groups_close(struct cap_groups *groups)
{
    struct strings names = groups->has_subgroups ? proc_list(groups->path) : (struct strings){ 0 };
    if (groups->has_subgroups)
        write_control(groups->path, "cgroup.subtree_control", "-cpu");
    for (size_t i = 0; i < names.count; i++) {
        char *group = text_format("%s/%s", groups->path, names.items[i]);
        if (text_equal(names.items[i], MAIN) || text_starts(names.items[i], SLOT)) {
            move_all(group, groups->path);
            rmdir(group);
        }
        free(group);
    }
    strings_free(&names);
    close(groups->mover);
    free(groups->path);
    free(groups);
}
