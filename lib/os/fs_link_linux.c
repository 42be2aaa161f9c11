/* Tells an administrator's symbolic links in a project's directory from those of an app. */
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/fs_system.h"

/* Whether every directory above a file lets any user through. */
static bool is_open_to_all(const char *absolute)
{
    char *path = xstrdup(absolute);
    bool is_open = true;
    for (char *slash; is_open && (slash = strrchr(path, '/')) > path;) {
        struct stat status;
        *slash = '\0';
        is_open = stat(path, &status) == 0 && status.st_mode & S_IXOTH;
    }
    free(path);
    return is_open;
}

/* The part of an absolute path that follows the current directory, or NULL if it is elsewhere. */
static const char *within_current(const char *absolute)
{
    char *current = realpath(".", NULL);
    size_t length = current ? strlen(current) : 0;
    bool within = current && text_starts(absolute, current) && absolute[length] == '/';
    free(current);
    return within ? absolute + length + 1 : NULL;
}

/* Whether a file is where packages install theirs, and so one that every app may read anyway. */
static bool is_installed(const char *absolute)
{
    return (path_is_within(absolute, "/usr") || path_is_within(absolute, "/opt")) &&
           is_open_to_all(absolute);
}

/* Apps run as the daemon's user, so a link that belongs to another is not theirs. An app can still
 * bend such a link through its own directory, so the target must hold no secret either. Under root
 * the owners say nothing, and so only what any user could read is trusted. A `chown -R` gives the
 * daemon an administrator's links too, and those to a package's files still hold. */
char *fs_trusted_target(const char *path)
{
    struct stat link, file;
    uid_t own = geteuid();
    if (lstat(path, &link) != 0 || !S_ISLNK(link.st_mode))
        return NULL;
    char *target = realpath(path, NULL);
    const char *inside = target ? within_current(target) : NULL;
    bool trusted = target && lstat(target, &file) == 0 && S_ISREG(file.st_mode) &&
                   file.st_mode & S_IROTH && (own ? file.st_uid != own : is_open_to_all(target)) &&
                   (!inside || (own && fs_is_in_project(inside)));
    if (own && link.st_uid == own)
        trusted = trusted && !inside && is_installed(target);
    char *found = trusted ? xstrdup(inside ? inside : target) : NULL;
    free(target);
    return found;
}
