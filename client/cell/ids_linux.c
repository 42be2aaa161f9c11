/* Makes a cell's user namespaces, and changes the owners of files for them. See user_namespaces(7)
 * and subuid(5). */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cell/private.h"

/* Root's cells use ids that useradd and systemd never give out. */
enum { SPARE_FIRST = 0x7ff00000, IDS_NEEDED = 65535 };
enum { DEPTH_MOST = 256 }; /* each level of a walk holds a descriptor */

/* Takes the user's largest range from a file of lines "USER:FIRST:COUNT". */
static void find_range(const char *path, const char *user, struct id_map *map)
{
    char *text = proc_read("%s", path), *number = text_format("%u", geteuid());
    struct strings lines = text_lines(text);
    for (size_t i = 0; i < lines.count; i++) {
        char *rest = lines.items[i];
        const char *name = strsep(&rest, ":"), *first = strsep(&rest, ":");
        unsigned long count = rest ? strtoul(rest, NULL, 10) : 0;
        if (first && count > map->count && (text_equal(name, user) || text_equal(name, number))) {
            map->first = (unsigned)strtoul(first, NULL, 10);
            map->count = (unsigned)count;
        }
    }
    strings_free(&lines);
    free(number);
    free(text);
}

bool ids_find(struct ids *ids, bool with_subordinates, struct error *error)
{
    if (geteuid() == 0) {
        struct id_map spare = { SPARE_FIRST, SPARE_FIRST + 1, with_subordinates ? IDS_NEEDED : 0 };
        *ids = (struct ids){ spare, spare, true };
        return true;
    }
    *ids = (struct ids){ .users.own = geteuid(), .groups.own = getegid() };
    if (!with_subordinates)
        return true;
    const struct passwd *account = getpwuid(geteuid());
    const char *user = account ? account->pw_name : "USER";
    find_range("/etc/subuid", user, &ids->users);
    find_range("/etc/subgid", user, &ids->groups);
    return (ids->users.count >= IDS_NEEDED && ids->groups.count >= IDS_NEEDED) ||
           error_set(error, ERR_OPEN,
                     _("the user %s lacks 65536 subordinate ids. Give it a range that /etc/subuid "
                       "does not list yet, as by: sudo usermod --add-subuids 1000000-1065535 "
                       "--add-subgids 1000000-1065535 %s"),
                     user, user);
}

/* What the files uid_map and gid_map are to hold. */
struct mapping {
    char *maps[2];
    bool needs_programs; /* only newuidmap and newgidmap may write them */
    bool denies_groups;
};

static bool write_setting(int pid, const char *name, const char *text)
{
    char *path = text_format("/proc/%d/%s", pid, name);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && write(fd, text, strlen(text)) > 0;
    if (!ok)
        perror(name);
    close(fd);
    free(path);
    return ok;
}

static bool run_mapper(const char *program, int pid, const char *map)
{
    char *line = text_format("%s %d %s", program, pid, map), *words[16] = { 0 };
    for (size_t i = 0; line && i + 1 < COUNT(words); i++)
        words[i] = strsep(&line, " \n");
    int status = 1, child = fork();
    if (child == 0) {
        execvp(program, words);
        perror(program);
        _exit(EXIT_FAILURE);
    }
    free(words[0]);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* The maps are written from outside the new namespace, by a child that was forked before it was
 * made. That one says what has failed on `link`. */
static _Noreturn void map_parent(const struct mapping *mapping, int link)
{
    int pid = getppid();
    char go = 0;
    if (read(link, &go, 1) != 1 || dup2(link, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    bool ok = mapping->needs_programs
                  ? run_mapper("newuidmap", pid, mapping->maps[0]) &&
                        run_mapper("newgidmap", pid, mapping->maps[1])
                  : (!mapping->denies_groups || write_setting(pid, "setgroups", "deny")) &&
                        write_setting(pid, "uid_map", mapping->maps[0]) &&
                        write_setting(pid, "gid_map", mapping->maps[1]);
    fflush(stderr);
    _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool ids_explain_refusal(struct error *error)
{
    return error_set(error, ERR_OPEN,
                     _("the system gives this user no namespaces (%s). Look at the settings "
                       "user.max_user_namespaces, kernel.unprivileged_userns_clone and "
                       "kernel.apparmor_restrict_unprivileged_userns of sysctl"),
                     strerror(errno));
}

/* Frees the maps. */
static bool enter_namespaces(struct mapping *mapping, struct error *error)
{
    int ends[2], status = 1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, ERR_OPEN, "socketpair");
    prctl(PR_SET_DUMPABLE, 1); /* or else root would own this process's files in /proc */
    int mapper = fork();
    if (mapper == 0) {
        close(ends[0]);
        map_parent(mapping, ends[1]);
    }
    close(ends[1]);
    bool ok = mapper < 0 ? error_system(error, ERR_OPEN, "fork")
                         : unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 || ids_explain_refusal(error);
    char complaint[200] = "";
    if (ok && write(ends[0], "", 1) == 1)
        recv(ends[0], complaint, sizeof complaint - 1, MSG_WAITALL);
    close(ends[0]);
    if (mapper > 0)
        waitpid(mapper, &status, 0);
    free(mapping->maps[0]);
    free(mapping->maps[1]);
    if (!ok || status == 0)
        return ok;
    return error_set(error, ERR_OPEN,
                     mapping->needs_programs
                         ? _("%s. Subordinate ids need newuidmap and newgidmap (Debian's package "
                             "uidmap), and a daemon that may run setuid programs")
                         : _("the ids of a user namespace cannot be set: %s"),
                     text_trim(complaint));
}

static char *outer_map(const struct id_map *map)
{
    return map->count ? text_format("0 %u 1\n1 %u %u", map->own, map->first, map->count)
                      : text_format("0 %u 1", map->own);
}

bool ids_enter(const struct ids *ids, struct error *error)
{
    if (ids->are_spare)
        setgroups(0, NULL);
    struct mapping mapping = { { outer_map(&ids->users), outer_map(&ids->groups) },
                               .needs_programs = ids->users.count && !ids->are_spare,
                               .denies_groups = !ids->users.count };
    return enter_namespaces(&mapping, error);
}

static char *inner_map(const struct id_map *map)
{
    return map->count ? text_format("0 0 1\n1 1 %u", map->count) : text_format("%u 0 1", map->own);
}

bool ids_enter_again(const struct ids *ids, struct error *error)
{
    struct mapping mapping = { .maps = { inner_map(&ids->users), inner_map(&ids->groups) } };
    return enter_namespaces(&mapping, error);
}

struct handover {
    uid_t user;
    gid_t group;
    bool only_roots;
};

static void hand_over(int parent, const char *name, const struct handover *to, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    if (to->only_roots ? status.st_uid == 0
                       : status.st_uid != to->user || status.st_gid != to->group)
        (void)!fchownat(parent, name, to->user, to->group, AT_SYMLINK_NOFOLLOW);
    int fd = S_ISDIR(status.st_mode) && depth < DEPTH_MOST
                 ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                 : -1;
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (!directory)
        return;
    for (const struct dirent *item; (item = readdir(directory));)
        if (!text_equal(item->d_name, ".") && !text_equal(item->d_name, ".."))
            hand_over(fd, item->d_name, to, depth + 1);
    closedir(directory);
}

static void hand_over_path(const char *path, const struct handover *to)
{
    enum { TRUSTED = 2 };
    char *copy = xstrdup(path), *rest = copy;
    int parent = AT_FDCWD;
    const char *name = ".";
    for (int level = 0; rest && parent != -1; level++) {
        name = strsep(&rest, "/");
        if (!rest && level >= TRUSTED)
            break;
        int next = openat(parent, name,
                          O_PATH | O_DIRECTORY | O_CLOEXEC | (level < TRUSTED ? 0 : O_NOFOLLOW));
        close(parent);
        parent = next;
        name = ".";
    }
    hand_over(parent, name, to, 0);
    close(parent);
    free(copy);
}

void ids_lend(const char *path, const struct ids *ids)
{
    hand_over_path(path, &(struct handover){ ids->users.own, ids->groups.own, true });
}

/* In a cell's namespace the user is root, and so is a daemon that needs no namespace for this. */
void ids_reclaim(const char *path)
{
    hand_over_path(path, &(struct handover){ 0 });
}
