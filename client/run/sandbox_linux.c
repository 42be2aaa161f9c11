/* Confines apps with Landlock. Its rules can only allow access, so a directory that holds a
 * secret is allowed entry by entry. */
#include "client/run/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/cell/cell.h"
#include "client/run/child.h"
#include "client/run/landlock.h"

static const struct grant for_all[] = {
    { "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /proc", READ },
    { "/nix /gnu /snap /cvmfs /var/cache/fontconfig /run/opengl-driver*", READ },
    /* Some systems link these out of /etc. */
    { "/etc/resolv.conf /etc/ssl/certs /etc/ssl/ca-bundle.pem", READ },
    { "/run/nscd /run/resolvconf /run/NetworkManager /run/systemd/resolve", READ | RESOLVE_UNIX },
    { "/dev/null /dev/zero /dev/full /dev/random /dev/urandom", DEVICE },
};

static const struct {
    const char *path;
    unsigned place;
} temporaries[] = { { "/tmp", PRIVATE_TMP },
                    { "/var/tmp", PRIVATE_VAR_TMP },
                    { "/dev/shm", PRIVATE_SHM } };

struct rule {
    char *path;
    unsigned access;
};

/* What is the same for every app, worked out once. */
struct sandbox {
    struct strings secrets;   /* with no symbolic link in them */
    size_t homes_end;         /* the data directory comes first, and then the homes up to here */
    struct strings libraries; /* the directories of LD_LIBRARY_PATH */
    struct rule *rules;
    size_t rule_count;
    long abi;
    unsigned private_places;
    bool is_dedicated; /* the account and its temporary directories are the daemon's alone */
};

struct app_confinement {
    int rules;
    const struct sandbox *sandbox;
    struct private_tmp tmp;
    char *mps;
    bool uses_shm;
};

static long kernel_abi(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
}

/* ABI 1 forbids every move between directories, which apps do. */
enum confinement confine_ability(void)
{
    long abi = kernel_abi();
    return abi >= SCOPES_ABI ? CONFINE_FILES_AND_SIGNALS
           : abi >= 2        ? CONFINE_FILES
                             : CONFINE_NOTHING;
}

static unsigned known_rights(long abi)
{
    unsigned newest = abi >= SOCKETS_ABI ? RESOLVE_UNIX
                      : abi >= 5         ? IOCTL_DEV
                      : abi >= 3         ? TRUNCATE
                                         : REFER;
    return (newest << 1) - 1;
}

static bool holds_secret(const struct sandbox *sandbox, const char *path)
{
    for (size_t i = 0; i < sandbox->secrets.count; i++)
        if (path_is_within(sandbox->secrets.items[i], path))
            return true;
    return false;
}

static void add_secret(struct sandbox *sandbox, const char *path)
{
    char *real = path ? realpath(path, NULL) : NULL;
    if (real && !text_equal(real, "/")) /* system accounts have the root for a home */
        strings_add(&sandbox->secrets, real);
    free(real);
}

static void add_rule(struct sandbox *sandbox, const char *path, unsigned access)
{
    for (size_t i = 0; i < sandbox->rule_count; i++)
        if (path_is_within(path, sandbox->rules[i].path) && !(access & ~sandbox->rules[i].access))
            return;
    if (!holds_secret(sandbox, path)) {
        *ARRAY_ADD(sandbox->rules, sandbox->rule_count) = (struct rule){ xstrdup(path), access };
        return;
    }
    if (access & WRITE_FILE || strings_contain(&sandbox->secrets, path))
        return;
    struct strings names = proc_list(path);
    for (size_t i = 0; i < names.count; i++) {
        char *entry = text_format("%s/%s", text_equal(path, "/") ? "" : path, names.items[i]);
        struct stat status;
        if (lstat(entry, &status) == 0 && !S_ISLNK(status.st_mode))
            add_rule(sandbox, entry, access);
        free(entry);
    }
    strings_free(&names);
}

static void add_resolved(struct sandbox *sandbox, const char *path, unsigned access)
{
    char *real = realpath(path, NULL);
    if (real)
        add_rule(sandbox, real, access);
    free(real);
}

/* The user put these on the library path, so apps and drivers need them. */
static void add_library_path(struct sandbox *sandbox)
{
    char *list = xstrdup(text_or_empty(getenv("LD_LIBRARY_PATH"))), *rest = list;
    for (const char *directory; (directory = strsep(&rest, ":"));)
        if (*directory == '/') {
            add_resolved(sandbox, directory, READ);
            strings_add(&sandbox->libraries, directory);
        }
    free(list);
}

/* A mount there would hide the data directory, or libraries that the user has named. */
static bool must_stay_visible(const struct sandbox *sandbox, const char *path)
{
    for (size_t i = 0; i < sandbox->rule_count; i++)
        if (path_is_within(sandbox->rules[i].path, path))
            return true;
    return holds_secret(sandbox, path);
}

/* Apps get private temporary directories. They share the host's only if the daemon has those to
 * itself. */
static void add_temporaries(struct sandbox *sandbox)
{
    for (size_t i = 0; i < COUNT(temporaries); i++) {
        char *real = realpath(temporaries[i].path, NULL);
        if (real && sandbox->is_dedicated)
            add_rule(sandbox, real, WRITE);
        else if (real && !must_stay_visible(sandbox, real))
            sandbox->private_places |= temporaries[i].place;
        free(real);
    }
    if (sandbox->private_places && !private_tmp_is_possible())
        sandbox->private_places = 0;
}

struct sandbox *sandbox_new(const struct strings *secrets)
{
    struct sandbox *sandbox = NEW(struct sandbox);
    const struct passwd *user = getpwuid(geteuid());
    sandbox->abi = kernel_abi();
    add_secret(sandbox, ".");
    add_secret(sandbox, getenv("HOME"));
    add_secret(sandbox, user ? user->pw_dir : NULL);
    sandbox->homes_end = sandbox->secrets.count;
    for (size_t i = 0; i < secrets->count; i++)
        add_secret(sandbox, secrets->items[i]);
    for (size_t i = 0; i < COUNT(for_all); i++) {
        struct strings paths = proc_glob(for_all[i].patterns);
        for (size_t n = 0; n < paths.count; n++)
            add_resolved(sandbox, paths.items[n], for_all[i].access);
        strings_free(&paths);
    }
    add_library_path(sandbox);
    sandbox->is_dedicated = text_equal(getenv("GLEANER_DEDICATED"), "1");
    add_temporaries(sandbox);
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox)
{
    for (size_t i = 0; i < sandbox->rule_count; i++)
        free(sandbox->rules[i].path);
    free(sandbox->rules);
    strings_free(&sandbox->secrets);
    strings_free(&sandbox->libraries);
    free(sandbox);
}

/* A part of a home can be granted, but not the whole of it, and nothing of another secret. */
bool sandbox_may_grant(const struct sandbox *sandbox, const char *path)
{
    char *real = realpath(path, NULL);
    bool may = real && !holds_secret(sandbox, real);
    for (size_t i = 0; may && i < sandbox->secrets.count; i++)
        may = (i > 0 && i < sandbox->homes_end) || !path_is_within(real, sandbox->secrets.items[i]);
    free(real);
    return may;
}

bool sandbox_hides(const struct sandbox *sandbox, const char *real)
{
    bool hides = holds_secret(sandbox, real) || path_is_within(real, "/home");
    for (size_t i = 0; i < sandbox->secrets.count; i++)
        hides |= path_is_within(real, sandbox->secrets.items[i]);
    return hides;
}

bool sandbox_opens(const struct sandbox *sandbox, const char *real, bool for_writing)
{
    for (size_t i = 0; i < sandbox->rule_count; i++)
        if (path_is_within(real, sandbox->rules[i].path) &&
            sandbox->rules[i].access & (for_writing ? WRITE_FILE : READ_FILE))
            return true;
    return false;
}

static void vet_paths(const struct sandbox *sandbox, struct strings *paths, int mode,
                      struct error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        char *path = paths->items[i];
        if (fs_exists(path) && !sandbox_may_grant(sandbox, path)) {
            error_set(error, ERR_INVALID,
                      _("%.200s is not granted, since it would expose the data directory or a "
                        "whole home"),
                      path);
            free(path);
            continue;
        }
        if (access(path, mode) != 0)
            error_set(error, ERR_OPEN,
                      _("%.200s is granted, but the daemon cannot use it either: %s. A service may "
                        "need ReadWritePaths= or SupplementaryGroups="),
                      path, strerror(errno));
        paths->items[kept++] = path;
    }
    paths->count = kept;
}

bool sandbox_vet_grants(struct launch *launch, struct error *error)
{
    vet_paths(launch->sandbox, &launch->grants.allow_read, R_OK, error);
    vet_paths(launch->sandbox, &launch->grants.allow_write, W_OK, error);
    vet_paths(launch->sandbox, &launch->grants.allow_device, R_OK, error);
    return !error->code;
}

static void add_grantable(const struct sandbox *sandbox, struct strings *to,
                          const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (sandbox_may_grant(sandbox, paths->items[i]))
            strings_add(to, paths->items[i]);
}

void sandbox_describe(const struct launch *launch, struct cell_order *order)
{
    const struct sandbox *sandbox = launch->sandbox;
    strings_copy(&order->secrets, &sandbox->secrets);
    add_grantable(sandbox, &order->readable, &launch->grants.allow_read);
    add_grantable(sandbox, &order->writable, &launch->grants.allow_write);
    add_grantable(sandbox, &order->devices, &launch->grants.allow_device);
    if (order->kind != CELL_APP)
        return;
    order->filters_sockets = !sandbox->is_dedicated;
    add_grantable(sandbox, &order->readable, &sandbox->libraries);
    for (const struct grant *grant = gpu_grants; launch->uses_gpu && grant->patterns; grant++) {
        struct strings paths = proc_glob(grant->patterns);
        if (grant->access == DEVICE)
            add_grantable(sandbox, &order->devices, &paths);
        strings_free(&paths);
    }
}

static bool allow(const struct sandbox *sandbox, int rules, const char *path, unsigned access)
{
    struct __attribute__((packed)) {
        uint64_t access;
        int32_t fd;
    } rule = { access & known_rights(sandbox->abi), open(path, O_PATH | O_CLOEXEC) };
    struct stat status;
    if (rule.fd < 0)
        return false;
    if (fstat(rule.fd, &status) == 0 && !S_ISDIR(status.st_mode))
        rule.access &= FOR_FILES;
    bool ok = syscall(SYS_landlock_add_rule, rules, RULE_PATH_BENEATH, &rule, 0) == 0;
    close(rule.fd);
    return ok;
}

static void allow_all(const struct sandbox *sandbox, int rules, const struct strings *paths,
                      unsigned access)
{
    for (size_t i = 0; i < paths->count; i++)
        allow(sandbox, rules, paths->items[i], access);
}

static int make_rules(const struct launch *launch, struct error *error)
{
    const struct sandbox *sandbox = launch->sandbox;
    struct {
        uint64_t files, network, scopes;
    } handled = { known_rights(sandbox->abi), 0,
                  sandbox->abi >= SCOPES_ABI ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0 };
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    bool ok = rules >= 0 && allow(sandbox, rules, launch->directory, WRITE | RESOLVE_UNIX) &&
              allow(sandbox, rules, launch->project_directory, WRITE | RESOLVE_UNIX) &&
              allow(sandbox, rules, launch->temporary, WRITE | RESOLVE_UNIX);
    /* An app that lacked a rule for want of memory or descriptors would fail, and take the blame.
     */
    for (size_t i = 0; ok && i < sandbox->rule_count; i++)
        ok = allow(sandbox, rules, sandbox->rules[i].path, sandbox->rules[i].access) ||
             (errno != EMFILE && errno != ENFILE && errno != ENOMEM);
    if (!ok) {
        error_system(error, ERR_WRITE, _("the app cannot be confined"));
        close(rules);
        return -1;
    }
    for (size_t i = 0; i < launch->own_files.count; i++) {
        char *target = fs_trusted_target(launch->own_files.items[i]);
        if (target && *target == '/' && !strings_contain(&sandbox->secrets, target))
            allow(sandbox, rules, target, READ);
        free(target);
    }
    for (const struct grant *grant = gpu_grants; launch->uses_gpu && grant->patterns; grant++) {
        struct strings paths = proc_glob(grant->patterns);
        allow_all(sandbox, rules, &paths, grant->access);
        strings_free(&paths);
    }
    allow_all(sandbox, rules, &launch->grants.allow_read, READ);
    allow_all(sandbox, rules, &launch->grants.allow_write, WRITE | RESOLVE_UNIX);
    allow_all(sandbox, rules, &launch->grants.allow_device, DEVICE);
    return rules;
}

/* A client of NVIDIA's MPS shares its sockets and /dev/shm with the server. */
struct app_confinement *confinement_new(const struct launch *launch, struct error *error)
{
    int rules = fs_make_writable(launch->temporary, error) ? make_rules(launch, error) : -1;
    if (rules < 0)
        return NULL;
    struct app_confinement *confinement = NEW(struct app_confinement);
    unsigned places = launch->sandbox->private_places;
    bool uses_mps = launch->uses_gpu && fs_exists(MPS_DIRECTORY "/control");
    *confinement = (struct app_confinement){
        rules, launch->sandbox,
        private_tmp_plan(uses_mps ? places & ~(unsigned)PRIVATE_SHM : places, launch->temporary),
        .uses_shm = uses_mps || places & PRIVATE_SHM
    };
    if (uses_mps && places & PRIVATE_TMP) {
        confinement->tmp.mps = confinement->mps =
            text_format("%s%s", launch->temporary, strrchr(MPS_DIRECTORY, '/'));
        mkdir(confinement->mps, 0700);
    }
    return confinement;
}

/* An app may have pseudo-terminals wherever none of them can be the user's. */
static bool allow_terminals(const struct app_confinement *confinement)
{
    const struct sandbox *sandbox = confinement->sandbox;
    if (sandbox->is_dedicated || (confinement->tmp.places && private_terminals_enter())) {
        allow(sandbox, confinement->rules, "/dev/pts", DEVICE);
        allow(sandbox, confinement->rules, "/dev/ptmx", DEVICE);
    }
    return true;
}

bool confinement_enter(const struct app_confinement *confinement)
{
    const struct sandbox *sandbox = confinement->sandbox;
    return (!confinement->tmp.places || private_tmp_enter(&confinement->tmp)) &&
           (!confinement->uses_shm || allow(sandbox, confinement->rules, "/dev/shm", WRITE)) &&
           allow_terminals(confinement) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, confinement->rules, 0) == 0 &&
           (sandbox->abi >= SOCKETS_ABI || sandbox->is_dedicated || socket_filter_enter());
}

void confinement_free(struct app_confinement *confinement)
{
    if (!confinement)
        return;
    close(confinement->rules);
    free(confinement->mps);
    free(confinement);
}
