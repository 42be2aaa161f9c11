/* The runtime of VirtualBox tasks. They are not confined, since VBoxHeadless is setuid. Each has a
 * registry of machines and a VBoxSVC of its own, so the end of its processes and of its slot is the
 * whole clean-up. */
#include "client/run/enclosure.h"

#define HOME "gleaner_vbox" /* in the slot */
#define REGISTRY "VirtualBox.xml"
#define SAVING_GRACE 330.0 /* vboxwrapper waits 300 seconds for a machine to be saved */

enum { REGISTRY_MOST = 16 << 20, LOG_EXAMINED = 16 << 10 };

static char *socket_id(const struct cell_order *order)
{
    char *slot = text_format("%s/%s", order->directory, order->slot);
    char *id = text_format("gleaner%.12s", md5_of(slot, strlen(slot)).text);
    free(slot);
    return id;
}

/* vboxwrapper crashes if it has no PATH. */
static void prepare(struct run *run, struct launch *launch)
{
    const struct cell_order *order = enclosure_plan(run, launch, CELL_BARE);
    struct strings *variables = &launch->variables;
    char *id = socket_id(order);
    *ARRAY_ADD(variables->items, variables->count) =
        text_format("VBOX_USER_HOME=%s/%s/" HOME, order->directory, order->slot);
    *ARRAY_ADD(variables->items, variables->count) = text_format("VBOX_IPC_SOCKETID=%s", id);
    if (!order->search_path)
        strings_add(variables, "PATH=/usr/bin:/bin");
    free(id);
}

/* A machine that was made under BOINC is in the registry that all of the user's machines share. The
 * task goes on with a copy of that, and the original is left as it is. */
static void adopt_registry(const char *slot, const char *own)
{
    struct error ignored;
    const char *home = text_or_empty(getenv("HOME"));
    char *places[] = {
        text_format("%s/" REGISTRY, text_or_empty(getenv("VBOX_USER_HOME"))),
        text_format("%s/.config/VirtualBox/" REGISTRY, home),
        text_format("%s/.VirtualBox/" REGISTRY, home),
        xstrdup("projects/VirtualBox/" REGISTRY),
    };
    char *machine = text_format("/%s/boinc_", slot);
    for (size_t i = 0; i < COUNT(places); i++) {
        struct buf text = { 0 };
        if (!fs_exists(own) && fs_read(places[i], REGISTRY_MOST, &text, &ignored) &&
            strstr(buf_text(&text), machine))
            fs_write_private(own, text.data, text.size, &ignored);
        buf_free(&text);
        free(places[i]);
    }
    free(machine);
}

static bool holds_machine(const char *slot)
{
    char *pattern = text_format("%s/boinc_*/*.vbox", slot);
    struct strings found = proc_glob(pattern);
    bool holds = found.count > 0;
    strings_free(&found);
    free(pattern);
    return holds;
}

/* The hardened service can run no setuid program, so there a keeper starts the wrapper. */
static struct child *launch_wrapper(struct launch *launch, int *pid, struct error *error)
{
    char *registry = text_format("%s/" HOME "/" REGISTRY, launch->directory);
    if (holds_machine(launch->directory))
        adopt_registry(launch->directory, registry);
    bool ok = fs_make_parents(registry, error);
    free(registry);
    if (!ok)
        return NULL;
    return cell_has_service() ? enclosure_start_app(launch, pid, error)
                              : child_start(launch, pid, error);
}

/* What vboxwrapper prints when it is the host that keeps a machine from starting. */
static const struct {
    const char *mark, *cause;
} host_faults[] = {
    { "VERR_VMX_IN_VMX_ROOT_MODE", N_("another hypervisor, such as KVM, holds VT-x") },
    { "VERR_SVM_IN_USE", N_("another hypervisor, such as KVM, holds AMD-V") },
    { "ERR_CPU_VM_EXTENSIONS_DISABLED",
      N_("the CPU offers no VT-x or AMD-V, or the firmware has turned it off") },
    { "VERR_VM_DRIVER_", N_("VirtualBox's kernel driver is missing, or is of another version") },
};

static const char *find_host_fault(const char *slot)
{
    struct error ignored;
    struct buf text = { 0 };
    char *path = text_format("%s/stderr.txt", slot);
    fs_read_tail(path, LOG_EXAMINED, &text, &ignored);
    const char *run = buf_text(&text), *cause = NULL;
    for (const char *later; (later = strstr(run, "vboxwrapper version"));)
        run = later + 1; /* earlier runs have written to the same file */
    for (size_t i = 0; !cause && i < COUNT(host_faults); i++)
        cause = strstr(run, host_faults[i].mark) ? host_faults[i].cause : NULL;
    buf_free(&text);
    free(path);
    return cause;
}

static bool conclude(struct launch *launch, struct ending *ending)
{
    struct error ignored;
    enclosure_end(launch, ending);
    char *id = socket_id(&launch->enclosure->order);
    char *sockets = text_format("/tmp/.vbox-%s-ipc", id);
    fs_remove(sockets, &ignored);
    free(sockets);
    free(id);

    ending->peak_memory = 0;
    bool has_failed = ending->finished ? ending->finish_status != 0 : ending->postponed;
    const char *cause = has_failed ? find_host_fault(launch->directory) : NULL;
    if (!cause)
        return false;
    ending->finished = false; /* the next staging discards a finish file that tells of a failure */
    ending->finish_status = 0;
    ending->postponed = true;
    ending->delay = DAY;
    snprintf(ending->reason, sizeof ending->reason, "%.*s", (int)sizeof ending->reason - 1,
             message_of(cause).text);
    return true;
}

/* A machine's memory is the driver's and no process's, so the task is taken at its bound. */
static struct footprint measure(int pid)
{
    return (struct footprint){ .cpu_wait = tree_footprint(pid).cpu_wait };
}

const struct runtime vm_runtime = { .prepare = prepare,
                                    .launch = launch_wrapper,
                                    .conclude = conclude,
                                    .pause = tree_hold,
                                    .terminate = tree_terminate,
                                    .kill = tree_kill,
                                    .measure = measure,
                                    .vitals = tree_vitals,
                                    .cpu_time = tree_cpu_time,
                                    .saving_grace = SAVING_GRACE };
