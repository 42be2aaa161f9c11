/* The runtime of container tasks. The wrapper is confined like any app, and the "podman" that it
 * finds is the shim of a cell. */
#include "client/net/net.h"
#include "client/run/enclosure.h"

#define SHIM_DIRECTORY "/bin" /* in the wrapper's temporary directory */

void container_plan(const struct run *run, struct launch *launch, const struct recipe *recipe)
{
    const struct client *client = run->client;
    struct cell_order *order = enclosure_plan(run, launch, CELL_ENGINE);
    text_set(&order->engine, recipe->engine);
    text_set(&order->oci_runtime, recipe->oci_runtime);
    text_set(&order->storage_driver, recipe->storage_driver);
    order->temporary = text_format(STORES "/%s/tmp", launch->directory);
    *ARRAY_ADD(order->environment.items, order->environment.count) =
        text_format("PATH=%s", text_or_empty(order->search_path));
    proxy_add_variables(proxy_choose(&client->settings.options, &client->machine.proxy),
                        &order->environment);
}

static void prepare(struct run *run, struct launch *launch)
{
    container_plan(run, launch, runtime_trials_recipe(run->runtime_trials));
}

/* Podman may be installed outside the system's directories, with its helpers and its settings.
 * Below ~/.local, the rest of share/containers is the user's own images and volumes. */
static void show_installation(const struct launch *launch, struct cell_order *order)
{
    static const char *const parts[] = { "bin",
                                         "lib",
                                         "libexec",
                                         "etc/containers",
                                         "share/containers/containers.conf",
                                         "share/containers/seccomp.json" };
    char *directory = fs_parent(order->engine), *prefix = fs_parent(directory);
    bool is_systems = text_equal(prefix, "/") || path_is_within(prefix, "/usr");
    for (size_t i = 0; !is_systems && i < COUNT(parts); i++) {
        char *path = text_format("%s/%s", prefix, parts[i]);
        if (sandbox_may_grant(launch->sandbox, path))
            strings_add(&order->readable, path);
        free(path);
    }
    free(prefix);
    free(directory);
}

static bool install_shim(struct launch *launch, struct error *error)
{
    const char *directory = launch->enclosure->order.directory;
    char *temporary = slot_temporary_path(launch->directory);
    char *shim = text_format("%s" SHIM_DIRECTORY "/podman", temporary);
    bool ok =
        fs_write(shim, cell_shim, strlen(cell_shim), error) && fs_make_executable(shim, error);
    *ARRAY_ADD(launch->variables.items, launch->variables.count) =
        text_format("PATH=%s/%s" SHIM_DIRECTORY ":/usr/bin:/bin:%s", directory, temporary,
                    text_or_empty(getenv("PATH")));
    free(shim);
    free(temporary);
    return ok;
}

static struct child *launch_wrapper(struct launch *launch, int *pid, struct error *error)
{
    struct cell_order *order = &launch->enclosure->order;
    sandbox_describe(launch, order);
    show_installation(launch, order);
    return install_shim(launch, error) ? enclosure_start(launch, pid, error) : NULL;
}

/* The core shortens the delay of a postponement. */
static bool conclude(struct launch *launch, struct ending *ending)
{
    struct cell_report report = enclosure_end(launch, ending);
    if (report.verdict != CELL_SILENT)
        snprintf(ending->reason, sizeof ending->reason, "%.*s", (int)sizeof ending->reason - 1,
                 report.reason.text);
    if (report.verdict == CELL_WAITS || report.verdict == CELL_DOUBTS) {
        ending->postponed = true;
        ending->delay = DAY;
    }
    return report.verdict == CELL_DOUBTS;
}

/* The wrapper's own polling is written to the shim, and is no sign of work. */
static struct vitals read_vitals(int pid)
{
    struct vitals vitals = tree_vitals(pid);
    vitals.io = 0;
    return vitals;
}

/* A job that was sent SIGTERM might exit with 0, and pass for finished. So it is only ever
 * killed. */
const struct runtime container_runtime = { .prepare = prepare,
                                           .launch = launch_wrapper,
                                           .conclude = conclude,
                                           .pause = tree_hold,
                                           .terminate = tree_kill,
                                           .kill = tree_kill,
                                           .measure = tree_footprint,
                                           .vitals = read_vitals,
                                           .cpu_time = tree_cpu_time,
                                           .is_ruled_from_outside = true };
