/* Files, with errors that name them. All of these can block: the daemon calls them at start-up or
 * on a worker thread. */
#pragma once

#include "lib/util/util.h"

/* Whether a path is in a project's directory. Apps can write there, so fs_read and fs_replace
 * follow symbolic links only elsewhere. */
bool fs_is_in_project(const char *path);
/* If a path there is a symbolic link that an administrator made, to a file that all may read,
 * returns that file's path, which the caller frees. Otherwise NULL. fs_read follows such links. */
char *fs_trusted_target(const char *path);
/* ERR_NOT_FOUND if there is no such file; ERR_TOO_BIG past `limit` bytes. */
bool fs_read(const char *path, size_t limit, struct buf *out, struct error *);
/* Replaces a file whole or not at all, durably, and only its owner can read a new one. If `path`
 * is a symbolic link, its target is replaced, or rewritten if no file can be made beside it. */
bool fs_replace(const char *path, const char *data, size_t size, struct error *);
/* Opens, for reading, a file that the user named. */
FILE *fs_open_through_links(const char *path, struct error *);

/* Apps can write to slots/N and projects/NAME, and could plant links there. So the functions
 * below accept only regular files, and follow no symbolic link below the first two levels of a
 * relative path. */
enum fs_access {
    FS_READ,
    FS_CREATE,         /* a new, empty file for reading and writing, with any missing directories */
    FS_CREATE_PRIVATE, /* likewise, and only its owner can read it */
    FS_APPEND,
};
FILE *fs_open(const char *path, enum fs_access, struct error *);
/* Closes a written file; with `durable`, once its data is on disk. */
bool fs_close(FILE *, const char *path, bool durable, struct error *);
bool fs_write(const char *path, const char *data, size_t size, struct error *);
bool fs_write_private(const char *path, const char *data, size_t size, struct error *);
/* At most `most` bytes, from the start or from the end. */
bool fs_read_head(const char *path, size_t most, struct buf *out, struct error *);
bool fs_read_tail(const char *path, size_t most, struct buf *out, struct error *);
/* A copy is durable. It has the original's mode, but on Windows its directory's permissions. */
bool fs_copy(const char *from, const char *to, struct error *);
/* Likewise, but the copy is private until it is whole, and on Windows for good. */
bool fs_copy_secret(const char *from, const char *to, struct error *);
/* Gives a file a second name, in place of any file of that name. Where the file system has no hard
 * links, and on Windows, it makes a private copy. */
bool fs_link(const char *from, const char *to, struct error *);
bool fs_md5(const char *path, struct hex128 *, struct error *);
/* Unpacks a gzip file, and gives the digest of what came out. ERR_WRONG_SIZE if the packed file is
 * damaged, or holds more than `most` bytes. */
bool gunzip(const char *from, const char *to, int64_t most, struct hex128 *, struct error *);
int64_t fs_size(const char *path); /* -1 unless it is a regular file */
struct fs_status {
    int64_t size;   /* -1 unless it is a regular file */
    double changed; /* when it last changed in any way; on Unix no program can set this */
    bool readable, executable; /* by its owner */
};
/* A missing file is not an error. */
bool fs_status(const char *path, struct fs_status *, struct error *);
double fs_time(const char *path); /* of its last change, or 0 */
bool fs_seek(FILE *, int64_t offset);
/* Starts writing a growing file to the disk, so that the final sync has little left to do. */
void fs_write_behind(FILE *);

/* These two only look at the text. The caller frees the parent. */
char *fs_parent(const char *path);
bool path_is_within(const char *path, const char *directory); /* or is that directory */

bool fs_exists(const char *path);
bool fs_rename(const char *from, const char *to, struct error *);
bool fs_sync(const char *path, struct error *);
bool fs_sync_parent(const char *path, struct error *); /* makes the file's name durable */
/* Gives a file's owner the right to read it, or to run it too. */
bool fs_make_readable(const char *path, struct error *);
bool fs_make_executable(const char *path, struct error *);
/* Lets all users read a new file, if they may read the one at `path` that it is to replace. */
void fs_keep_public(FILE *, const char *path);
/* Takes all rights from users other than its owner and its group. It follows a link. */
bool fs_hide_from_others(const char *path, struct error *);
bool fs_is_writable(const char *directory);
bool fs_make_writable(const char *directory, struct error *); /* and makes it, if it is missing */
bool fs_make_parents(const char *path, struct error *);
/* Removes a file or a whole tree, of any depth and with any modes. It is no error if there is none.
 */
bool fs_remove(const char *path, struct error *);
/* The names in a directory, sorted. */
bool fs_list(const char *directory, struct strings *names, struct error *);
double fs_tree_size(const char *path);
/* The free bytes of a path's file system, less those that it reserves for root, and its size. */
double fs_free_space(const char *path, double *total);
bool fs_is_full(const char *path);
/* Reserves disk space in a file, if the file system can. Removing the file frees the space. */
void fs_reserve(const char *path, int64_t bytes);

/* Takes a lock that lasts until the process ends. If another process holds it, `holder` is its id.
 */
bool fs_lock(const char *path, int *holder, struct error *);
int fs_lock_holder(const char *path); /* 0 if none, -1 if its id cannot be seen */
