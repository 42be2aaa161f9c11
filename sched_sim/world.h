/* The emulated host and servers around a real client core. Time jumps from event to event. */
#pragma once

#include "client/monitor/monitor.h"
#include "sched_sim/chance.h"

struct world;

struct alarm {
    struct heap_node node;
    void (*ring)(struct world *, struct alarm *);
};

/* What one project has got. Use is in instance-seconds. */
struct tally {
    double used[RESOURCES_MAX];
    double wasted[RESOURCES_MAX]; /* by jobs that missed their deadline */
    double lost[RESOURCES_MAX];   /* between a checkpoint and a stop */
    double fpops;                 /* of work done and not lost */
    long rpcs, report_rpcs, failed_rpcs;
    long jobs_fetched, jobs_finished, jobs_failed, deadlines_met, deadlines_missed;
    double max_report_delay;
    int running;
    double stopped_at, idle_cubes; /* for monotony, in computing time */
};

/* A project's server. */
struct site {
    const struct sim_project *spec;
    struct project *project;
    struct phase available, has_work;
    double sampled_at;
    struct rng rng;
    struct alarm answer;
    double disk_used;    /* as last measured */
    double disk_offered; /* in the request that is being answered */
    double day_start;
    int sent_today;
    struct tally tally;
};

/* A clock for jobs that run at the same rate. When the CPUs are overcommitted only its rate
 * changes, and no job's end time has to be updated. */
struct pace {
    double time, rate;
    struct heap ends;
};

/* For CPU jobs, for GPU jobs, and for the CPU time that GPU jobs use. */
enum { PACE_CPU, PACE_GPU, PACE_FEEDER, PACES };

struct logged_request {
    const struct site *site;
    double time;
    struct fetch_order order;
};

struct conditions {
    double duration;
    uint64_t seed;
    bool existing_jobs_only, server_uses_workload, round_robin_only, monitor;
    bool is_batch, keep_tasks; /* the duration is an allotment */
    /* If set, is called each time the client has come to rest, with when the next event is. */
    void (*observe)(void *context, const struct world *, double until);
    void *context;
};

enum { FIRST_REQUESTS = 16 };

struct world {
    struct scenario *scenario;
    struct client *client;
    struct conditions conditions;
    double start, now;
    struct phase phases[HOST_PHASES];
    struct site *sites; /* one for each of the scenario's projects */
    size_t site_count;
    struct heap alarms;
    struct monitor monitor;
    double disk_used;   /* the sum over the sites */
    int64_t last_given; /* the id of the last record that came from the scenario */

    struct pace paces[PACES];
    double cpus, feeder_cpus; /* that the running jobs want */
    struct heap reports;      /* jobs whose progress the client will see when it next wakes */
    bool sharing_changed;     /* a job of a tuned project has started or stopped */
    bool is_polling;
    struct alarm poll; /* at which the daemon would read the progress of jobs */

    /* The hours of computing at a known price, and their cost per kilowatt. */
    double priced_hours, cost;
    double available[RESOURCES_MAX]; /* seconds in which each resource could compute */
    struct rr_result first_decision[RESOURCES_MAX];
    struct logged_request first_requests[FIRST_REQUESTS];
    size_t first_request_count;
};

/* Runs a scenario, which it borrows, for the whole duration. */
void world_run(struct world *, struct scenario *, const struct conditions *);
void world_free(struct world *);

struct site *world_site(const struct world *, const struct project *);
void world_post(struct world *, struct event);
void world_set_alarm(struct world *, struct alarm *, double after);

/* server.c and sim_transfer.c: the net port. */
#define LINK_SPEED 1e6         /* bytes a second, for uploads */
#define URL_SCHEME "emulated:" /* in a download's URL, the seconds that it takes follow */
void server_call(void *world, struct project *);
void server_hang_up(void *world, struct project *);
void sim_transfer_start(void *world, struct transfer *);
void sim_transfer_cancel(void *world, struct transfer *);

/* dispatch.c: adds to a reply the jobs that a request calls for, at most `most`. */
long dispatch_jobs(struct world *, struct site *, struct reply *, long most);

/* jobs.c: the run port. */
struct run_port jobs_port(struct world *);
void jobs_review(struct world *); /* each time the client has come to rest */
double jobs_next_end(const struct world *);
void jobs_advance(struct world *, double seconds);
void jobs_post_events(struct world *);
void jobs_power_off(struct world *);
/* The server has the task's result, or the emulation is over. */
void jobs_settle(struct world *, const struct task *, bool reported);
void jobs_forget(struct world *, const struct task *);
