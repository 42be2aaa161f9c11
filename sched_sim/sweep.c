#include "sched_sim/sweep.h"

#include <math.h>

#include "lib/json.h"
#include "sched_sim/output.h"
#include "sched_sim/progress.h"

enum { COLUMN = 18 };

struct spread {
    double count, mean, squares;
};

struct row {
    char *value;
    struct spread figures[FIGURES];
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

static void observe(void *meter, const struct world *world, double until)
{
    meter_show(meter, (until - world->start) / world->conditions.duration);
}

static bool run_row(const struct sim_flags *flags, const char *name, struct row *row,
                    struct meter *meter, struct error *error)
{
    struct source source = sim_flags_source(flags);
    struct conditions conditions = sim_flags_conditions(flags);
    conditions.observe = observe;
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
            struct figures figures = figures_of(&world);
            for (enum figure figure = 0; figure < FIGURES; figure++)
                spread_add(&row->figures[figure], figures.values[figure]);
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
    buf_printf(out, "%-*s", width, name);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        buf_printf(out, "%*s", COLUMN, figure_label(figure));
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, "\n%-*s", width, rows[i].value);
        for (const struct spread *each = rows[i].figures; each < rows[i].figures + FIGURES; each++)
            buf_printf(out, "%*.3f ± %.3f", COLUMN - 8, each->mean, deviation(each));
    }
    buf_printf(out, _("\nMean ± standard deviation over %.0f seeds. Lower is better.\n"),
               rows->figures->count);
}

static void write_json(const struct row *rows, size_t count, struct buf *out)
{
    json_open(out, NULL, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "value", rows[i].value);
        for (enum figure figure = 0; figure < FIGURES; figure++) {
            json_open(out, figure_key(figure), '{');
            json_real(out, "mean", rows[i].figures[figure].mean);
            json_real(out, "std_dev", deviation(&rows[i].figures[figure]));
            json_close(out, '}');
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
