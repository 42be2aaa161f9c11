/* The invariants on seeded random hosts, in a world with all its troubles. */
#include "sched_sim/output.h"
#include "tests/unit/policy/sketch.h"

static int below(struct rng *rng, int count)
{
    return (int)(rng_next(rng) % (uint64_t)count);
}

static void maybe(struct rng *rng, struct buf *tags, const char *name, double low, double high)
{
    if (!below(rng, 3))
        buf_printf(tags, high - low > 1 ? "<%s>%.0f</%s>" : "<%s>%f</%s>", name,
                   rng_between(rng, low, high), name);
}

static void add_app(struct sketch *sketch, struct rng *rng, const char *name, int cpus, int gpus)
{
    static const double fractions[] = { 1, 1, 0.5, 0.33, 2 };
    struct buf tags = { 0 };
    double seconds = rng_between(rng, 600, 5 * HOUR);
    double gpu = gpus && below(rng, 2) ? fractions[below(rng, COUNT(fractions))] : 0;
    maybe(rng, &tags, "latency_bound", seconds, 3 * DAY);
    maybe(rng, &tags, "max_concurrent", 1, 4);
    maybe(rng, &tags, "working_set", 1e8, 5e9);
    maybe(rng, &tags, "size_std_dev", 0, seconds * 3e8);
    maybe(rng, &tags, "download_seconds", 1, 600);
    maybe(rng, &tags, "upload_seconds", 1, 600);
    maybe(rng, &tags, "error_rate", 0, 0.3);
    maybe(rng, &tags, "temporary_exit_rate", 0, 0.3);
    buf_printf(&tags, "<checkpoint_period><mean>%d</mean></checkpoint_period>",
               600 * below(rng, 4));
    buf_printf(&tags, "<fpops><mean>%f</mean></fpops>", 1e9 * seconds * rng_between(rng, 0.3, 2));
    sketch_app(sketch, name, seconds,
               gpu > 0         ? rng_between(rng, 0.1, 1)
               : below(rng, 3) ? 1
                               : 1 + below(rng, cpus),
               gpu, tags.data);
    for (int i = below(rng, 4); i > 0; i--)
        sketch_job(sketch, name, seconds, rng_between(rng, 0, 3 * DAY));
    buf_free(&tags);
}

static void add_project(struct sketch *sketch, struct rng *rng, const char *name)
{
    struct buf tags = { 0 };
    maybe(rng, &tags, "rec", 0, 5000);
    maybe(rng, &tags, "request_delay", 5, 900);
    maybe(rng, &tags, "rpc_seconds", 1, 30);
    maybe(rng, &tags, "max_jobs_per_rpc", 1, 10);
    maybe(rng, &tags, "max_jobs_in_progress", 1, 30);
    maybe(rng, &tags, "transfer_failure_rate", 0, 0.5);
    buf_puts(&tags, below(rng, 4) ? "" : "<available><frac>0.6</frac></available>");
    buf_puts(&tags, below(rng, 4) ? "" : "<has_work><frac>0.6</frac></has_work>");
    buf_puts(&tags, below(rng, 4) ? "" : "<aborts_late_jobs/>");
    sketch_project(sketch, name, 50 * below(rng, 5), buf_text(&tags));
    buf_free(&tags);
    if (below(rng, 4))
        return;
    char *path = text_format("projects/%s/app_config.xml", name);
    sketch_file(sketch, path,
                "<app_config><project_max_concurrent>3</project_max_concurrent></app_config>");
    free(path);
}

static char *run_host(uint64_t seed)
{
    static const char *const names[] = { "a", "b", "c", "d", "e" };
    static const char *const modes[] = { "auto", "none", "infinite" };
    struct rng rng = { seed };
    int cpus = 1 + below(&rng, 12), gpus = below(&rng, 4);
    struct sketch *sketch = sketch_new(cpus, gpus, 16e9);
    buf_puts(&sketch->state, "<time_stats>");
    maybe(&rng, &sketch->state, "on_frac", 0.3, 1);
    maybe(&rng, &sketch->state, "connected_frac", 0.3, 1);
    maybe(&rng, &sketch->state, "active_frac", 0.3, 1);
    maybe(&rng, &sketch->state, "gpu_active_frac", 0.3, 1);
    buf_puts(&sketch->state, "</time_stats>");
    for (int project = below(&rng, COUNT(names)); project >= 0; project--) {
        add_project(sketch, &rng, names[project]);
        for (int app = below(&rng, 3); app >= 0; app--)
            add_app(sketch, &rng, names[app], cpus, gpus);
    }
    if (below(&rng, 2))
        sketch_file(sketch, "cc_config.xml",
                    "<cc_config><options><exclude_gpu><url>http://a/</url><device_num>0"
                    "</device_num></exclude_gpu><exclude_gpu><url>http://b/</url><app>a</app>"
                    "<device_num>1</device_num></exclude_gpu></options></cc_config>");
    sketch_set(sketch, "max_ncpus_pct=%d", below(&rng, 2) ? 100 : 70);
    sketch_set(sketch, "work_buf_min_days=%f", rng_between(&rng, 0, 0.5));
    sketch_set(sketch, "work_buf_additional_days=%f", 0.25 * below(&rng, 3));
    sketch_set(sketch, "lookahead=%s", modes[below(&rng, COUNT(modes))]);
    sketch->conditions.seed = seed;
    sketch->conditions.server_uses_workload = !below(&rng, 4);
    sketch_run(sketch, 3 * DAY);
    for (int r = 0; r <= (gpus > 0); r++) {
        double part = 0;
        for (size_t i = 0; i < sketch->world.site_count && sketch->world.available[r] > 0; i++)
            part += sketch_part(sketch, i, r);
        ck_assert_double_le(part, 1 + SLACK);
    }
    struct buf json = { 0 };
    output_json(&sketch->world, &json);
    sketch_free(sketch);
    return buf_take(&json);
}

TEST_LOOP(the_invariants_hold_and_one_seed_gives_one_result, 200)
{
    char *first = run_host((uint64_t)_i), *second = run_host((uint64_t)_i);
    ck_assert(text_equal(first, second));
    free(first);
    free(second);
}
