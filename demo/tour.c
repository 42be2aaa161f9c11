#include "demo/tour.h"

#include <stdio.h>

#include "demo/child.h"
#include "demo/screen.h"

#define STALL_PATIENCE 90.0 /* seconds without any progress */

enum { BARS_MOST = 10 };

struct tour {
    struct project *project;
    struct child child;
    struct screen screen;
    bool introduced;
    size_t expected, reported, right;
    double progress;            /* the running tasks' fractions, added up */
    double moved_at, looked_at; /* when anything last changed, and was last shown */
};

static const char *why_unused(const struct project *project, enum kind kind)
{
    static const char *const absences[KINDS] = {
        [KIND_CUDA] = N_("not used: no NVIDIA card with a CUDA driver"),
        [KIND_OPENCL] = N_("not used: no GPU with an OpenCL driver and doubles"),
        [KIND_OPENCL_CPU] = N_("not used: no driver (Debian's is pocl-opencl-icd)"),
        [KIND_CONTAINER] = N_("not used: no rootless Podman (Debian's needs podman and uidmap)"),
    };
    if (!project->devices[kind])
        return _(absences[kind]);
    return project->programs[SYSTEM_NATIVE][kind].signature
               ? NULL
               : _("not used: the OpenCL app was not built");
}

static void introduce_devices(struct tour *tour)
{
    const struct project *project = tour->project;
    tour->introduced = true;
    screen_heading(&tour->screen, _("Devices"));
    for (enum kind kind = 0; kind < KINDS; kind++) {
        const char *why = why_unused(project, kind);
        screen_item(&tour->screen, why ? MARK_ABSENT : MARK_GOOD, _(sciences[kind].title),
                    why ? why : project->devices[kind]);
    }
    for (size_t i = 0; i < project->job_count; i++)
        tour->expected += !why_unused(project, project->jobs[i].kind);
    screen_heading(&tour->screen, _("Tasks"));
}

static void on_report(void *context, const struct job *job)
{
    struct tour *tour = context;
    tour->reported++;
    tour->right += job->state == JOB_RIGHT;
    tour->moved_at = monotonic_now();
    screen_item(&tour->screen, job->state == JOB_RIGHT ? MARK_GOOD : MARK_BAD, job->name,
                job->outcome);
}

static void show_progress(struct tour *tour)
{
    struct error ignored;
    struct rpc rpc = { 0 };
    const struct xml_node *results = NULL;
    if (child_connect(&tour->child, &rpc)) {
        xml_int(&rpc.arguments, "active_only", 1);
        results = rpc_call(&rpc, "get_results", "results", &ignored);
    }
    double progress = 0;
    int bars = 0;
    screen_clear(&tour->screen);
    XML_EACH (result, results) {
        const struct xml_node *active = xml_child(result, "active_task");
        double fraction = strtod(xml_child_text(active, "fraction_done"), NULL);
        progress += fraction;
        if (active && (tour->screen.live || (fraction > 0 && fraction < 1)) && bars++ < BARS_MOST)
            screen_bar(&tour->screen, xml_child_text(result, "name"), fraction,
                       fraction < 1 ? "" : _("finishing"));
    }
    if (progress != tour->progress)
        tour->moved_at = monotonic_now();
    tour->progress = progress;
    rpc_close(&rpc);
}

static bool watch(struct tour *tour, const volatile sig_atomic_t *interruption, struct error *error)
{
    double patience = STALL_PATIENCE + tour->project->pause;
    for (; !tour->introduced || tour->reported < tour->expected; fflush(stdout)) {
        project_serve(tour->project, 50);
        double now = monotonic_now();
        if (*interruption)
            return error_set(error, ERR_CANCELLED, _("interrupted"));
        if (!child_is_running(&tour->child))
            return error_set(error, ERR_EXEC, _("the client has exited"));
        if (now > tour->moved_at + patience)
            return error_set(error, ERR_EXEC, _("nothing has moved for %.0f seconds"), patience);
        if (!tour->introduced && tour->project->devices[KIND_CPU])
            introduce_devices(tour);
        if (tour->introduced && now > tour->looked_at + (tour->screen.live ? 0.2 : 1.5)) {
            tour->looked_at = now;
            show_progress(tour);
        }
    }
    return tour->right == tour->expected ||
           error_set(error, ERR_INVALID,
                     P_("%zu of %zu tasks did not give the right answer",
                        "%zu of %zu tasks did not give the right answer",
                        tour->expected - tour->right),
                     tour->expected - tour->right, tour->expected);
}

static void introduce(struct tour *tour)
{
    screen_heading(&tour->screen, _("Gleaner demo"));
    screen_line(&tour->screen,
                _("  A small BOINC project is serving signed apps at %s\n"
                  "  Gleaner is computing for it in %s"),
                tour->project->url, tour->child.directory);
}

static void conclude(struct tour *tour, double seconds)
{
    char *verdict = text_format(P_("%zu of %zu results are right, after %.1f seconds",
                                   "%zu of %zu results are right, after %.1f seconds", tour->right),
                                tour->right, tour->expected, seconds);
    screen_heading(&tour->screen, verdict);
    screen_line(&tour->screen,
                _("  The project checked each by another method. The directory is removed.\n"
                  "  To compute for a real project, start gleaner in a new directory and run\n"
                  "  boinccmd --project_attach URL KEY there.\n"));
    free(verdict);
}

bool tour_run(struct project *project, const char *daemon,
              const volatile sig_atomic_t *interruption, struct error *error)
{
    double began = monotonic_now();
    struct tour tour = { .project = project, .screen = screen_open(), .moved_at = began };
    project->on_report = on_report;
    project->context = &tour;
    bool ok = child_start(&tour.child, daemon, project, error);
    if (ok) {
        introduce(&tour);
        ok = watch(&tour, interruption, error);
        screen_clear(&tour.screen);
        fflush(stdout);
        if (!ok && !*interruption)
            child_print_log(&tour.child);
    }
    struct error removal;
    if (!child_stop(&tour.child, project, ok ? error : &removal))
        ok = false;
    if (ok)
        conclude(&tour, monotonic_now() - began);
    project->context = NULL;
    return ok;
}
