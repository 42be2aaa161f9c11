/* Starts a launch together with its cell. This is also the runtime of a native app whose project
 * may make namespaces. */
#include "client/run/enclosure.h"

#include <sys/stat.h>
#include <unistd.h>

struct cell_order *enclosure_plan(const struct run *run, struct launch *launch, enum cell_kind kind)
{
    launch->enclosure = NEW(struct enclosure);
    struct cell_order *order = &launch->enclosure->order;
    order->kind = (int)kind;
    text_set(&order->directory, run->directory);
    text_set(&order->slot, launch->directory);
    text_set(&order->project, launch->project_directory);
    text_set(&order->search_path, getenv("PATH"));
    return order;
}

void enclosure_free(struct enclosure *enclosure)
{
    if (enclosure)
        cell_order_free(&enclosure->order);
    free(enclosure);
}

struct child *enclosure_start(struct launch *launch, int *pid, struct error *error)
{
    struct enclosure *enclosure = launch->enclosure;
    enclosure->cell =
        cell_open(&enclosure->order, fileno(launch->stderr_file), &launch->channel, error);
    if (!enclosure->cell)
        return NULL;
    struct child *child = child_start(launch, pid, error);
    close(launch->channel);
    if (child) {
        cell_join(enclosure->cell, *pid);
    } else {
        cell_close(enclosure->cell);
        enclosure->cell = NULL;
    }
    return child;
}

struct child *enclosure_start_app(struct launch *launch, int *pid, struct error *error)
{
    struct cell_order *order = &launch->enclosure->order;
    order->environment = child_environment(launch);
    strings_move(&order->words, &launch->words);
    strings_add(&launch->words, "/bin/sh");
    strings_add(&launch->words, "-c");
    strings_add(&launch->words, cell_shim);
    return enclosure_start(launch, pid, error);
}

struct cell_report enclosure_end(struct launch *launch, struct ending *ending)
{
    struct enclosure *enclosure = launch->enclosure;
    if (!enclosure || !enclosure->cell)
        return (struct cell_report){ 0 };
    struct cell_report report = cell_close(enclosure->cell);
    enclosure->cell = NULL;
    ending->cpu_time += report.cpu_time;
    return report;
}

static void prepare(struct run *run, struct launch *launch)
{
    struct cell_order *order = enclosure_plan(run, launch, CELL_APP);
    order->temporary = slot_temporary_path(launch->directory);
}

/* The app sees its temporary directory only as /tmp. */
static struct child *launch_enclosed(struct launch *launch, int *pid, struct error *error)
{
    struct cell_order *order = &launch->enclosure->order;
    sandbox_describe(launch, order);
    strings_add(&launch->variables, "TMPDIR=/tmp");
    mkdir(launch->home, 0700); /* before the keeper lends the project's files */
    return enclosure_start_app(launch, pid, error);
}

static bool conclude(struct launch *launch, struct ending *ending)
{
    enclosure_end(launch, ending);
    return false;
}

const struct runtime enclosed_runtime = { .prepare = prepare,
                                          .launch = launch_enclosed,
                                          .conclude = conclude,
                                          .pause = tree_hold,
                                          .terminate = tree_terminate,
                                          .kill = tree_kill,
                                          .measure = tree_footprint,
                                          .vitals = tree_vitals,
                                          .cpu_time = tree_cpu_time,
                                          .hides_daemon = true };
