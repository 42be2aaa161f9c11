/* Reads the last words of a confined app that has failed, for a sign that confinement was the
 * cause. The app chooses these words, so no grant is ever suggested for a secret. */
#include <sys/stat.h>

#include "client/run/child.h"
#include "lib/xml/xml.h"

enum { LOG_EXAMINED = 4096 };

static const char *const denials[] = { "permission denied", "operation not permitted",
                                       "read-only file system", "function not implemented", NULL };
static const char *const namespace_words[] = { "namespace",   "unshare", "uid_map",
                                               "setgroups",   "mount",   "apptainer",
                                               "singularity", "bwrap",   NULL };
static const char *const writing_words[] = { "creat", "writ", "mkdir", "touch", "read-only", NULL };

static bool holds_any(const char *line, const char *const *words)
{
    while (*words && !strcasestr(line, *words))
        words++;
    return *words;
}

static bool is_granted(const struct strings *paths, const char *real)
{
    bool granted = false;
    for (size_t i = 0; !granted && i < paths->count; i++) {
        char *top = realpath(paths->items[i], NULL);
        granted = top && path_is_within(real, top);
        free(top);
    }
    return granted;
}

/* The element of gleaner.xml that would open an existing path to the app, or NULL if it is open or
 * must stay shut. */
static const char *element_for(const struct launch *launch, const char *real, bool writes)
{
    const struct grants *grants = &launch->grants;
    struct stat status;
    if (sandbox_hides(launch->sandbox, real) || stat(real, &status) != 0 ||
        S_ISBLK(status.st_mode) || is_granted(&grants->allow_write, real) ||
        sandbox_opens(launch->sandbox, real, true))
        return NULL;
    if (S_ISCHR(status.st_mode))
        return is_granted(&grants->allow_device, real) ? NULL : "allow_device";
    bool is_systems = sandbox_opens(launch->sandbox, real, false);
    if (is_systems || path_is_within(real, "/dev"))
        return NULL;
    return writes || is_granted(&grants->allow_read, real) ? "allow_write" : "allow_read";
}

/* A file that could not be made is not there, so its directory is what the app needs. The grant
 * names no link, since the app may have made that, and could later turn it elsewhere. */
static char *grant_for_path(const struct launch *launch, const char *path, bool writes)
{
    bool exists = fs_exists(path);
    char *wanted = exists ? xstrdup(path) : fs_parent(path), *real = realpath(wanted, NULL);
    const char *element = real ? element_for(launch, real, writes || !exists) : NULL;
    struct buf grant = { 0 };
    if (element) {
        xml_text(&grant, element, real);
        buf_truncate(&grant, grant.size - 1); /* the line's end */
    }
    free(real);
    free(wanted);
    return element ? buf_take(&grant) : NULL;
}

static char *grant_for_line(const struct launch *launch, const char *line)
{
    static const char delimiters[] = " \t'\"`:,;()[]<>\xe2";
    if (!holds_any(line, denials))
        return NULL;
    if (holds_any(line, namespace_words) && !launch->grants.allow_namespaces)
        return xstrdup("<allow_namespaces/>");
    char *grant = NULL;
    for (const char *at = line; !grant && (at = strchr(at, '/'));) {
        size_t length = strcspn(at, delimiters);
        bool begins_word = at == line || strchr(delimiters, at[-1]) || (unsigned char)at[-1] > 127;
        char *path = xstrndup(at, length);
        if (begins_word)
            grant = grant_for_path(launch, path, holds_any(line, writing_words));
        free(path);
        at += length;
    }
    return grant;
}

char *denial_find_grant(const struct launch *launch, const char *stderr_path)
{
    struct error ignored;
    struct buf text = { 0 };
    fs_read_tail(stderr_path, LOG_EXAMINED, &text, &ignored);
    struct strings lines = text_lines(buf_text(&text));
    char *grant = NULL;
    for (size_t i = lines.count; !grant && i-- > 0;) {
        buf_truncate(&text, 0);
        text_add_printable(&text, lines.items[i]);
        grant = grant_for_line(launch, buf_text(&text));
    }
    strings_free(&lines);
    buf_free(&text);
    return grant;
}
