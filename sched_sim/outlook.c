#include "sched_sim/outlook.h"

double outlook_a_day(const struct world *world, long count)
{
    return (double)count * DAY / greater(world->now - world->start, 1);
}

double outlook_idle(const struct world *world, int resource)
{
    double capacity =
        world->available[resource] * world->client->workload.resources[resource].count;
    double used = 0;
    for (size_t i = 0; i < world->site_count; i++)
        used += world->sites[i].tally.used[resource];
    return capacity > 0 ? greater(1 - used / capacity, 0) : 0;
}

void outlook_write_text(const struct world *world, struct buf *out)
{
    const struct workload *workload = &world->client->workload;
    const struct strings *assumed = &world->scenario->assumed;
    for (const struct site *site = world->sites; site < world->sites + world->site_count; site++) {
        text_add_printable(out, project_title(site->project));
        buf_printf(out,
                   _(": %.1f tasks a day, with %.0f%% of the computing for a share of %.0f%%\n"),
                   outlook_a_day(world, site->tally.jobs_finished),
                   100 * figures_received(world, site), 100 * figures_share(world, site));
    }
    for (int r = 0; r < workload->resource_count; r++)
        if (workload->resources[r].count)
            buf_printf(out, _("%s: idle for %.1f%% of the time in which it may compute\n"),
                       workload->resources[r].name, 100 * outlook_idle(world, r));
    buf_printf(out, _("Late tasks: %ld\n"), figures_of(world).deadlines_missed);
    if (assumed->count)
        buf_printf(out, "\n%s\n", _("What was assumed"));
    for (size_t i = 0; i < assumed->count; i++) {
        buf_puts(out, "  ");
        message_show_line(out, translator.spoken, assumed->items[i]);
        buf_putc(out, '\n');
    }
}

static void write_projects(const struct world *world, struct buf *out)
{
    json_open(out, "projects", '[');
    for (const struct site *site = world->sites; site < world->sites + world->site_count; site++) {
        json_open(out, NULL, '{');
        json_text(out, "name", project_title(site->project));
        json_text(out, "url", site->project->url);
        json_real(out, "tasks_a_day", outlook_a_day(world, site->tally.jobs_finished));
        json_int(out, "late_tasks", site->tally.deadlines_missed);
        json_real(out, "share", figures_share(world, site));
        json_real(out, "received", figures_received(world, site));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void outlook_write_json(const struct world *world, struct buf *out)
{
    const struct workload *workload = &world->client->workload;
    const struct strings *assumed = &world->scenario->assumed;
    struct figures figures = figures_of(world);
    json_open(out, "outlook", '{');
    json_real(out, "days", (world->now - world->start) / DAY);
    json_real(out, "tasks_a_day", outlook_a_day(world, figures.jobs_finished));
    json_real(out, "requests_a_day", outlook_a_day(world, figures.rpcs));
    json_int(out, "late_tasks", figures.deadlines_missed);
    write_projects(world, out);
    json_open(out, "resources", '[');
    for (int r = 0; r < workload->resource_count; r++)
        if (workload->resources[r].count) {
            json_open(out, NULL, '{');
            json_text(out, "name", workload->resources[r].name);
            json_real(out, "idle", outlook_idle(world, r));
            json_close(out, '}');
        }
    json_close(out, ']');
    json_open(out, "assumed", '[');
    for (size_t i = 0; i < assumed->count; i++) {
        struct buf text = { 0 };
        message_show(&text, translator.spoken, assumed->items[i]);
        json_text(out, NULL, buf_text(&text));
        buf_free(&text);
    }
    json_close(out, ']');
    json_close(out, '}');
}
