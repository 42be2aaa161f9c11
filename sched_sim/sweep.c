#include "sched_sim/sweep.h"

#include <math.h>

#include "sched_sim/outlook.h"
#include "sched_sim/output.h"
#include "sched_sim/progress.h"

enum { COLUMN = 18 };
enum { TASKS_A_DAY, IDLE_PERCENT, LATE_TASKS, REQUESTS_A_DAY, PLAIN_FIGURES };

struct spread {
    double count, mean, squares;
};

struct row {
    char *value;
    struct spread plain[PLAIN_FIGURES], figures[FIGURES];
    struct spread jobs, cost; /* only where there are prices */
};

/* By Welford's method. */
static void spread_add(struct spread *spread, double value)
{
    double change = value - spread->mean;
    spread->mean += change / ++spread->count;
    spread->squares += change * (value - spread->mean);
}

static double deviation(const struct spread *spread)
{
    return spread->count > 1 ? sqrt(spread->squares / (spread->count - 1)) : 0;
}

static void add_run(struct row *row, const struct world *world)
{
    struct figures figures = figures_of(world);
    spread_add(&row->plain[TASKS_A_DAY], outlook_a_day(world, figures.jobs_finished));
    spread_add(&row->plain[IDLE_PERCENT], 100 * figures.values[IDLE]);
    spread_add(&row->plain[LATE_TASKS], (double)figures.deadlines_missed);
    spread_add(&row->plain[REQUESTS_A_DAY], outlook_a_day(world, figures.rpcs));
    for (enum figure figure = 0; figure < FIGURES; figure++)
        spread_add(&row->figures[figure], figures.values[figure]);
    if (world->client->settings.prices.count) {
        spread_add(&row->jobs, (double)figures.jobs_finished);
        spread_add(&row->cost, world->cost);
    }
}

static bool run_row(const struct sim_flags *flags, const char *name, struct row *row,
                    struct meter *meter, struct error *error)
{
    struct source source = sim_flags_source(flags);
    struct conditions conditions = sim_flags_conditions(flags);
    conditions.observe = meter_observe;
    conditions.context = meter;
    *ARRAY_ADD(source.changes.items, source.changes.count) = text_format("%s=%s", name, row->value);
    bool ok = true;
    for (int i = 0; ok && i < flags->seeds; i++, conditions.seed++) {
        struct scenario scenario;
        source.quiet = meter->runs_done > 0;
        ok = scenario_load(&scenario, &source, conditions.seed, error);
        if (ok) {
            struct world world;
            world_run(&world, &scenario, &conditions);
            add_run(row, &world);
            world_free(&world);
        }
        scenario_free(&scenario);
        meter->runs_done++;
    }
    strings_free(&source.changes);
    return ok;
}

static void write_table(const char *name, const struct row *rows, size_t count, struct buf *out)
{
    int width = (int)strlen(name);
    for (size_t i = 0; i < count; i++)
        width = (int)greater(width, (double)strlen(rows[i].value));
    buf_printf(out, "%-*s%*s%*s%*s%*s", width, name, COLUMN, _("Tasks a day"), COLUMN,
               _("Idle time, %"), COLUMN, _("Late tasks"), COLUMN, _("Requests a day"));
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, "\n%-*s", width, rows[i].value);
        for (const struct spread *each = rows[i].plain; each < rows[i].plain + PLAIN_FIGURES;
             each++)
            buf_printf(out, "%*.1f ± %-5.1f", COLUMN - 8, each->mean, deviation(each));
    }
    buf_printf(out, "\n\n%-*s", width, name);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        buf_printf(out, "%*s", COLUMN, figure_labels[figure]);
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, "\n%-*s", width, rows[i].value);
        for (const struct spread *each = rows[i].figures; each < rows[i].figures + FIGURES; each++)
            buf_printf(out, "%*.3f ± %.3f", COLUMN - 8, each->mean, deviation(each));
    }
    buf_printf(
        out,
        _("\nMean ± standard deviation over %.0f seeds. In the second table, lower is better.\n"),
        rows->figures->count);
    for (size_t i = 0; i < count && rows[i].cost.count > 0; i++)
        buf_printf(out, _("%s=%s: finished jobs %.0f, cost of a kilowatt %.4g\n"), name,
                   rows[i].value, rows[i].jobs.mean, rows[i].cost.mean);
}

static void write_spread(struct buf *out, const char *key, const struct spread *spread)
{
    json_open(out, key, '{');
    json_real(out, "mean", spread->mean);
    json_real(out, "std_dev", deviation(spread));
    json_close(out, '}');
}

static void write_json(const struct row *rows, size_t count, struct buf *out)
{
    json_open(out, NULL, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "value", rows[i].value);
        write_spread(out, "tasks_a_day", &rows[i].plain[TASKS_A_DAY]);
        write_spread(out, "late_tasks", &rows[i].plain[LATE_TASKS]);
        write_spread(out, "requests_a_day", &rows[i].plain[REQUESTS_A_DAY]);
        for (enum figure figure = 0; figure < FIGURES; figure++)
            write_spread(out, figure_keys[figure], &rows[i].figures[figure]);
        if (rows[i].cost.count > 0) {
            write_spread(out, "jobs_finished", &rows[i].jobs);
            write_spread(out, "cost_per_kilowatt", &rows[i].cost);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
    buf_putc(out, '\n');
}

bool sweep_run(const struct sim_flags *flags, struct buf *out, struct error *error)
{
    const char *at = strrchr(flags->sweep, '=');
    if (!at)
        return error_set(error, ERR_INVALID, _("--sweep needs NAME=A,B,C"));
    char *name = xstrndup(flags->sweep, (size_t)(at - flags->sweep));
    struct row *rows = NULL;
    size_t count = 0;
    for (size_t length = 0; *at++; at += length) {
        length = strcspn(at, ",");
        ARRAY_ADD(rows, count)->value = xstrndup(at, length);
    }
    struct meter meter = meter_new((double)count * flags->seeds);
    bool ok = rows != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = run_row(flags, name, &rows[i], &meter, error);
    meter_end(&meter);
    if (ok && flags->json)
        write_json(rows, count, out);
    else if (ok)
        write_table(name, rows, count, out);
    for (size_t i = 0; i < count; i++)
        free(rows[i].value);
    free(rows);
    free(name);
    return ok;
}
