/* Switches from root to the user who owns the data directory. */
#include "client/daemon/background.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A backup that root has unpacked in its own home keeps its files' owners, but they cannot reach
 * it. */
static bool can_reach_directory(uid_t user, gid_t group)
{
    char *here = getcwd(NULL, 0);
    setfsgid(group);
    setfsuid(user);
    bool reached = here && faccessat(AT_FDCWD, here, X_OK, AT_EACCESS) == 0;
    setfsuid(geteuid());
    setfsgid(getegid());
    free(here);
    return reached;
}

/* The user's supplementary groups give access to the GPUs. A process that changes its user
 * cannot read its own files in /proc until it is made dumpable again. */
bool background_act_as_owner(const char *path, struct error *error)
{
    struct stat status;
    if (geteuid() != 0 || stat(path, &status) != 0 || status.st_uid == 0)
        return true;
    const struct passwd *user = getpwuid(status.st_uid);
    gid_t group = user ? user->pw_gid : status.st_gid;
    if (!can_reach_directory(status.st_uid, group))
        return true;
    char *text = xstrdup(M_("going on as user %u, who owns %s", status.st_uid, path));
    bool ok =
        ((user ? initgroups(user->pw_name, group) : setgroups(0, NULL)) == 0 &&
         setgid(group) == 0 && setuid(status.st_uid) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0) ||
        error_system(error, ERR_OPEN, text);
    if (ok)
        message_print(stderr, "gleaner: ", text);
    free(text);
    return ok;
}
