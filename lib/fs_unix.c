#include "lib/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TREE_DEPTH_LIMIT = 200 }; /* each level holds a descriptor */

static bool make_directory(char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash)
        return false;
    *slash = '\0';
    bool made = make_directory(path);
    *slash = '/';
    return made && (mkdir(path, 0777) == 0 || errno == EEXIST);
}

static char *parent_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, slash > path ? (size_t)(slash - path) : 1) : xstrdup(".");
}

bool fs_make_parents(const char *path, struct error *error)
{
    char *parent = parent_of(path);
    bool ok = make_directory(parent) || error_system(error, ERR_WRITE, parent);
    free(parent);
    return ok;
}

FILE *fs_open(const char *path, enum fs_access access, struct error *error)
{
    static const struct {
        int flags;
        const char *mode;
    } kinds[] = { [FS_READ] = { O_RDONLY, "rb" },
                  [FS_CREATE] = { O_RDWR | O_CREAT | O_EXCL, "w+b" },
                  [FS_APPEND] = { O_WRONLY | O_CREAT | O_APPEND, "ab" } };
    int flags = kinds[access].flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK; /* a FIFO would block */
    int fd = open(path, flags, 0660);
    if (fd < 0 && access != FS_READ &&
        (errno == EEXIST ? unlink(path) == 0 : errno == ENOENT && fs_make_parents(path, error)))
        fd = open(path, flags, 0660);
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
        close(fd);
    }
    return file;
}

bool fs_close(FILE *file, const char *path, bool durable, struct error *error)
{
    bool ok = (fflush(file) == 0 && !ferror(file) && (!durable || fdatasync(fileno(file)) == 0)) ||
              error_system(error, ERR_WRITE, path);
    return fclose(file) == 0 ? ok : ok && error_system(error, ERR_WRITE, path);
}

bool fs_seek(FILE *file, int64_t offset)
{
    return fseeko(file, offset, SEEK_SET) == 0;
}

static bool replace_target(const char *path, const char *data, size_t size, struct error *error)
{
    char *draft = text_format("%s%%new", path);
    FILE *file = fs_open(draft, FS_CREATE, error);
    bool ok = file != NULL;
    if (ok) {
        struct stat old;
        fchmod(fileno(file), stat(path, &old) == 0 ? old.st_mode & 0777 : 0600);
        fwrite(data, 1, size, file);
        ok = fs_close(file, path, true, error) && fs_rename(draft, path, error) &&
             fs_sync_parent(path, error);
    }
    if (!ok)
        unlink(draft);
    free(draft);
    return ok;
}

bool fs_replace(const char *path, const char *data, size_t size, struct error *error)
{
    char *target = realpath(path, NULL);
    bool ok = replace_target(target ? target : path, data, size, error);
    free(target);
    return ok;
}

bool fs_copy(const char *from, const char *to, struct error *error)
{
    FILE *in = fs_open(from, FS_READ, error);
    if (!in)
        return false;
    FILE *out = fs_open(to, FS_CREATE, error);
    bool ok = out != NULL;
    if (ok) {
        struct stat status;
        ssize_t sent = 0;
        while ((sent = sendfile(fileno(out), fileno(in), NULL, 1 << 30)) > 0)
            continue;
        ok = (sent == 0 && fstat(fileno(in), &status) == 0 &&
              fchmod(fileno(out), status.st_mode & 0777) == 0) ||
             error_system(error, ERR_WRITE, to);
        ok = fs_close(out, to, false, error) && ok;
    }
    fclose(in);
    return ok;
}

int64_t fs_size(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool fs_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool fs_rename(const char *from, const char *to, struct error *error)
{
    if (rename(from, to) == 0)
        return true;
    if (errno == EXDEV) /* slots are sometimes mounted from a RAM disk */
        return fs_copy(from, to, error) && fs_sync(to, error) && fs_remove(from, error);
    return error_system(error, ERR_WRITE, to);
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

bool fs_sync_parent(const char *path, struct error *error)
{
    char *parent = parent_of(path);
    bool ok = fs_sync(parent, error);
    free(parent);
    return ok;
}

bool fs_make_executable(const char *path, struct error *error)
{
    return chmod(path, 0750) == 0 || error_system(error, ERR_WRITE, path);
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

static bool remove_below(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    DIR *directory = open_below(parent, name, depth);
    if (!directory)
        return false;
    fchmod(dirfd(directory), 0700); /* apps unpack archives with read-only directories */
    for (const char *child; (child = next_name(directory));)
        remove_below(dirfd(directory), child, depth + 1);
    closedir(directory);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

bool fs_remove(const char *path, struct error *error)
{
    return remove_below(AT_FDCWD, path, 0) || error_system(error, ERR_WRITE, path);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool fs_list(const char *path, struct strings *names, struct error *error)
{
    DIR *directory = opendir(path);
    if (!directory)
        return error_system(error, errno == ENOENT ? ERR_NOT_FOUND : ERR_READ, path);
    for (const char *name; (name = next_name(directory));)
        strings_add(names, name);
    closedir(directory);
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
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
