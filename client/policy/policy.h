/* The scheduling policy: which jobs run, which project is asked for how much work, and when results
 * are reported. It does no I/O. It reads the workload (model/workload.h) that the core keeps
 * current, and writes its decisions there.
 *
 * The core calls it in the order of this page: the round-robin simulation, the run plan, work fetch
 * and reporting. Each uses the results of those before it. */
#pragma once

#include "client/model/model.h"

/* 1. The round-robin simulation plays the queued jobs forward, with no new arrivals. It finds when
 * each resource falls idle, how much of that idle time each project could fill, and which jobs must
 * run ahead of their turn to meet a deadline. It takes O(jobs x (log instances + app versions)). */
void rr_sim_run(struct workload *, double now);
/* When the simulation must be run again; a time that has passed means at once. */
double rr_sim_expiry(const struct workload *);

/* The queue that came first on a device, and since when it has. It is only compared. */
struct tenure {
    const struct version_queue *queue;
    double since;
};

/* 2. The run plan says which jobs run now, and on which GPUs. */
struct run_plan {
    struct job **jobs; /* each has `assigned` set, and a started one also `chosen` */
    size_t count, capacity;
    unsigned idle; /* the resources that have free instances, one bit each */
    /* Until when those instances are kept for jobs that are being downloaded, or 0. */
    double awaited_until[RESOURCES_MAX];
    struct tenure tenures[RESOURCES_MAX][DEVICES_MAX];
};

/* Replaces the plan, and sets each project_resource's `gap`. Its cost grows with the number of
 * running jobs, and not with the length of the queue. */
void run_plan_make(struct run_plan *, struct workload *, double now);
void run_plan_free(struct run_plan *);
/* Why the last plan left a queued job out. */
enum wait_reason run_wait_reason(const struct workload *, const struct job *);

/* 3. Work fetch. The survey gives each project its priority and the reason, if any, why it may not
 * be asked for work. The other functions go by the last survey. */
void fetch_survey(struct workload *, double now);
/* Returns the project to ask for work now and fills in its order, or returns NULL. */
struct project_sched *fetch_choose(const struct workload *, double now, struct fetch_order *);
/* The work to ask for in a request that is sent for another purpose. It may be none. */
struct fetch_order fetch_piggyback(const struct workload *, const struct project_sched *,
                                   enum purpose, double now);
/* When the passing of time alone may next change fetch_choose's answer. */
double fetch_review_time(const struct workload *, double now);
/* When the project may next be needed for work, or INFINITY. */
double fetch_expected(const struct workload *, const struct project_sched *, double now);
/* Records that a request has been made or, with a NULL order, that it has ended. */
void fetch_note_request(struct project_sched *, const struct fetch_order *, double now);
/* Backs off each resource that was asked for and got no job, unless the user or a server had called
 * for the request. `asked` and `supplied` have one bit for each resource. */
void fetch_note_reply(struct project_sched *, enum purpose, unsigned asked, unsigned supplied,
                      struct rng *, double now);
unsigned order_resources(const struct fetch_order *); /* one bit for each that is asked for */

/* 4. Reporting. A finished task may be held so that it shares a request with later ones, or with
 * work fetch. Nothing is queued here, so the lookahead mode can change at any time. */
struct report_time {
    double due; /* INFINITY if there is nothing to report */
    enum report_reason why;
};

/* When the project's finished tasks get a request of their own, if no earlier one takes them. */
struct report_time report_time(const struct workload *, const struct project_sched *, double now);
/* Whether an instance is idle that the project might send work for once it has its results. */
bool report_is_awaited(const struct workload *, const struct project_sched *, double now);

/* Runtime estimates, in seconds. */

/* The whole run time as the server estimates it: the job's FLOPs over its app version's FLOPS. */
double estimate_static(const struct job *);
/* The factor that turns a queue's static estimates into the run times seen on this host. */
double estimate_correction(const struct version_queue *);
/* The duration_correction_factor for a request. Not every server applies one, so it is never above
 * 1, and the client scales the seconds that it asks for instead. */
double estimate_correction_sent(const struct project_sched *);
/* The run time left, which is always above zero. */
double estimate_remaining(const struct job *, double now);
/* The fraction done that the app reports or, if it reports none, one that fits the time left. */
double estimate_fraction(const struct job *, double now);
/* The job's mean cards_speed so far or, if it has not run, its speed on the best of its GPUs. */
double estimate_speed(const struct job *);
/* Learns from a new job the usual size and deadline of its app version's jobs. */
void estimate_note_arrival(const struct job *, double received);
/* Updates the correction of the job's queue, and optionally of its project, from its run time. */
void estimate_correct(const struct job *, bool for_project);

/* What the host can run. GPUs of one type may differ in speed, and in how many jobs the user wants
 * on each. `devices` has one bit for each GPU. */

/* Whether the CPUs and GPUs that are allowed now could run a job of this queue at all. */
bool queue_is_usable(const struct workload *, const struct version_queue *);
/* The fraction of one GPU that a job of the queue takes. */
double card_load(const struct workload *, const struct version_queue *, int device);
/* The instances that a job takes on these GPUs: queue_width, unless the user has set otherwise. */
double cards_width(const struct workload *, const struct version_queue *, uint64_t devices);
/* A job's speed on these GPUs, as a fraction of the speed that the server assumed; 1 for none. */
double cards_speed(const struct workload *, const struct version_queue *, uint64_t devices);

/* Resource shares, and recent estimated credit (REC), which measures what a project has had. */

/* The project's resource share. If every project's is zero, all count as equal. */
double share_of(const struct workload *, const struct project_sched *);
/* The FLOPS that one instance of a resource counts for in REC. */
double weight_of_instance(const struct workload *, int resource);
/* The FLOPS that the project's running jobs count for. */
double weight_of_running(const struct workload *, const struct project_sched *);
/* Credits each project for what it has run in the last `seconds`, and tracks its outages. */
void rec_advance(struct workload *, double seconds);

/* The end of a batch job's time. These restrict nothing while workload->batch_end is 0. */

/* How long before the end of an allotment of `seconds` its jobs should be done, so that one which
 * overruns can still finish and be uploaded. It is at least `last`, the time to shut down. */
double batch_end_margin(double seconds, double last);
/* Whether the job cannot finish in time. One that has begun is ruled out only by a wide margin. */
bool batch_end_rules_out(const struct workload *, const struct job *, double now);
/* When some project may next be asked for work, by the last survey; INFINITY if none will be. */
double batch_end_next_request(const struct workload *, double now);

/* Back-off: waits that double with each failure in a row. They are randomised, so that hosts do not
 * all return together. */
double backoff_doubling(struct rng *, int failures, double least, double most);
double backoff_contact(struct rng *, int failures);   /* from one minute to four hours */
void backoff_clear_resources(struct project_sched *); /* ends the back-off of each resource */
