/* What is emulated: a client's state, and the facts about its host and its projects' servers that
 * the client is not told. docs/emulator.md describes the files. */
#pragma once

#include "sched_sim/sharing.h"

#define DEFAULT_LATENCY (10 * DAY)

/* Up and down periods of exponential length. */
struct pattern {
    double frac;   /* the part of the time that is up */
    double lambda; /* the mean length of an up period */
};

enum host_phase { HOST_ON, HOST_CONNECTED, HOST_ACTIVE, HOST_GPU_ACTIVE, HOST_PHASES };

struct normal {
    double mean, std_dev;
};

/* The finished tasks of an app's plan class on a real host. Later ones weigh more. */
struct past_runs {
    char *plan_class;
    size_t count;            /* of successes */
    double weight, failures; /* the summed weights of the successes, and of the failures */
    double seconds, squares; /* weighted sums over the successes */
    double fpops, latency;   /* the latest estimate, and the longest time to a deadline, or 0 */
    struct normal size;      /* the true size that follows */
};

struct sim_app {
    const struct app *app;
    double latency_bound, weight;
    double fpops_est, size_std_dev; /* the true size of a job */
    struct normal fpops;            /* the estimate that goes with it */
    double working_set;
    struct normal checkpoint_period; /* 0 means that no work is ever lost */
    double download_seconds, upload_seconds;
    double input_size; /* in bytes */
    double error_rate, temporary_exit_rate, temporary_exit_delay;
    int max_concurrent;
    struct sharing sharing;
    struct version **versions; /* what the server offers; copies without files */
    size_t version_count;
    struct past_runs *runs; /* only with --dir */
    size_t run_count;
};

struct sim_project {
    struct project *project;
    struct pattern available, has_work;
    double request_delay, rpc_seconds, transfer_failure_rate;
    int max_jobs_per_rpc, max_jobs_in_progress, max_jobs_per_day;
    bool aborts_late_jobs;
    struct sim_app *apps;
    size_t app_count;
};

/* Where a scenario comes from, and how it is changed. */
struct source {
    const char *prefix;     /* before each file's name */
    const char *directory;  /* a client's data directory, in place of that */
    const char *log_prefix; /* before log_flags.xml */
    struct strings changes; /* NAME=VALUE */
    bool include_empty_projects;
    bool quiet; /* no warnings */
};

struct scenario {
    struct log *log;
    struct client *client; /* configured, and not started */
    struct devices devices;
    struct pattern host[HOST_PHASES];
    struct sim_project *projects; /* alphabetical */
    size_t project_count;
    struct strings assumed;       /* messages: what was inferred or guessed about a real host */
    double cpu_part;              /* of their speed that the throttle leaves the CPUs */
    double disk_total, disk_free; /* the latter with no task's inputs on the disk */
    bool wants_log;
};

/* The caller frees the scenario either way. */
bool scenario_load(struct scenario *, const struct source *, uint64_t seed, struct error *);
void scenario_free(struct scenario *);

struct sim_project *scenario_project(const struct scenario *, const struct project *);
struct sim_app *scenario_app(const struct sim_project *, const struct app *);
/* Whether the server would send jobs for this version: it is the latest, and its device is there.
 */
bool scenario_offers(const struct scenario *, const struct version *);
/* The part of its speed that the throttle leaves the version. */
double scenario_throttle(const struct scenario *, const struct version *);
double scenario_disk_use(const struct project *); /* the bytes of its files that are there */
/* A copy of a version without its files. */
struct version *version_copy(const struct version *);

/* tags.c: a state_hooks function whose context is the scenario. */
struct xml_node;
bool scenario_read_tags(void *context, const struct xml_node *, struct record *, struct error *);
struct sim_project *scenario_add_project(struct scenario *, struct project *);
struct sim_app *scenario_add_app(struct sim_project *, const struct app *);
void scenario_add_gpu(struct scenario *, const char *type, int number, double peak_flops);

/* live.c: reads the current directory's state and accounts, and changes nothing in it. */
struct config;
bool scenario_read_live(struct scenario *, struct config *, struct error *);

/* change.c: applies one NAME=VALUE to the settings or to a project's share. */
bool scenario_change(struct scenario *, struct settings *, const char *change, struct error *);
/* Refuses jobs so small that emulating them would not end, wherever their figures came from. */
bool scenario_check_jobs(const struct scenario *, struct error *);
