/* The scheduling policy: what runs, which project is asked for how much work, and when results are
 * reported. Its functions are pure, and read the workload that the core keeps current. */
#pragma once

#include "client/policy/work_request.h"

/* estimate.c: How long a job will take. */

/* The whole run time, from the job's size and the version's speed alone (R8). */
double estimate_static(const struct job *);
/* What experience says that the static estimates of a queue must be multiplied by. */
double estimate_correction(const struct version_queue *);
/* Of the cards that it runs on, against the best; 1 for a CPU job or one that has not run. */
double estimate_speed(const struct job *);
/* The run time left; always above zero. */
double estimate_remaining(const struct job *, double now);
/* The app's own figure or, if it gives none, one that agrees with the time left. */
double estimate_fraction(const struct job *, double now);
/* The time left if the job turns out slow, or quick, by the spread of its queue's run times. */
double estimate_cautious(const struct job *, double now);
double estimate_hopeful(const struct job *, double now);
/* The factor by which an unstarted job's cautious estimate is the longer. */
double estimate_caution(const struct version_queue *);
/* The run time of the queue's next new job. */
double estimate_typical(const struct version_queue *);
/* The duration_correction_factor for a request. Not every server applies one, so it is never above
 * 1, and the seconds asked for are scaled here. */
double estimate_correction_sent(const struct project_sched *);

/* Learns from a job that has arrived what its app version needs. */
void estimate_note_arrival(const struct job *, double received);
/* Learns from a job that ran to a good end, for its queue and, if asked, for its project. */
void estimate_correct(const struct job *, bool for_project);

/* capacity.c: How many jobs of an app version the host can run. */

/* Whether the host, as it is allowed now, could run a job of this queue at all. */
bool queue_is_usable(const struct workload *, const struct version_queue *);
/* The most of its jobs that the host could run at one time, and that the user's limits then allow.
 * Both are at least 1. */
double queue_capacity(const struct workload *, const struct version_queue *);
double queue_concurrency(const struct workload *, const struct version_queue *);
/* The seconds until its last job would start at that concurrency, by the last simulation. */
double queue_backlog(const struct workload *, const struct version_queue *);
/* Whether its limits or its needs keep it to less of its resource than its project could use. */
bool queue_is_restricted(const struct workload *, const struct version_queue *);
/* Its likely part of the next work that its project sends for its resource; above zero. */
double queue_supplied_part(const struct version_queue *);
/* Whether its project has lately sent only other work for its resource. */
bool queue_is_dormant(const struct version_queue *);

/* gpu_speed.c: How the cards of one resource differ: in speed, and in the jobs that the user wants
 * on each. */

/* The part of one card that a job of the queue takes. */
double card_load(const struct workload *, const struct version_queue *, int device);
/* Like queue_width, for a job on these devices. */
double cards_width(const struct workload *, const struct version_queue *, uint64_t devices);
/* Its speed on them, as a part of that which the server assumed. 1 for no devices. */
double cards_speed(const struct workload *, const struct version_queue *, uint64_t devices);
/* The work that the queue's cards get done, as a part of what as many of the best card would. */
double cards_mean_speed(const struct workload *, const struct version_queue *);

/* priority.c: Recent estimated credit (REC), and the priority of a project that follows from it. */

/* The FLOPS that one instance, one job of a queue, and the whole host count for. */
double weight_of_instance(const struct workload *, int resource);
double weight_of_queue(const struct workload *, const struct version_queue *);
double weight_of_host(const struct workload *);

/* Credits each project for what it has had running over the last `seconds`, and notes its outages.
 */
void rec_advance(struct workload *, double seconds);

/* The FLOPs that a project has had lately or has queued, and half of its next job: the point at
 * which whole jobs divide most evenly. */
double work_credited(const struct workload *, const struct project_sched *);

/* From a project's parts of recent credit and of the shares. Higher goes first; -1 is fair. */
double priority_of(double credit_part, double share_part);
/* A project's share. If every share is zero, all count alike. */
double share_of(const struct workload *, const struct project_sched *);

/* rr_sim.c: The round-robin simulation: plays the queue forward, with no new arrivals, to see when
 * each resource runs dry, and how much of that each project could fill. */

#define IDLE_LEAD 180.0 /* an instance that falls idle this soon needs work now */

/* Fills workload->simulation and each supply's outlook, and marks the urgent jobs. It takes
 * O(jobs x (log instances + app versions)). */
void rr_sim_run(struct workload *, double now);

/* When the simulation must be made again; `now` or earlier means at once. A finished job does not
 * outdate it until a fixed part of the queue has finished, which keeps the cost a job constant.
 * The other changes to a long queue share a simulation if they come in quick succession. */
double rr_sim_expiry(const struct workload *);

/* The seconds until an instance falls idle, by the last simulation. */
double rr_sim_saturated(const struct workload *, int resource, double now);
/* Likewise for an instance that a new job of this project could use; INFINITY if none ever does. */
double rr_sim_need(const struct workload *, const struct project_resource *, double now);

/* Whether the project is asked only for instances that are about to fall idle. */
bool project_is_lean(const struct workload *, const struct project_sched *);
/* The seconds of work that a request to this project aims at. */
double project_buffer(const struct workload *, const struct project_sched *);

/* run_order.c: Which jobs run, and on which GPUs. */

struct run_plan {
    struct job **jobs; /* each has `assigned` set, and a started one `chosen` */
    size_t count, capacity;
    unsigned idle; /* the resources with room left, one bit each */

    double awaited_until[RESOURCES_MAX]; /* how long that room is kept for downloads, or 0 */
};

/* Replaces the plan, and sets each supply's gap. The cost follows the running jobs, not the
 * queue. */
void run_plan_make(struct run_plan *, struct workload *, double now);
void run_plan_free(struct run_plan *);

/* Why a job that the policy can see is not running. */
enum wait_reason run_wait_reason(const struct workload *, const struct job *);

/* fetch_reasons.c: Whether each project may be asked for work, and in which order (R2, R3, R6). */

#define UPLOAD_PATIENCE 300.0 /* a request waits this long for an upload */
#define ANSWER_PATIENCE 10.0  /* an idle instance waits this long for a slow project's answer */

/* Works out each project's priority and reasons from the simulation and the run plan. */
void fetch_survey(struct workload *, double now);

/* The most that a project may be asked for: what it can finish on time at its own share. */
double rsc_room(const struct project_resource *);

/* Whether the project counts as a source of work for a resource: it may be asked, or is held back
 * only for the moment or by the work that it has already sent. */
bool project_is_source(const struct project_sched *, int resource);

/* fetch.c: Work fetch: which project to ask, and for what. It goes by the last fetch_survey. */

/* The project to ask for work and the order for it, or NULL (R20, R25, R26). */
struct project_sched *fetch_choose(const struct workload *, double now, struct fetch_order *);
/* The order that rides with a request made for another purpose (R21, R27). It may be empty. */
struct fetch_order fetch_piggyback(const struct workload *, const struct project_sched *,
                                   enum purpose, double now);
/* Whether no other project is before it for a resource, or has been asked for it. */
bool fetch_is_first(const struct workload *, const struct project_sched *, int resource,
                    double now);
/* When the passing of time alone may next change fetch_choose's answer. */
double fetch_review_time(const struct workload *, double now);
/* When the project is expected to be asked for work, or INFINITY. */
double fetch_expected(const struct workload *, const struct project_sched *, double now);

/* A request has been made, or with NULL has ended. */
void fetch_note_request(struct project_sched *, const struct fetch_order *, double now);
/* Backs off each resource that was asked for in vain (R22 to R24). `supplied` has a bit for each
 * resource for which the reply brought a job. */
void fetch_note_reply(struct project_sched *, enum purpose, unsigned asked, unsigned supplied,
                      struct rng *, double now);

unsigned order_resources(const struct fetch_order *); /* one bit for each that is asked for */

/* report.c: Lookahead: when finished tasks get a request of their own. They also ride with any that
 * leaves earlier. Nothing is queued here, so the mode can change at any time without losing a
 * request. */

struct report_time {
    double due; /* INFINITY if there is nothing to report */
    enum report_reason why;
};

/* When the project's finished tasks call for a request. */
struct report_time report_time(const struct workload *, const struct project_sched *, double now);
/* Whether an instance is idle that the project might supply once it has its results. */
bool report_is_awaited(const struct workload *, const struct project_sched *, double now);

/* batch_end.c: The end of an allotment of time: which jobs can still end, and how much more may be
 * fetched. With no `closing` in the workload, none of this restricts anything. */

/* Jobs are to end this long before an allotment of `seconds` does, so that one which runs over
 * still ends, and its outputs can be sent. `last` is what the leaving itself takes. */
double batch_end_margin(double seconds, double last);

/* Whether the job is of no use here. One that has begun must be far from making it. */
bool batch_end_rules_out(const struct workload *, const struct job *, double now);

enum fetch_reason batch_end_reason(const struct workload *, const struct project_sched *,
                                   int resource, double now);
/* The seconds from now within which idle time may be filled with the project's jobs. */
double batch_end_horizon(const struct workload *, const struct project_sched *, int resource,
                         double now);
/* Cuts a request down to that, and has the server refuse the jobs that are too long. */
void batch_end_trim(const struct workload *, const struct project_sched *, int resource,
                    struct work_request *);
/* By the last survey, when a project may next be asked for work; INFINITY if none will. */
double batch_end_next_request(const struct workload *, double now);

/* From when results are reported at once. */
double batch_end_report_time(const struct workload *);

/* backoff.c: Waits that double with each failure, spread at random so that hosts do not return in
 * step. */

/* After failure number `failures` in a row. */
double backoff_contact(struct rng *, int failures);
double backoff_doubling(struct rng *, int failures, double least, double most);

/* After a request for a resource that brought no job. */
void backoff_resource(struct rng *, struct project_resource *, double now);
void backoff_resource_clear(struct project_resource *);
