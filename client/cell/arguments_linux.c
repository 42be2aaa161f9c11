/* Rewrites a job's "build" and "create" commands. A flag that is not listed here is refused. */
#include <strings.h>

#include "client/cell/private.h"

#define CVMFS "/cvmfs"
#define FUSE "/dev/fuse"
/* The kernel refuses a remount that would drop the last two. */
#define READ_ONLY "ro,nosuid,nodev"
/* Podman reads their values as lists, with commas, so each item needs its own check. */
#define LIST_FLAGS "--publish --device --cap-add --env-file"

enum { BUILD = 1, CREATE = 2, BOTH = BUILD | CREATE };

/* One command on its way. */
struct rewrite {
    struct vetting *vetting;
    struct strings *out;
    struct error *error;
    bool is_offline;
    bool mounts_cvmfs_itself;
    bool has_fuse;
    struct strings ports;
};

/* `value` is NULL for a flag that takes none. */
typedef bool rule(struct rewrite *, const char *flag, const char *value);

bool arguments_refuse(const char *word, struct error *error)
{
    struct buf printable = { 0 };
    text_add_printable(&printable, word);
    error_set(error, ERR_INVALID, _("Gleaner gives no container \"%.100s\""), buf_text(&printable));
    buf_free(&printable);
    return false;
}

static bool refuse(struct rewrite *rewrite, const char *flag, const char *value)
{
    char *both = text_format("%s %s", flag, value);
    arguments_refuse(both, rewrite->error);
    free(both);
    return false;
}

/* Joined to its flag, a value cannot be taken for another flag. */
static bool pass(struct rewrite *rewrite, const char *flag, const char *value)
{
    struct strings *out = rewrite->out;
    *ARRAY_ADD(out->items, out->count) = value ? text_format("%s=%s", flag, value) : xstrdup(flag);
    return true;
}

static bool drop(struct rewrite *rewrite, const char *flag, const char *value)
{
    (void)rewrite, (void)flag, (void)value;
    return true;
}

static bool is_among(const char *word, const char *choices)
{
    size_t length = strlen(word);
    for (const char *at = choices; *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == length && strncasecmp(at, word, length) == 0)
            return true;
    return false;
}

static bool is_below(const char *real, const char *directory)
{
    char *top = realpath(directory, NULL);
    bool below = top && path_is_within(real, top);
    free(top);
    return below;
}

static bool is_below_any(const char *real, const struct strings *directories)
{
    for (size_t i = 0; i < directories->count; i++)
        if (is_below(real, directories->items[i]))
            return true;
    return false;
}

/* Whether a path leads to the task's own files, or to some that the user has granted. */
static bool is_tasks_own(const struct cell_order *order, const char *path)
{
    char *real = realpath(path, NULL);
    char *project = text_format("%s/%s", order->directory, order->project);
    bool own =
        real && (is_below(real, ".") || is_below(real, project) || is_below(real, CVMFS) ||
                 is_below_any(real, &order->readable) || is_below_any(real, &order->writable));
    free(project);
    free(real);
    return own;
}

static bool pass_file(struct rewrite *rewrite, const char *flag, const char *value)
{
    return is_tasks_own(rewrite->vetting->order, value) ? pass(rewrite, flag, value)
                                                        : refuse(rewrite, flag, value);
}

/* The value is SOURCE:TARGET[:OPTIONS]. A source that is no path names a volume, which is in the
 * task's own store. Of the options only "ro" counts, and mounts always propagate inward. */
static bool pass_volume(struct rewrite *rewrite, const char *flag, const char *value)
{
    char *source = xstrdup(value), *rest = source;
    strsep(&rest, ":");
    const char *target = strsep(&rest, ":");
    bool read_only = false, is_cvmfs = path_is_within(source, CVMFS), ok = true;
    for (const char *option; (option = strsep(&rest, ","));)
        read_only |= text_equal(option, "ro");
    if (!target) {
        pass(rewrite, flag, source);
    } else if (is_cvmfs && !rewrite->vetting->has_cvmfs) {
        rewrite->mounts_cvmfs_itself = true;
    } else if ((*source == '/' || *source == '.') &&
               !is_tasks_own(rewrite->vetting->order, source)) {
        ok = refuse(rewrite, flag, value);
    } else {
        char *volume = text_format("%s:%s:%s%s", source, target, read_only ? READ_ONLY : "rw",
                                   is_cvmfs ? ",rslave" : "");
        pass(rewrite, flag, volume);
        free(volume);
    }
    free(source);
    return ok;
}

static bool apply_to_each(rule *apply, struct rewrite *rewrite, const char *flag, const char *list)
{
    char *values = xstrdup(list), *rest = values;
    bool ok = true;
    for (const char *value; ok && (value = strsep(&rest, ","));)
        ok = apply(rewrite, flag, value);
    free(values);
    return ok;
}

/* The value is [[ADDRESS:]HOST:]GUEST[/PROTOCOL]. Whatever the address, only loopback listens. */
static bool take_port(struct rewrite *rewrite, const char *flag, const char *value)
{
    (void)flag;
    const char *colon = strrchr(value, ':'), *host = colon;
    while (host && host > value && host[-1] != ':')
        host--;
    *ARRAY_ADD(rewrite->ports.items, rewrite->ports.count) =
        colon ? text_format("127.0.0.1:%s", host) : text_format("127.0.0.1::%s", value);
    return true;
}

static bool take_network(struct rewrite *rewrite, const char *flag, const char *value)
{
    rewrite->is_offline |= text_equal(value, "none");
    return is_among(value, "none default private bridge slirp4netns pasta") ||
           refuse(rewrite, flag, value);
}

/* These count only within the container's own namespaces. */
static bool pass_capability(struct rewrite *rewrite, const char *flag, const char *value)
{
    static const char harmless[] = "SYS_ADMIN SYS_PTRACE SYS_NICE SYS_CHROOT IPC_LOCK MKNOD "
                                   "NET_RAW NET_BIND_SERVICE AUDIT_WRITE CHOWN DAC_OVERRIDE "
                                   "FOWNER FSETID KILL SETFCAP SETGID SETPCAP SETUID";
    const char *name = value + (strncasecmp(value, "CAP_", 4) == 0 ? 4 : 0);
    return (is_among(name, harmless) ? pass : refuse)(rewrite, flag, value);
}

static bool pass_device(struct rewrite *rewrite, const char *flag, const char *value)
{
    char *device = xstrndup(value, strcspn(value, ":"));
    bool is_fuse = text_equal(device, FUSE);
    bool is_granted = strings_contain(&rewrite->vetting->order->devices, device);
    free(device);
    rewrite->has_fuse |= is_fuse;
    return is_fuse || (is_granted ? pass : refuse)(rewrite, flag, value);
}

static bool take_tag(struct rewrite *rewrite, const char *flag, const char *value)
{
    (void)flag;
    text_set(&rewrite->vetting->asked_image, value);
    return true;
}

static const struct flag_rule {
    const char *names; /* the first is the one that is passed on */
    unsigned commands;
    bool has_value;
    rule *apply;
} rules[] = {
    { "--tag -t", BUILD, true, take_tag },
    { "--file -f", BUILD, true, pass_file },
    { "--volume -v", BOTH, true, pass_volume },
    { "--network --net", BOTH, true, take_network },
    { "--cap-add", BOTH, true, pass_capability },
    { "--device", BOTH, true, pass_device },
    { "--publish -p", CREATE, true, take_port },

    /* These concern only the image or the inside of the container. */
    { "--retry", BUILD, true, pass },
    { "--build-arg", BUILD, true, pass },
    { "--target", BUILD, true, pass },
    { "--format", BUILD, true, pass },
    { "--no-cache", BUILD, false, pass },
    { "--pull", BUILD, false, pass },
    { "--squash", BUILD, false, pass },
    { "--platform", BOTH, true, pass },
    { "--label -l", BOTH, true, pass },
    { "--add-host", BOTH, true, pass },
    { "--dns", BOTH, true, pass },
    { "--cap-drop", BOTH, true, pass },
    { "--shm-size", BOTH, true, pass },
    { "--ulimit", BOTH, true, pass },
    { "--name", CREATE, true, pass },
    { "--env -e", CREATE, true, pass },
    { "--env-file", CREATE, true, pass_file },
    { "--workdir -w", CREATE, true, pass },
    { "--user -u", CREATE, true, pass },
    { "--entrypoint", CREATE, true, pass },
    { "--hostname -h", CREATE, true, pass },
    { "--tmpfs", CREATE, true, pass },
    { "--stop-signal", CREATE, true, pass },
    { "--read-only", CREATE, false, pass },
    { "--init", CREATE, false, pass },
    { "--tty -t", CREATE, false, pass },

    /* The daemon sets the limits, keeps the log and the layers, and cleans up. */
    { "--cpus --cpu-shares -c --cpuset-cpus --pids-limit", BOTH, true, drop },
    { "--memory -m --memory-swap --memory-reservation", BOTH, true, drop },
    { "--log-driver --log-opt --restart", CREATE, true, drop },
    { "--rm --force-rm --layers --quiet -q --interactive -i -it", BOTH, false, drop },
    { 0 },
};

/* Unlike the values that is_among compares, flags differ by case. */
static const struct flag_rule *find_rule(unsigned command, const char *flag)
{
    char *wanted = text_format(" %s ", flag);
    const struct flag_rule *found = NULL;
    for (const struct flag_rule *each = rules; each->names && !found; each++) {
        char *names = text_format(" %s ", each->names);
        found =
            each->commands & command && !strchr(flag, ' ') && strstr(names, wanted) ? each : NULL;
        free(names);
    }
    free(wanted);
    return found;
}

/* Takes the flag at `*place`, and its value, which may be the next word. */
static bool take_flag(struct rewrite *rewrite, unsigned command, const struct strings *words,
                      size_t *place)
{
    const char *word = words->items[*place], *equals = strchr(word, '=');
    char *flag = xstrndup(word, strcspn(word, "="));
    const struct flag_rule *found = find_rule(command, flag);
    free(flag);
    if (!found || (found->has_value && !equals && *place + 1 == words->count))
        return arguments_refuse(word, rewrite->error);
    const char *value = equals ? equals + 1 : found->has_value ? words->items[++*place] : NULL;
    char *name = xstrndup(found->names, strcspn(found->names, " "));
    bool ok = is_among(name, LIST_FLAGS) ? apply_to_each(found->apply, rewrite, name, value)
                                         : found->apply(rewrite, name, value);
    free(name);
    return ok;
}

/* On a host with no CVMFS, a job gets what its project gives it on macOS: the means to mount its
 * own. */
static void add_own_flags(struct rewrite *rewrite)
{
    const char *network = rewrite->is_offline ? "none" : rewrite->vetting->network;
    /* The builder of Podman 4.3 does not take a program's name there. */
    if (text_equal(rewrite->out->items[0], "build") && !text_equal(network, "none"))
        network = "private";
    pass(rewrite, "--network", network);
    for (size_t i = 0; !text_equal(network, "none") && i < rewrite->ports.count; i++)
        pass(rewrite, "--publish", rewrite->ports.items[i]);
    if (rewrite->mounts_cvmfs_itself)
        pass(rewrite, "--cap-add", "SYS_ADMIN");
    if ((rewrite->mounts_cvmfs_itself || rewrite->has_fuse) && rewrite->vetting->has_fuse)
        pass(rewrite, "--device", FUSE);
}

/* The one word that is no flag is the build's directory, and may stand anywhere. */
static bool vet_build(struct rewrite *rewrite, const struct strings *words)
{
    const char *directory = ".";
    for (size_t i = 1; i < words->count; i++)
        if (*words->items[i] != '-')
            directory = words->items[i];
        else if (!take_flag(rewrite, BUILD, words, &i))
            return false;
    if (!is_tasks_own(rewrite->vetting->order, directory))
        return refuse(rewrite, "build", directory);
    add_own_flags(rewrite);
    pass(rewrite, "--tag", rewrite->vetting->image);
    strings_add(rewrite->out, directory);
    return true;
}

/* The flags end at the image's name, and what follows that is the container's command. */
static bool vet_create(struct rewrite *rewrite, const struct strings *words)
{
    const struct vetting *vetting = rewrite->vetting;
    size_t place = 1;
    for (; place < words->count && *words->items[place] == '-'; place++)
        if (!take_flag(rewrite, CREATE, words, &place))
            return false;
    add_own_flags(rewrite);
    for (size_t i = place; i < words->count; i++) {
        bool was_built = i == place && text_equal(words->items[i], vetting->asked_image);
        strings_add(rewrite->out, was_built ? vetting->image : words->items[i]);
    }
    return true;
}

bool arguments_vet(struct vetting *vetting, const struct strings *words, struct strings *out,
                   struct error *error)
{
    struct rewrite rewrite = { .vetting = vetting, .out = out, .error = error };
    strings_add(out, words->items[0]);
    bool ok = (text_equal(words->items[0], "build") ? vet_build : vet_create)(&rewrite, words);
    strings_free(&rewrite.ports);
    return ok;
}
