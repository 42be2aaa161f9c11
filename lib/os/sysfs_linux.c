#include "lib/os/sysfs.h"

#include <glob.h>
#include <math.h>
#include <unistd.h>

#include "lib/os/fs.h"

enum { FILE_MOST = 1 << 20, START_MOST = 8 << 10 };

static PRINTF(2, 0) char *path_of(const char *root, const char *format, va_list args)
{
    struct buf path = { 0 };
    buf_puts(&path, text_or_empty(root));
    buf_vprintf(&path, format, args);
    return buf_take(&path);
}

/* Frees the path. */
static struct buf read_file(char *path, size_t most)
{
    struct error ignored;
    struct buf text = { 0 };
    fs_read(path, most, &text, &ignored);
    free(path);
    return text;
}

char *proc_read(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct buf text = read_file(path_of(NULL, format, args), FILE_MOST);
    va_end(args);
    return buf_take(&text);
}

char *proc_read_start(const char *path)
{
    struct buf text = read_file(xstrdup(path), START_MOST);
    return buf_take(&text);
}

struct strings proc_list(const char *directory)
{
    struct error ignored;
    struct strings names = { 0 };
    fs_list(directory, &names, &ignored);
    return names;
}

struct strings proc_glob(const char *patterns)
{
    struct strings paths = { 0 };
    char *copy = xstrdup(patterns), *rest = copy;
    for (const char *pattern; (pattern = strsep(&rest, " "));) {
        glob_t found = { 0 };
        glob(pattern, 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            strings_add(&paths, found.gl_pathv[i]);
        globfree(&found);
    }
    free(copy);
    return paths;
}

struct strings proc_words(const char *path)
{
    struct strings words = { 0 };
    struct buf text = read_file(xstrdup(path), FILE_MOST);
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        strings_add(&words, text.data + at);
    buf_free(&text);
    return words;
}

char *proc_value(const char *text, const char *key, char separator)
{
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        if (!text_starts(line, key))
            continue;
        const char *rest = line + strlen(key);
        rest += strspn(rest, " \t");
        if (*rest++ != separator)
            continue;
        rest += strspn(rest, " \t\"");
        char *value = xstrndup(rest, strcspn(rest, "\"\n"));
        text_trim(value);
        return value;
    }
    return NULL;
}

double proc_sum(const char *text, const char *prefix)
{
    double sum = 0;
    for (const char *at = text; (at = strstr(at, prefix)); at++)
        if ((at == text || at[-1] == '\n') && strchr(at, ':'))
            sum += strtod(strchr(at, ':') + 1, NULL);
    return sum;
}

char *sysfs_path(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *path = path_of(getenv("GLEANER_SYSTEM_ROOT"), format, args);
    va_end(args);
    return path;
}

char *sysfs_read(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct buf text = read_file(path_of(getenv("GLEANER_SYSTEM_ROOT"), format, args), START_MOST);
    va_end(args);
    char *whole = buf_take(&text);
    const char *trimmed = text_trim(whole);
    return memmove(whole, trimmed, strlen(trimmed) + 1);
}

struct strings sysfs_list(const char *directory)
{
    char *path = sysfs_path("%s", directory);
    struct strings names = proc_list(path);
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

char *program_find(const char *name)
{
    char *list = xstrdup(text_or_empty(getenv("PATH"))), *rest = list, *found = NULL;
    for (const char *directory; !found && (directory = strsep(&rest, ":"));) {
        found = text_format("%s/%s", directory, name);
        if (*directory != '/' || access(found, X_OK) != 0)
            text_set(&found, NULL);
    }
    free(list);
    return found;
}
