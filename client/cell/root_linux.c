/* Builds what a cell sees: a root in memory, with the system's directories read-only and the task's
 * own at their real paths. See mount_setattr(2) and pivot_root(2); this needs Linux 5.12. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/cell/private.h"

/* From the kernel's uapi/linux/mount.h, which clashes with the C library's header. */
enum { CLONE_TREE = 1, WHOLE_TREE = 0x8000, FROM_DESCRIPTOR = 4, THROUGH_LINKS = 0x10 };
enum { READ_ONLY = 1, NO_SETUID = 2, NO_DEVICES = 4 };
enum { CALL_OPEN_TREE = 428, CALL_MOVE_MOUNT = 429, CALL_MOUNT_SETATTR = 442 };

enum {
    AS_READABLE = READ_ONLY | NO_SETUID | NO_DEVICES,
    AS_WRITABLE = NO_SETUID | NO_DEVICES,
    AS_DEVICE = NO_SETUID,
    AS_STORE = 0, /* images hold setuid programs, which count only inside the cell */
};

#define SYSTEM "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix /gnu /cvmfs"
#define RESOLVERS "/run/resolvconf /run/NetworkManager /run/systemd/resolve"
#define DEVICES "/dev/null /dev/zero /dev/full /dev/*random /dev/tty /dev/fuse /dev/net/tun"
#define BUILDING_SITE "/tmp"

/* A copy of a part of the host's files, or else a symbolic link, that is not in its place yet. */
struct graft {
    char *path;
    int fd;
    char *link;
};

struct cell_root {
    struct graft *grafts;
    size_t count;
    size_t system_count; /* the first so many may hold secrets */
};

/* `lookup` is 0 or AT_SYMLINK_NOFOLLOW. */
static bool take_from(struct cell_root *root, const char *source, int lookup, const char *path,
                      uint64_t attributes, struct error *error)
{
    struct {
        uint64_t set, clear, propagation, user_namespace;
    } change = { .set = attributes };
    int fd = (int)syscall(CALL_OPEN_TREE, AT_FDCWD, source,
                          CLONE_TREE | WHOLE_TREE | O_CLOEXEC | lookup);
    if (fd < 0 || syscall(CALL_MOUNT_SETATTR, fd, "", AT_EMPTY_PATH | WHOLE_TREE, &change,
                          sizeof change) != 0)
        return error_system(error, ERR_OPEN, source);
    *ARRAY_ADD(root->grafts, root->count) = (struct graft){ .path = xstrdup(path), .fd = fd };
    return true;
}

/* What is missing is left out. With `keeps_links`, a link such as /bin stays a link. */
static bool take_all(struct cell_root *root, const struct strings *paths, uint64_t attributes,
                     bool keeps_links, struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        char target[PATH_MAX] = "";
        if (keeps_links && readlink(path, target, sizeof target - 1) > 0 &&
            text_starts(target + (*target == '/'), "usr/"))
            *ARRAY_ADD(root->grafts, root->count) =
                (struct graft){ .path = xstrdup(path), .link = xstrdup(target) };
        else if (fs_exists(path) && !take_from(root, path, 0, path, attributes, error))
            return false;
    }
    return true;
}

static bool take_standard(struct cell_root *root, const char *patterns, uint64_t attributes,
                          struct error *error)
{
    struct strings paths = proc_glob(patterns);
    bool ok = take_all(root, &paths, attributes, true, error);
    strings_free(&paths);
    return ok;
}

static bool take_own(struct cell_root *root, const struct cell_order *order, const char *prefix,
                     const char *name, uint64_t attributes, struct error *error)
{
    char *path = text_format("%s/%s%s", order->directory, prefix, name);
    bool ok = take_from(root, path, 0, path, attributes, error);
    free(path);
    return ok;
}

/* Podman unpacks images in /var/tmp, so that is on the disk. It lies in a store, where a cell that
 * is still dying could yet put a link. */
static bool take_temporaries(struct cell_root *root, const struct cell_order *order,
                             struct error *error)
{
    return take_from(root, order->temporary, AT_SYMLINK_NOFOLLOW, "/tmp", AS_STORE, error) &&
           take_from(root, order->temporary, AT_SYMLINK_NOFOLLOW, "/var/tmp", AS_STORE, error);
}

static bool take_stores(struct cell_root *root, const struct cell_order *order, struct error *error)
{
    return take_own(root, order, STORES "/", order->slot, AS_STORE, error) &&
           take_own(root, order, STORES "/", order->project, AS_STORE, error);
}

/* As a slave, the cell gets the mounts that the host makes later, as it does in /cvmfs. */
struct cell_root *root_gather(const struct cell_order *order, struct error *error)
{
    struct cell_root *root = NEW(struct cell_root);
    bool ok = (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 ||
               error_system(error, ERR_OPEN, "mount")) &&
              take_standard(root, SYSTEM " " RESOLVERS, AS_READABLE, error) &&
              take_standard(root, DEVICES, AS_DEVICE, error) &&
              take_temporaries(root, order, error);
    root->system_count = root->count;
    ok = ok && take_all(root, &order->readable, AS_READABLE, false, error) &&
         take_all(root, &order->writable, AS_WRITABLE, false, error) &&
         take_all(root, &order->devices, AS_DEVICE, false, error) &&
         take_own(root, order, "", order->slot, AS_WRITABLE, error) &&
         take_own(root, order, "", order->project, AS_WRITABLE, error) &&
         (order->kind != CELL_ENGINE || take_stores(root, order, error));
    if (!ok)
        free(root); /* the keeper exits */
    return ok ? root : NULL;
}

static bool make_mount_point(const char *path, bool is_directory)
{
    char *parents = xstrdup(path);
    for (char *slash = parents; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(parents, 0755);
        *slash = '/';
    }
    free(parents);
    return fs_exists(path) || (is_directory ? mkdir(path, 0755) : mknod(path, S_IFREG, 0)) == 0;
}

static bool mount_fresh(const char *type, const char *path, const char *options,
                        struct error *error)
{
    return (make_mount_point(path, true) && mount(type, path, type, MS_NOSUID, options) == 0) ||
           error_system(error, ERR_OPEN, path);
}

static bool put_in_place(const struct graft *graft)
{
    struct stat status;
    if (graft->link)
        return symlink(graft->link, graft->path) == 0;
    bool ok = fstat(graft->fd, &status) == 0 &&
              make_mount_point(graft->path, S_ISDIR(status.st_mode)) &&
              syscall(CALL_MOVE_MOUNT, graft->fd, "", AT_FDCWD, graft->path,
                      FROM_DESCRIPTOR | THROUGH_LINKS) == 0;
    return ok && close(graft->fd) == 0;
}

static bool put_all(const struct cell_root *root, size_t first, size_t end, struct error *error)
{
    for (size_t i = first; i < end; i++)
        if (!put_in_place(&root->grafts[i]))
            return error_system(error, ERR_OPEN, root->grafts[i].path);
    return true;
}

/* A mount on a file is lost when the host replaces that file. So a secret file is hidden with its
 * whole directory, unless that is one of the system's own. */
static bool hide(const char *secret, struct error *error)
{
    struct stat status;
    if (lstat(secret, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode))
        return mount_fresh("tmpfs", secret, "mode=755", error);
    char *parent = fs_parent(secret);
    bool is_systems = !strchr(parent + 1, '/');
    bool ok = is_systems ? mount("/dev/null", secret, NULL, MS_BIND, NULL) == 0 ||
                               error_system(error, ERR_OPEN, secret)
                         : mount_fresh("tmpfs", parent, "mode=755", error);
    free(parent);
    return ok;
}

/* The kernel gives a new /proc only to a namespace that still has the old one. */
static bool switch_root(struct error *error)
{
    return mount_fresh("tmpfs", BUILDING_SITE, "mode=755", error) &&
           mount_fresh("proc", BUILDING_SITE "/proc", NULL, error) &&
           ((chdir(BUILDING_SITE) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
             umount2(".", MNT_DETACH) == 0 && chdir("/") == 0) ||
            error_system(error, ERR_OPEN, "pivot_root"));
}

static bool furnish(struct error *error)
{
    static const char *const links[][2] = {
        { "pts/ptmx", "/dev/ptmx" },          { "/proc/self/fd", "/dev/fd" },
        { "/proc/self/fd/0", "/dev/stdin" },  { "/proc/self/fd/1", "/dev/stdout" },
        { "/proc/self/fd/2", "/dev/stderr" }, { "../run", "/var/run" },
    };
    bool ok = mount_fresh("tmpfs", "/dev/shm", "mode=1777", error) &&
              mount_fresh("devpts", "/dev/pts", "newinstance,ptmxmode=0666", error) &&
              make_mount_point("/run", true);
    for (size_t i = 0; ok && i < COUNT(links); i++)
        ok = symlink(links[i][0], links[i][1]) == 0 || error_system(error, ERR_OPEN, links[i][1]);
    return ok;
}

bool root_enter(const struct cell_root *root, const struct cell_order *order, struct error *error)
{
    bool ok = switch_root(error) && put_all(root, 0, root->system_count, error) && furnish(error);
    for (size_t i = 0; ok && i < order->secrets.count; i++)
        ok = hide(order->secrets.items[i], error);
    return ok && put_all(root, root->system_count, root->count, error) &&
           ((chdir(order->directory) == 0 && chdir(order->slot) == 0) ||
            error_system(error, ERR_OPEN, order->slot));
}
