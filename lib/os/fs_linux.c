/* The part of fs.h that is particular to Linux. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/os/fs_system.h"

enum { REMOVAL_DEPTH = 16 };

/* A path's last name, and the directory that it is relative to. */
struct place {
    int directory; /* AT_FDCWD, an open descriptor, or -1 with errno set */
    const char *name;
};

static int enter(int parent, const char *name, size_t length, int flags, bool create)
{
    char *part = xstrndup(name, length);
    int fd = openat(parent, part, flags | O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT && create &&
        (mkdirat(parent, part, 0777) == 0 || errno == EEXIST))
        fd = openat(parent, part, flags | O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(part);
    return fd;
}

static void leave(struct place place)
{
    int failure = errno;
    if (place.directory >= 0)
        close(place.directory);
    errno = failure;
}

/* Walks to a path's directory, making what is missing if `create`. */
static struct place locate(const char *path, bool create)
{
    struct place place = { AT_FDCWD, path };
    int levels = 0;
    for (const char *at = path; *at; at++)
        levels += *at == '/';
    if (!create && (levels <= TRUSTED_LEVELS || *path == '/'))
        return place;
    for (int level = 0; level < levels && place.directory != -1; level++) {
        size_t length = strcspn(place.name, "/");
        int flags = level < TRUSTED_LEVELS || *path == '/' ? 0 : O_NOFOLLOW;
        int next = length ? enter(place.directory, place.name, length, flags, create)
                          : enter(place.directory, level ? "." : "/", 1, flags, false);
        leave(place);
        place = (struct place){ next, place.name + length + 1 };
    }
    return place;
}

static int open_safely(const char *path, int flags, mode_t mode, bool create)
{
    struct place place = locate(path, create);
    flags |= O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK; /* a FIFO would block */
    int fd = place.directory == -1 ? -1 : openat(place.directory, place.name, flags, mode);
    if (fd < 0 && errno == EEXIST && unlinkat(place.directory, place.name, 0) == 0)
        fd = openat(place.directory, place.name, flags, mode);
    leave(place);
    return fd;
}

bool fs_make_parents(const char *path, struct error *error)
{
    struct place place = locate(path, true);
    leave(place);
    return place.directory != -1 || error_system(error, ERR_WRITE, path);
}

FILE *fs_open(const char *path, enum fs_access access, struct error *error)
{
    static const struct {
        int flags;
        const char *mode;
    } kinds[] = { [FS_READ] = { O_RDONLY, "rb" },
                  [FS_CREATE] = { O_RDWR | O_CREAT | O_EXCL, "w+b" },
                  [FS_CREATE_PRIVATE] = { O_RDWR | O_CREAT | O_EXCL, "w+b" },
                  [FS_APPEND] = { O_WRONLY | O_CREAT | O_APPEND, "ab" } };
    mode_t mode = access == FS_CREATE_PRIVATE ? 0600 : 0660;
    int fd = open_safely(path, kinds[access].flags, mode, false);
    if (fd < 0 && errno == ENOENT && access != FS_READ)
        fd = open_safely(path, kinds[access].flags, mode, true);
    if (fd < 0 && errno == ELOOP) {
        error_set(error, ERR_OPEN, _("%s: it is a symbolic link, which an app may have made"),
                  path);
        error->cause = ELOOP;
        return NULL;
    }
    if (fd < 0) {
        error_system(error,
                     access != FS_READ ? ERR_WRITE
                     : errno == ENOENT ? ERR_NOT_FOUND
                                       : ERR_OPEN,
                     path);
        return NULL;
    }
    struct stat status;
    FILE *file = NULL;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !(file = fdopen(fd, kinds[access].mode))) {
        error_set(error, ERR_OPEN, _("%s: it is not a regular file"), path);
        error->cause = EISDIR;
        close(fd);
    }
    return file;
}

FILE *fs_open_through_links(const char *path, struct error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        error_system(error, errno == ENOENT ? ERR_NOT_FOUND : ERR_OPEN, path);
    return file;
}

bool fs_system_sync(FILE *file, const char *path, struct error *error)
{
    return fdatasync(fileno(file)) == 0 || error_system(error, ERR_WRITE, path);
}

void fs_write_behind(FILE *file)
{
    sync_file_range(fileno(file), 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool fs_seek(FILE *file, int64_t offset)
{
    return fseeko(file, offset, SEEK_SET) == 0;
}

void fs_system_keep_mode(FILE *draft, const char *path)
{
    struct stat old;
    fchmod(fileno(draft), stat(path, &old) == 0 ? old.st_mode & 0777 : 0600);
}

void fs_keep_public(FILE *draft, const char *path)
{
    struct stat old, new;
    if (stat(path, &old) == 0 && old.st_mode & S_IROTH && fstat(fileno(draft), &new) == 0)
        fchmod(fileno(draft), (new.st_mode & 0777) | S_IRGRP | S_IROTH);
}

/* On Debian the settings files are links into /etc, where the daemon may write to a file but not
 * create one. Such a file cannot be replaced, and must be rewritten in place. */
static bool links_into_unwritable_directory(const char *path, const char *target)
{
    struct stat status;
    if (strchr(path, '/') || lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
        return false;
    char *parent = target ? fs_parent(target) : NULL;
    bool barred = !parent || access(parent, W_OK) != 0;
    free(parent);
    return barred;
}

static bool rewrite(const char *path, const char *data, size_t size, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = (fd >= 0 && write(fd, data, size) == (ssize_t)size &&
               ftruncate(fd, (off_t)size) == 0 && fsync(fd) == 0) ||
              error_system(error, ERR_WRITE, path);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool fs_replace(const char *path, const char *data, size_t size, struct error *error)
{
    char *target = fs_is_in_project(path) ? NULL : realpath(path, NULL);
    bool ok = links_into_unwritable_directory(path, target)
                  ? rewrite(path, data, size, error)
                  : fs_replace_target(target ? target : path, data, size, error);
    free(target);
    return ok;
}

bool fs_system_copy(FILE *in, FILE *out, const char *to, struct error *error)
{
    struct stat status;
    /* A clone shares the blocks and is instant, but only some file systems can make one. */
    ssize_t sent = ioctl(fileno(out), FICLONE, fileno(in)) != 0;
    while (sent > 0)
        sent = sendfile(fileno(out), fileno(in), NULL, 1 << 30);
    return (sent == 0 && fstat(fileno(in), &status) == 0 &&
            fchmod(fileno(out), status.st_mode & 0777) == 0) ||
           error_system(error, ERR_WRITE, to);
}

int64_t fs_size(const char *path)
{
    struct stat status;
    struct place place = locate(path, false);
    bool found = fstatat(place.directory, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    leave(place);
    return found && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool fs_status(const char *path, struct fs_status *out, struct error *error)
{
    struct stat status;
    struct place place = locate(path, false);
    bool found = place.directory != -1 &&
                 fstatat(place.directory, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    leave(place);
    *out = (struct fs_status){ .size = -1 };
    if (found && S_ISREG(status.st_mode))
        *out = (struct fs_status){ status.st_size,
                                   (double)status.st_ctim.tv_sec +
                                       (double)status.st_ctim.tv_nsec / 1e9,
                                   status.st_mode & S_IRUSR, status.st_mode & S_IXUSR };
    return found || errno == ENOENT || errno == ENOTDIR || error_system(error, ERR_READ, path);
}

double fs_time(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_mtime : 0;
}

bool fs_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool fs_rename(const char *from, const char *to, struct error *error)
{
    struct place source = locate(from, false), target = locate(to, false);
    bool moved = renameat(source.directory, source.name, target.directory, target.name) == 0;
    leave(source);
    leave(target);
    if (moved)
        return true;
    if (errno == EXDEV) /* slots are sometimes mounted from a RAM disk */
        return fs_copy(from, to, error) && fs_remove(from, error);
    return error_system(error, ERR_WRITE, to);
}

bool fs_link(const char *from, const char *to, struct error *error)
{
    struct place source = locate(from, false), target = locate(to, false);
    unlinkat(target.directory, target.name, 0);
    bool linked = linkat(source.directory, source.name, target.directory, target.name, 0) == 0;
    leave(source);
    leave(target);
    return linked || fs_copy_secret(from, to, error);
}

bool fs_sync(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok =
        (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) || error_system(error, ERR_WRITE, path);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool add_rights(const char *path, mode_t rights, struct error *error)
{
    struct stat status;
    errno = EINVAL; /* if it is no regular file */
    struct place place = locate(path, false);
    bool ok = place.directory != -1 &&
              fstatat(place.directory, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
              S_ISREG(status.st_mode) &&
              fchmodat(place.directory, place.name, (status.st_mode & 0777) | rights,
                       AT_SYMLINK_NOFOLLOW) == 0;
    leave(place);
    return ok || error_system(error, ERR_WRITE, path);
}

bool fs_make_readable(const char *path, struct error *error)
{
    return add_rights(path, S_IRUSR | S_IWUSR, error);
}

bool fs_make_executable(const char *path, struct error *error)
{
    return add_rights(path, S_IRWXU | S_IRGRP | S_IXGRP, error);
}

bool fs_hide_from_others(const char *path, struct error *error)
{
    struct stat status;
    return (stat(path, &status) == 0 &&
            (!(status.st_mode & S_IRWXO) || chmod(path, status.st_mode & 0770) == 0)) ||
           error_system(error, ERR_WRITE, path);
}

bool fs_is_writable(const char *directory)
{
    return access(directory, R_OK | W_OK | X_OK) == 0;
}

bool fs_make_writable(const char *directory, struct error *error)
{
    struct stat status;
    if (fs_is_writable(directory))
        return true;
    if (stat(directory, &status) == 0)
        chmod(directory, (status.st_mode & 07777) | S_IRWXU);
    else if (fs_make_parents(directory, error))
        mkdir(directory, 0777);
    else
        return false;
    return fs_is_writable(directory) || error_system(error, ERR_WRITE, directory);
}

static DIR *open_below(int parent, const char *name, int depth)
{
    errno = ELOOP;
    int fd = depth > TREE_DEPTH_LIMIT
                 ? -1
                 : openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}

static const char *next_name(DIR *directory)
{
    for (const struct dirent *item; (item = readdir(directory));)
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            return item->d_name;
    return NULL;
}

/* The state of a tree's removal. It holds a descriptor for each level, so directories below
 * REMOVAL_DEPTH are moved to the top of the tree and removed in a later pass. */
struct removal {
    int top, moved, failure;
};

static bool note_failure(struct removal *removal)
{
    removal->failure = removal->failure ? removal->failure : errno;
    return false;
}

static bool move_to_top(struct removal *removal, int parent, const char *name)
{
    char free_name[32];
    do
        snprintf(free_name, sizeof free_name, "%%deep%d", removal->moved++);
    while (faccessat(removal->top, free_name, F_OK, AT_SYMLINK_NOFOLLOW) == 0);
    return renameat(parent, name, removal->top, free_name) == 0 || note_failure(removal);
}

static bool remove_below(struct removal *removal, int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return note_failure(removal);
    /* Apps unpack archives with directories that cannot be written, or even read. */
    if (faccessat(parent, name, R_OK | W_OK | X_OK, 0) != 0)
        (void)!fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW); /* the next step tells */
    if (depth == REMOVAL_DEPTH)
        return move_to_top(removal, parent, name);
    DIR *directory = open_below(parent, name, depth);
    if (!directory)
        return note_failure(removal);
    if (!depth)
        removal->top = dirfd(directory);
    for (int before = -1; before != removal->moved && !(before >= 0 && (depth || removal->failure));
         rewinddir(directory)) {
        before = removal->moved;
        for (const char *child; (child = next_name(directory));)
            remove_below(removal, dirfd(directory), child, depth + 1);
    }
    closedir(directory);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 || note_failure(removal);
}

bool fs_remove(const char *path, struct error *error)
{
    struct removal removal = { 0 };
    struct place place = locate(path, false);
    bool gone = place.directory == -1 ? errno == ENOENT || note_failure(&removal)
                                      : remove_below(&removal, place.directory, place.name, 0);
    leave(place);
    errno = removal.failure;
    return gone || error_system(error, ERR_WRITE, path);
}

bool fs_system_list(const char *path, struct strings *names, struct error *error)
{
    DIR *directory = opendir(path);
    if (!directory)
        return error_system(error, errno == ENOENT ? ERR_NOT_FOUND : ERR_READ, path);
    for (const char *name; (name = next_name(directory));)
        strings_add(names, name);
    closedir(directory);
    return true;
}

static double size_below(int parent, const char *name, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return (double)status.st_size;
    double size = 0;
    DIR *directory = open_below(parent, name, depth);
    if (directory) {
        for (const char *child; (child = next_name(directory));)
            size += size_below(dirfd(directory), child, depth + 1);
        closedir(directory);
    }
    return size;
}

double fs_tree_size(const char *path)
{
    return size_below(AT_FDCWD, path, 0);
}

double fs_free_space(const char *path, double *total)
{
    struct statvfs space = { 0 };
    statvfs(path, &space);
    *total = (double)space.f_blocks * (double)space.f_frsize;
    return (double)space.f_bavail * (double)space.f_frsize;
}

void fs_reserve(const char *path, int64_t bytes)
{
    int fd = open_safely(path, O_WRONLY | O_CREAT, 0600, false);
    if (fd < 0)
        return;
    fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, bytes);
    close(fd);
}

static int holder_of(int fd)
{
    struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
    if (fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return 0;
    return lock.l_pid > 0 ? lock.l_pid : -1;
}

bool fs_lock(const char *path, int *holder, struct error *error)
{
    struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
    *holder = 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0664);
    if (fd >= 0 && fcntl(fd, F_SETLK, &lock) == 0)
        return true;
    error_system(error, ERR_OPEN, path);
    if (fd >= 0) {
        *holder = holder_of(fd);
        close(fd);
    }
    return false;
}

int fs_lock_holder(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return 0;
    int holder = holder_of(fd);
    close(fd);
    return holder;
}
