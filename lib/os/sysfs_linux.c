#include "lib/os/sysfs.h"

#include <math.h>

#include "lib/os/fs.h"

enum { FILE_MOST = 8 << 10 }; /* of a longer one, only the start matters */

static PRINTF(1, 0) char *path_of(const char *format, va_list args)
{
    struct buf path = { 0 };
    buf_puts(&path, text_or_empty(getenv("GLEANER_SYSTEM_ROOT")));
    buf_vprintf(&path, format, args);
    return buf_take(&path);
}

char *sysfs_path(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *path = path_of(format, args);
    va_end(args);
    return path;
}

char *sysfs_read(const char *format, ...)
{
    struct error ignored;
    struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    char *path = path_of(format, args);
    va_end(args);
    fs_read(path, FILE_MOST, &text, &ignored);
    free(path);
    char *whole = buf_take(&text);
    const char *trimmed = text_trim(whole);
    return memmove(whole, trimmed, strlen(trimmed) + 1);
}

struct strings sysfs_list(const char *directory)
{
    struct error ignored;
    struct strings names = { 0 };
    char *path = sysfs_path("%s", directory);
    fs_list(path, &names, &ignored);
    free(path);
    return names;
}

double sysfs_number(const char *directory, const char *name)
{
    char *text = sysfs_read("%s/%s", directory, name), *end = NULL;
    double number = strtod(text, &end);
    number = end == text ? NAN : number;
    free(text);
    return number;
}

bool sysfs_says(const char *directory, const char *name, const char *text)
{
    char *found = sysfs_read("%s/%s", directory, name);
    bool same = text_equal(found, text);
    free(found);
    return same;
}
