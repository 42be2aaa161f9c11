/* sched_sim: emulates a host, and writes the results. */
#include <stdio.h>

#include "config.h"
#include "lib/os/os.h"
#include "sched_sim/output.h"
#include "sched_sim/progress.h"
#include "sched_sim/sweep.h"
#include "sched_sim/trace.h"

struct emulation {
    const struct sim_flags *flags;
    const char *prefix; /* of the output files, or NULL for none */
    struct meter meter;
    struct trace trace;
    double start;
    FILE *log;
};

static void observe(void *context, const struct world *world, double until)
{
    struct emulation *emulation = context;
    meter_observe(&emulation->meter, world, until);
    if (emulation->flags->report)
        trace_observe(&emulation->trace, world, emulation->flags->delta, until);
}

static void print_message(void *context, const struct log_entry *message)
{
    const struct emulation *emulation = context;
    fprintf(emulation->log, "%.0f [%s] %s\n", message->time - emulation->start,
            message->project ? message->project : "---", message->text);
}

static FILE *create(const char *prefix, const char *name, struct error *error)
{
    char *path = text_format("%s%s", prefix, name);
    FILE *file = fopen(path, "wb");
    if (!file)
        error_system(error, ERR_OPEN, path);
    free(path);
    return file;
}

/* Takes the text. */
static bool save(const char *prefix, const char *name, struct buf *text, struct error *error)
{
    FILE *file = create(prefix, name, error);
    if (file)
        fputs(buf_text(text), file);
    buf_free(text);
    return file && fs_close(file, name, false, error);
}

static bool save_results(const struct emulation *emulation, const struct world *world,
                         struct error *error)
{
    static const struct {
        const char *name;
        void (*write)(const struct world *, struct buf *);
    } files[] = { { "results.dat", output_line },
                  { "results.txt", output_figures },
                  { "summary.txt", output_summary } };
    struct buf text = { 0 };
    translator.spoken = NULL; /* scripts read these */
    for (size_t i = 0; emulation->prefix && i < COUNT(files); i++) {
        files[i].write(world, &text);
        if (!save(emulation->prefix, files[i].name, &text, error))
            return false;
    }
    translator.spoken = translator.users;
    if (!emulation->flags->report)
        return true;
    report_write(world, &emulation->trace, &text);
    return save("", emulation->flags->report, &text, error);
}

static bool emulate(struct emulation *emulation, struct scenario *scenario, struct buf *out,
                    struct error *error)
{
    struct conditions conditions = sim_flags_conditions(emulation->flags);
    conditions.observe = observe;
    conditions.context = emulation;
    if (scenario->wants_log && emulation->prefix) {
        emulation->log = create(emulation->prefix, "log.txt", error);
        if (!emulation->log)
            return false;
        emulation->start = scenario->client->now;
        scenario->log->sink = print_message;
        scenario->log->context = emulation;
    }
    struct world world;
    translator.spoken = NULL;
    world_run(&world, scenario, &conditions);
    translator.spoken = translator.users;
    meter_end(&emulation->meter);
    scenario->log->sink = NULL;
    (emulation->flags->json ? output_json : output_summary)(&world, out);
    bool ok = (!emulation->log || fs_close(emulation->log, "log.txt", false, error)) &&
              save_results(emulation, &world, error);
    trace_free(&emulation->trace);
    world_free(&world);
    return ok;
}

static bool run_once(const struct sim_flags *flags, struct buf *out, struct error *error)
{
    /* The current directory may be the data directory, which is to stay as it is. */
    struct emulation emulation = { flags,
                                   flags->outfile_prefix || flags->dir ? flags->outfile_prefix
                                                                       : "./",
                                   .meter = meter_new(1) };
    struct source source = sim_flags_source(flags);
    struct scenario scenario;
    bool ok = scenario_load(&scenario, &source, (uint64_t)flags->seed, error) &&
              emulate(&emulation, &scenario, out, error);
    scenario_free(&scenario);
    strings_free(&source.changes);
    return ok;
}

int main(int argc, char **argv)
{
    struct sim_flags flags;
    struct error error;
    struct buf out = { 0 };
    platform_init();
    locale_init();
    bool ok = sim_flags_parse(&flags, argc, argv, &error);
    if (ok && (flags.help || flags.man))
        sim_flags_help(&out, flags.man);
    else if (ok && flags.version)
        buf_printf(&out, "sched_sim (%s)\n", PACKAGE_STRING);
    else if (ok)
        ok = (flags.sweep ? sweep_run : run_once)(&flags, &out, &error);
    if (ok && (fputs(buf_text(&out), stdout) == EOF || fflush(stdout) == EOF))
        ok = error_system(&error, ERR_WRITE, _("standard output"));
    if (!ok)
        message_print(stderr, "sched_sim: ", error.message);
    buf_free(&out);
    sim_flags_free(&flags);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
