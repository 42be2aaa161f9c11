/* Lists, measures and removes directories, without following links. */
#include "lib/os/fs_system.h"
#include "lib/os/fs_windows.h"

struct walk {
    void (*visit)(struct walk *, const wchar_t *path, const WIN32_FIND_DATAW *);
    int depth;
    struct strings *names;
    double size;
    bool fresh; /* sizes come from the files, and not from their directory */
};

static bool walk_through(const wchar_t *directory, struct walk *walk)
{
    WIN32_FIND_DATAW found;
    wchar_t *pattern = name_below(directory, L"*");
    HANDLE search = name_find_first(pattern, &found);
    free_keeping_error(pattern);
    if (search == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND; /* an empty drive has not even "." */
    walk->depth++;
    do {
        wchar_t *path = name_below(directory, found.cFileName);
        if (wcscmp(found.cFileName, L".") != 0 && wcscmp(found.cFileName, L"..") != 0 &&
            walk->depth <= TREE_DEPTH_LIMIT)
            walk->visit(walk, path, &found);
        free(path);
    } while (FindNextFileW(search, &found));
    walk->depth--;
    return FindClose(search);
}

static void remove_one(struct walk *walk, const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    if (entry_is_directory(found))
        walk_through(path, walk);
    name_delete(path, found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY, false);
}

/* It retries the whole tree and not each file, so that the wait does not grow with the number of
 * files in use. */
bool fs_remove(const char *path, struct error *error)
{
    WIN32_FIND_DATAW found;
    wchar_t *wide = name_locate(path, TO_CHANGE);
    bool gone = !wide && GetLastError() == FOUND_ALIAS;
    for (DWORD wait = 0; wide && !gone;) {
        if (!name_find(wide, &found)) {
            gone = name_was_absent();
            break;
        }
        if (entry_is_directory(&found))
            walk_through(wide, &(struct walk){ .visit = remove_one });
        gone = name_delete(wide, found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY, false);
        if (!gone && GetLastError() == ERROR_DIR_NOT_EMPTY)
            SetLastError(ERROR_SHARING_VIOLATION);
        if (!gone && !name_should_retry(&wait))
            break;
    }
    free_keeping_error(wide);
    return gone || name_error(error, ERR_WRITE, path);
}

static void add_name(struct walk *walk, const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    (void)path;
    *ARRAY_ADD(walk->names->items, walk->names->count) = text_from_wide(found->cFileName);
}

bool fs_system_list(const char *directory, struct strings *names, struct error *error)
{
    wchar_t *wide = wide_path(directory);
    bool ok = walk_through(wide, &(struct walk){ .visit = add_name, .names = names }) ||
              name_error(error, ERR_READ, directory);
    free(wide);
    return ok;
}

/* A directory's record of a size is out of date while an app has the file open. Asking each file
 * is slower, so that is done only in slots, which have few files. */
static void add_size(struct walk *walk, const wchar_t *path, const WIN32_FIND_DATAW *found)
{
    BY_HANDLE_FILE_INFORMATION status;
    if (entry_is_directory(found))
        walk_through(path, walk);
    else if (walk->fresh && !entry_is_link(found) && file_read_status(path, &status))
        walk->size += (double)join_halves(status.nFileSizeHigh, status.nFileSizeLow);
    else
        walk->size += (double)join_halves(found->nFileSizeHigh, found->nFileSizeLow);
}

double fs_tree_size(const char *path)
{
    WIN32_FIND_DATAW found = { .dwFileAttributes = FILE_ATTRIBUTE_DIRECTORY }; /* if a drive */
    struct walk walk = { .visit = add_size, .fresh = text_starts(path, "slots") };
    wchar_t *wide = wide_path(path);
    if (name_find(wide, &found) || fs_exists(path))
        add_size(&walk, wide, &found);
    free(wide);
    return walk.size;
}
