#include "sched_sim/flags.h"

#include "lib/os/os.h"

#include <math.h>

#define DURATION_LONGEST (100 * 365 * DAY)
#define SEED_LARGEST 0x1p53
#define USUAL_PREFIX "../../"

/* clang-format off */
#define FLAG(member, arguments, ...) { FIELD(struct sim_flags, member, 0), arguments, .help = __VA_ARGS__ }
/* clang-format on */

static const struct flag options[] = {
    { .help = N_("Options") },
    FLAG(infile_prefix, "PREFIX",
         N_("put this before the scenario's file names; ../../ by default")),
    FLAG(dir, "DATA_DIR", N_("emulate the host of this data directory, which is only read")),
    FLAG(outfile_prefix, "PREFIX",
         N_("put this before results.dat, results.txt and summary.txt; ./ by default, and with "
            "--dir they are written only if it is given")),
    FLAG(duration, "DURATION",
         N_("emulate this long, in seconds or such as 12h or 10d; 1d by default")),
    FLAG(wall_time, "LIMIT", N_("emulate a batch job of this length, as with gleaner --wall_time")),
    FLAG(keep_tasks, NULL, N_("that job keeps its unfinished tasks")),
    FLAG(seed, "N", N_("seed the random numbers; 1 by default")),
    FLAG(lookahead, "MODE", N_("none, auto or infinite")),
    FLAG(set, "NAME=VALUE", N_("change a preference, an option or share:PROJECT; may be repeated")),
    FLAG(sweep, "NAME=A,B,C", N_("compare these values, and print a table")),
    FLAG(seeds, "N", N_("run each value of a sweep with this many seeds; 5 by default"),
         .least = 1),
    FLAG(json, NULL, N_("print the raw figures as JSON")),
    FLAG(monitor, NULL, N_("also print the client's calls on its ports, counted")),
    FLAG(report, "FILE", N_("write a page of plots")),
    FLAG(delta, "DURATION", N_("sample the plots this often; 60 by default")),
    FLAG(rec_half_life, "DURATION", N_("the half-life of recent credit")),
    FLAG(existing_jobs_only, NULL, N_("servers send nothing")),
    FLAG(server_uses_workload, NULL, N_("servers test deadlines against the client's whole queue")),
    FLAG(cpu_sched_rr_only, NULL, N_("run no job ahead of its turn for its deadline")),
    FLAG(include_empty_projects, NULL, N_("keep the projects that have no CPU-intensive app")),
    FLAG(help, NULL, N_("print this text")),
    FLAG(man, NULL, N_("print it as a man page")),
    FLAG(version, NULL, N_("print the version")),
    { .help = NULL },
};

static bool check(const struct sim_flags *flags, struct error *error)
{
    const char *problem =
        flags->duration < 1 || flags->duration > DURATION_LONGEST
            ? _("--duration must be from 1 second to 100 years")
        : flags->delta <= 0         ? _("--delta must be above 0")
        : flags->rec_half_life <= 0 ? _("--rec_half_life must be above 0")
        : flags->seed > SEED_LARGEST || flags->seed != floor(flags->seed)
            ? _("--seed must be a whole number that is not negative")
        : flags->dir && flags->infile_prefix ? _("--dir and --infile_prefix exclude each other")
        : flags->sweep && flags->report ? _("--report shows one run, and --sweep makes several")
                                        : NULL;
    return !problem || error_set(error, ERR_INVALID, "%s", problem);
}

static bool check_source(const struct sim_flags *flags, struct error *error)
{
    static const char usual[] = USUAL_PREFIX "client_state.xml";
    return flags->help || flags->man || flags->version || flags->dir || flags->infile_prefix ||
           fs_exists(usual) ||
           error_set(error, ERR_NOT_FOUND,
                     _("there is no %s; give --dir or --infile_prefix, or see --help"), usual);
}

bool sim_flags_parse(struct sim_flags *flags, int argc, char **argv, struct error *error)
{
    *flags = (struct sim_flags){
        .duration = DAY, .delta = 60, .rec_half_life = INFINITY, .seed = 1, .seeds = 5
    };
    if (!flag_table_parse(options, flags, argv + (argc > 0), error))
        return false;
    flags->duration = flags->wall_time > 0 ? flags->wall_time : flags->duration;
    return check(flags, error) && check_source(flags, error);
}

void sim_flags_free(struct sim_flags *flags)
{
    flag_table_free(options, flags);
}

void sim_flags_help(struct buf *out, bool man)
{
    struct usage usage = { out, man ? USAGE_MAN : USAGE_HELP };
    usage_begin(&usage, "sched_sim", _("Shows what Gleaner will fetch and run on a host"),
                "[OPTION]...");
    flag_table_describe(options, &usage);
}

struct source sim_flags_source(const struct sim_flags *flags)
{
    struct source source = { .prefix = flags->infile_prefix ? flags->infile_prefix : USUAL_PREFIX,
                             .directory = flags->dir,
                             .log_prefix = flags->outfile_prefix,
                             .include_empty_projects = flags->include_empty_projects };
    struct strings *changes = &source.changes;
    if (flags->lookahead)
        *ARRAY_ADD(changes->items, changes->count) = text_format("lookahead=%s", flags->lookahead);
    if (isfinite(flags->rec_half_life))
        *ARRAY_ADD(changes->items, changes->count) =
            text_format("rec_half_life_days=%.17g", flags->rec_half_life / DAY);
    for (size_t i = 0; i < flags->set.count; i++)
        strings_add(changes, flags->set.items[i]);
    return source;
}

struct conditions sim_flags_conditions(const struct sim_flags *flags)
{
    return (struct conditions){ .duration = flags->duration,
                                .seed = (uint64_t)flags->seed,
                                .is_batch = flags->wall_time > 0,
                                .keep_tasks = flags->keep_tasks,
                                .monitor = flags->monitor,
                                .existing_jobs_only = flags->existing_jobs_only,
                                .server_uses_workload = flags->server_uses_workload,
                                .round_robin_only = flags->cpu_sched_rr_only };
}
