#include "sched_sim/output.h"

#include "sched_sim/outlook.h"

const char *const figure_labels[FIGURES] = { N_("wasted fraction"), N_("Idle fraction"),
                                             N_("Share violation"), N_("Monotony"),
                                             N_("RPCs per job") };
const char *const figure_keys[FIGURES] = { "wasted", "idle", "share_violation", "monotony",
                                           "rpcs_per_job" };

void output_line(const struct world *world, struct buf *out)
{
    struct figures figures = figures_of(world);
    const double *values = figures.values;
    buf_printf(out, "wf %f if %f sv %f m %f r %f\n", values[WASTED], values[IDLE],
               values[SHARE_VIOLATION], values[MONOTONY], values[RPCS_PER_JOB]);
}

void output_figures(const struct world *world, struct buf *out)
{
    struct figures figures = figures_of(world);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        buf_printf(out, "%s %f\n", figure_labels[figure], figures.values[figure]);
}

static void summarise_project(const struct world *world, const struct site *site, struct buf *out)
{
    const struct tally *tally = &site->tally;
    const struct project_sched *sched = &site->project->sched;
    buf_putc(out, '\n');
    text_add_printable(out, project_title(site->project));
    buf_printf(out, _("\n  Share %.1f%%, received %.1f%%: %.3g FLOPs, of which %.3g late\n"),
               100 * figures_share(world, site), 100 * figures_received(world, site),
               figures_weigh(world, tally->used), figures_weigh(world, tally->wasted));
    buf_printf(out,
               _("  Jobs: %ld fetched, %ld finished, %ld failed; deadlines: %ld met, %ld missed\n"),
               tally->jobs_fetched, tally->jobs_finished, tally->jobs_failed, tally->deadlines_met,
               tally->deadlines_missed);
    buf_printf(out, _("  Requests: %ld answered, %ld of them to report; %ld unanswered\n"),
               tally->rpcs, tally->report_rpcs, tally->failed_rpcs);
    for (int r = 0; r < world->client->workload.resource_count; r++)
        if (world->client->workload.resources[r].count)
            buf_printf(out, _("  Work for %s at the end: %s\n"),
                       world->client->workload.resources[r].name,
                       _(fetch_reason_text(sched->why ? sched->why : sched->rsc[r].why)));
}

void output_conditions(const struct world *world, struct buf *out)
{
    const struct workload *workload = &world->client->workload;
    buf_printf(out, _("%.3g-day run, seed %llu, lookahead %s, buffer %.3g to %.3g days"),
               world->conditions.duration / DAY, (unsigned long long)world->conditions.seed,
               text_or_empty(world->client->settings.own.lookahead), workload->buffer_min / DAY,
               workload->buffer_max / DAY);
}

void output_device_time(const struct world *world, struct buf *out)
{
    struct buf message = { 0 };
    device_time_describe(world->client, "\n", &message);
    message_show(out, translator.spoken, message.data);
    buf_free(&message);
}

static void summarise_calls(const struct monitor_row *row, void *out)
{
    const struct call_counts *counts = row->counts;
    text_add_printable(out, row->project ? project_title(row->project) : "---");
    buf_printf(out, _(": %s %s: %lld calls, %lld done, %lld errors, %.0f bytes, %.0f s\n"),
               row->port, row->operation, (long long)counts->calls, (long long)counts->completed,
               (long long)counts->errors, counts->bytes, counts->seconds);
}

void output_summary(const struct world *world, struct buf *out)
{
    const struct workload *workload = &world->client->workload;
    double duration = world->conditions.duration, elapsed = world->now - world->start;
    outlook_write_text(world, out);
    buf_putc(out, '\n');
    output_conditions(world, out);
    buf_putc(out, '\n');
    for (int r = 0; r < workload->resource_count; r++) {
        const struct resource *resource = &workload->resources[r];
        if (resource->count)
            buf_printf(out, _("%d x %s of %.1f GFLOPS, available %.0f%% of the time\n"),
                       resource->count, resource->name, resource->flops / 1e9,
                       elapsed > 0 ? 100 * world->available[r] / elapsed : 0);
    }
    buf_putc(out, '\n');
    output_device_time(world, out);
    buf_puts(out, "\n\n");
    output_figures(world, out);
    if (world->conditions.is_batch) {
        struct buf message = { 0 };
        buf_printf(out, _("The job ends after %.0f of %.0f seconds\n"), elapsed, duration);
        allotment_describe(world->client, &message);
        message_show(out, translator.spoken, message.data);
        buf_free(&message);
        buf_putc(out, '\n');
    }
    if (world->priced_hours > 0)
        buf_printf(out,
                   _("Computing for %.1f hours at a mean price of %.4g costs %.4g a kilowatt\n"),
                   world->priced_hours, world->cost / world->priced_hours, world->cost);
    for (size_t i = 0; i < world->site_count; i++)
        summarise_project(world, &world->sites[i], out);
    if (world->conditions.monitor) {
        buf_putc(out, '\n');
        monitor_each(&world->monitor, summarise_calls, out);
    }
}

/* Resources' names come from the scenario, so they are escaped like any text. */
static void open_resource(const struct resource *resource, struct buf *out)
{
    json_text(out, NULL, resource->name);
    buf_putc(out, ':');
}

static void write_use(const struct world *world, const char *name, const double *use,
                      struct buf *out)
{
    const struct workload *workload = &world->client->workload;
    json_open(out, name, '{');
    for (int r = 0; r < workload->resource_count; r++)
        if (workload->resources[r].count) {
            open_resource(&workload->resources[r], out);
            json_real(out, NULL, use[r]);
        }
    json_close(out, '}');
}

static void write_tuning(struct buf *out, const struct project *project)
{
    json_open(out, "tuning", '[');
    LIST_EACH (version, &project->versions, struct version, link)
        LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link) {
            if (!tuning->points)
                continue;
            json_open(out, NULL, '{');
            json_text(out, "app", version->app_name);
            json_text(out, "device", tuning->device);
            json_int(out, "tasks", tuning->choice.tasks ? tuning->choice.tasks : tuning->base);
            json_real(out, "gain", tuner_point(tuning, tuning->choice.tasks).gain);
            json_close(out, '}');
        }
    json_close(out, ']');
}

static void write_project(const struct world *world, const struct site *site, struct buf *out)
{
    const struct tally *tally = &site->tally;
    json_open(out, NULL, '{');
    json_text(out, "name", project_title(site->project));
    json_real(out, "share", site->project->sched.share);
    write_use(world, "used", tally->used, out);
    write_use(world, "wasted", tally->wasted, out);
    write_use(world, "lost", tally->lost, out);
    json_int(out, "rpcs", tally->rpcs);
    json_int(out, "report_rpcs", tally->report_rpcs);
    json_int(out, "failed_rpcs", tally->failed_rpcs);
    json_int(out, "jobs_fetched", tally->jobs_fetched);
    json_int(out, "jobs_finished", tally->jobs_finished);
    json_int(out, "jobs_failed", tally->jobs_failed);
    json_int(out, "deadlines_missed", tally->deadlines_missed);
    json_real(out, "max_report_delay", tally->max_report_delay);
    json_real(out, "fpops_done", tally->fpops);
    write_tuning(out, site->project);
    json_close(out, '}');
}

static void write_request(const struct world *world, const struct logged_request *request,
                          struct buf *out)
{
    double seconds[RESOURCES_MAX], instances[RESOURCES_MAX];
    for (size_t r = 0; r < RESOURCES_MAX; r++) {
        seconds[r] = request->order.resources[r].seconds;
        instances[r] = request->order.resources[r].instances;
    }
    json_open(out, NULL, '{');
    json_real(out, "time", request->time);
    json_text(out, "project", project_title(request->site->project));
    write_use(world, "seconds", seconds, out);
    write_use(world, "instances", instances, out);
    json_close(out, '}');
}

static void write_resources(const struct world *world, struct buf *out)
{
    const struct workload *workload = &world->client->workload;
    json_open(out, "resources", '[');
    for (int r = 0; r < workload->resource_count; r++)
        if (workload->resources[r].count) {
            json_open(out, NULL, '{');
            json_text(out, "name", workload->resources[r].name);
            json_int(out, "instances", workload->resources[r].count);
            json_real(out, "flops", workload->resources[r].flops);
            json_real(out, "available_seconds", world->available[r]);
            json_close(out, '}');
        }
    json_close(out, ']');
    json_open(out, "first_decision", '{');
    for (int r = 0; r < workload->resource_count; r++)
        if (workload->resources[r].count) {
            open_resource(&workload->resources[r], out);
            json_open(out, NULL, '{');
            json_real(out, "shortfall", world->first_decision[r].shortfall);
            json_real(out, "idle", world->first_decision[r].idle);
            json_real(out, "saturated", world->first_decision[r].saturated);
            json_close(out, '}');
        }
    json_close(out, '}');
}

static void write_device(const struct client *client, const struct device_times *times,
                         struct buf *out)
{
    char *title = device_title(client, times->resource, times->instance);
    json_open(out, NULL, '{');
    json_text(out, "name", title);
    json_open(out, "time", '[');
    for (size_t i = 0; i < times->part_count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "state", device_state_key(times->parts[i].state));
        json_text(out, "cause", times->parts[i].cause);
        json_real(out, "seconds", times->parts[i].seconds);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    free(title);
}

static void write_calls(const struct monitor_row *row, void *out)
{
    json_open(out, NULL, '{');
    monitor_write_row(row, (struct row_writer){ json_text, json_int, json_real }, out);
    json_close(out, '}');
}

static void write_batch(const struct world *world, struct buf *out)
{
    struct allotment_outcome outcome = allotment_outcome(world->client);
    json_open(out, "batch", '{');
    json_real(out, "seconds", world->now - world->start);
    json_int(out, "given_back", (int64_t)world->client->allotment.returned);
    json_int(out, "kept", (int64_t)outcome.unfinished);
    json_int(out, "unreported", (int64_t)outcome.unsent);
    json_close(out, '}');
}

void output_json(const struct world *world, struct buf *out)
{
    struct figures figures = figures_of(world);
    json_open(out, NULL, '{');
    outlook_write_json(world, out);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        json_real(out, figure_keys[figure], figures.values[figure]);
    if (world->client->settings.prices.count)
        json_real(out, "cost_per_kilowatt", world->cost);
    if (world->conditions.is_batch)
        write_batch(world, out);
    write_resources(world, out);
    json_open(out, "devices", '[');
    for (size_t i = 0; i < world->client->device_time.device_count; i++)
        write_device(world->client, &world->client->device_time.devices[i], out);
    json_close(out, ']');
    json_open(out, "projects", '[');
    for (size_t i = 0; i < world->site_count; i++)
        write_project(world, &world->sites[i], out);
    json_close(out, ']');
    if (world->conditions.monitor) {
        json_open(out, "operations", '[');
        monitor_each(&world->monitor, write_calls, out);
        json_close(out, ']');
    }
    json_open(out, "first_requests", '[');
    for (size_t i = 0; i < world->first_request_count; i++)
        write_request(world, &world->first_requests[i], out);
    json_close(out, ']');
    json_close(out, '}');
    buf_putc(out, '\n');
}
