/* The part of fs.h that is the same on every platform. */
#include "lib/os/fs_system.h"

enum { BLOCK = 64 << 10 };

/* Appends up to `most` bytes and closes the file. */
static bool read_some(FILE *file, const char *path, size_t most, struct buf *out,
                      struct error *error)
{
    while (most && !feof(file) && !ferror(file)) {
        size_t got = fread(buf_reserve(out, BUFSIZ), 1, most < BUFSIZ ? most : BUFSIZ, file);
        most -= got;
        out->size += got;
        out->data[out->size] = '\0';
    }
    bool ok = !ferror(file) || error_system(error, ERR_READ, path);
    fclose(file);
    return ok;
}

bool fs_is_in_project(const char *path)
{
    return text_starts(path, "projects/");
}

bool fs_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    size_t before = out->size;
    char *target = fs_is_in_project(path) ? fs_trusted_target(path) : NULL;
    FILE *file = fs_is_in_project(path) ? fs_open(target ? target : path, FS_READ, error)
                                        : fs_open_through_links(path, error);
    free(target);
    return file && read_some(file, path, limit + 1, out, error) &&
           (out->size - before <= limit ||
            error_set(error, ERR_TOO_BIG, _("%s: it is larger than the limit of %zu bytes"), path,
                      limit));
}

bool fs_read_head(const char *path, size_t most, struct buf *out, struct error *error)
{
    FILE *file = fs_open(path, FS_READ, error);
    return file && read_some(file, path, most, out, error);
}

bool fs_read_tail(const char *path, size_t most, struct buf *out, struct error *error)
{
    FILE *file = fs_open(path, FS_READ, error);
    int64_t excess = fs_size(path) - (int64_t)most;
    if (file && excess > 0)
        fs_seek(file, excess);
    return file && read_some(file, path, most, out, error);
}

bool fs_close(FILE *file, const char *path, bool durable, struct error *error)
{
    bool ok = ((fflush(file) == 0 && !ferror(file)) || error_system(error, ERR_WRITE, path)) &&
              (!durable || fs_system_sync(file, path, error));
    return fclose(file) == 0 ? ok : ok && error_system(error, ERR_WRITE, path);
}

static bool write_new(const char *path, enum fs_access access, const char *data, size_t size,
                      struct error *error)
{
    FILE *file = fs_open(path, access, error);
    if (!file)
        return false;
    fwrite(data, 1, size, file);
    return fs_close(file, path, false, error);
}

bool fs_write(const char *path, const char *data, size_t size, struct error *error)
{
    return write_new(path, FS_CREATE, data, size, error);
}

bool fs_write_private(const char *path, const char *data, size_t size, struct error *error)
{
    return write_new(path, FS_CREATE_PRIVATE, data, size, error);
}

char *fs_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, slash > path ? (size_t)(slash - path) : 1) : xstrdup(".");
}

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return text_starts(path, directory) && (length == 1 || !path[length] || path[length] == '/');
}

bool fs_sync_parent(const char *path, struct error *error)
{
    char *parent = fs_parent(path);
    bool ok = fs_sync(parent, error);
    free(parent);
    return ok;
}

bool fs_replace_target(const char *path, const char *data, size_t size, struct error *error)
{
    char *draft = text_format("%s%%new", path);
    FILE *file = fs_open(draft, FS_CREATE_PRIVATE, error);
    bool ok = file != NULL;
    if (ok) {
        fs_system_keep_mode(file, path);
        fwrite(data, 1, size, file);
        ok = fs_close(file, path, true, error) && fs_rename(draft, path, error) &&
             fs_sync_parent(path, error);
    }
    struct error ignored;
    if (!ok && file)
        fs_remove(draft, &ignored);
    free(draft);
    return ok;
}

static bool copy(const char *from, const char *to, enum fs_access access, struct error *error)
{
    FILE *in = fs_open(from, FS_READ, error);
    if (!in)
        return false;
    FILE *out = fs_open(to, access, error);
    bool ok = out != NULL;
    if (ok) {
        struct error ignored;
        ok = fs_system_copy(in, out, to, error);
        ok = fs_close(out, to, ok, ok ? error : &ignored) && ok;
        if (!ok) /* it may be what fills the disk */
            fs_remove(to, &ignored);
    }
    fclose(in);
    return ok;
}

bool fs_copy(const char *from, const char *to, struct error *error)
{
    return copy(from, to, FS_CREATE, error);
}

bool fs_copy_secret(const char *from, const char *to, struct error *error)
{
    return copy(from, to, FS_CREATE_PRIVATE, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool fs_list(const char *directory, struct strings *names, struct error *error)
{
    if (!fs_system_list(directory, names, error))
        return false;
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    return true;
}

bool fs_is_full(const char *path)
{
    double total = 0;
    return fs_free_space(path, &total) < 4 * BLOCK && total > 0;
}

bool fs_md5(const char *path, struct hex128 *digest, struct error *error)
{
    FILE *file = fs_open(path, FS_READ, error);
    if (!file)
        return false;
    char block[BLOCK];
    struct md5 *md5 = md5_new();
    for (size_t got = sizeof block; got == sizeof block;) {
        got = fread(block, 1, sizeof block, file);
        md5_add(md5, block, got);
    }
    bool ok = !ferror(file) || error_system(error, ERR_READ, path);
    *digest = md5_finish(md5);
    fclose(file);
    return ok;
}
