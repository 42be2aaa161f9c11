#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/background.h"

/* The user's groups open the GPUs. A process that changes its user loses its files in /proc until
 * it is made dumpable again. */
bool background_act_as_owner(const char *path, struct error *error)
{
    struct stat status;
    if (geteuid() != 0 || stat(path, &status) != 0 || status.st_uid == 0)
        return true;
    const struct passwd *user = getpwuid(status.st_uid);
    return ((user ? initgroups(user->pw_name, status.st_gid) : setgroups(0, NULL)) == 0 &&
            setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0 &&
            prctl(PR_SET_DUMPABLE, 1) == 0) ||
           error_system(error, ERR_OPEN, path);
}
