/* What the policy's files share with each other. These terms are used throughout:
 *
 * instance    one CPU or one GPU; amounts of work are in instance-seconds of wall time
 * queue       the jobs of one app version; its width is the instances that one of them takes
 * buffer      the seconds of work that the user wants on hand
 * shortfall   the instance-seconds that would be idle within the buffer
 * latency     the time from a job's arrival to its deadline (a server's delay_bound)
 * urgent      a job that must run ahead of its project's turn, or some deadline would be missed
 * critical    an urgent job that would miss its own deadline if it waited at all
 * late        a job that will miss its deadline whatever is done */
#pragma once

#include <math.h>

#include "client/policy/policy.h"

#define IDLE_LEAD 180.0       /* an instance that falls idle this soon needs work now */
#define UPLOAD_PATIENCE 300.0 /* a request for work waits this long for an upload to end */
#define ANSWER_PATIENCE 10.0  /* an idle instance waits this long for a slow project's reply */
#define REVIEW_SHORTEST 60.0  /* the least time between reviews that only the clock calls for */

/* estimate.c */
/* The time left if the job turns out slow, or fast, given how much its queue's run times vary. */
double estimate_cautious(const struct job *, double now);
double estimate_hopeful(const struct job *, double now);
/* The ratio of an unstarted job's cautious estimate to its plain one. */
double estimate_caution(const struct version_queue *);
/* The expected wall time of the next job that arrives for the queue. */
double estimate_typical(const struct workload *, const struct version_queue *);

/* capacity.c */
/* Whether the queue's jobs can run now, and take instances of this resource when they do. */
bool queue_competes(const struct workload *, const struct version_queue *, int resource);
/* How many of its jobs can run at once, and at least 1. Capacity goes by the hardware and the
 * memory, and concurrency also by the user's max_concurrent limits. */
double queue_capacity(const struct workload *, const struct version_queue *);
double queue_concurrency(const struct workload *, const struct version_queue *);
/* The seconds until its last job would start at that concurrency, by the last simulation. */
double queue_backlog(const struct workload *, const struct version_queue *);
/* Whether it can fill fewer instances than its project may use, as with max_concurrent 2 on eight
 * CPUs. */
bool queue_is_restricted(const struct workload *, const struct version_queue *);
/* The fraction of the project's next work for the resource that is likely to be for this queue. It
 * is always above zero. */
double queue_supplied_part(const struct version_queue *);
/* Whether it is empty, and its project has lately sent work only for other queues. */
bool queue_is_dormant(const struct version_queue *);

/* gpus.c */
/* The mean speed of the queue's GPUs, as a fraction of the best GPU's. */
double cards_mean_speed(const struct workload *, const struct version_queue *);
/* As many of the candidates as one job needs, those of lowest cost first; 0 if they are too few. */
uint64_t cards_choose(const struct version_queue *, uint64_t candidates, const double *costs);
/* Adds one job to the loads of these GPUs or, with `jobs` -1, takes one off. */
void cards_add_load(const struct workload *, const struct version_queue *, uint64_t devices,
                    int jobs, double *loads);

/* holding.c. Each member has a bit for each device, in the plan that is being made. */
struct holdings {
    struct tenure (*tenures)[DEVICES_MAX];
    uint64_t taken[RESOURCES_MAX], held[RESOURCES_MAX]; /* by any job, and by an exclusive one */
    uint64_t closed[RESOURCES_MAX];                     /* to more jobs, until it is empty */
};

uint64_t holding_barred(const struct holdings *, const struct version_queue *);
void holding_take(struct holdings *, struct version_queue *, uint64_t devices, double now);
/* It is the turn of a queue that is barred. Closes a device that was taken before `since`. */
void holding_claim(struct holdings *, const struct version_queue *, double since);

/* priority.c */
/* The FLOPS that one running job of a queue, and the whole host, count for in REC. */
double weight_of_queue(const struct workload *, const struct version_queue *);
double weight_of_host(const struct workload *);
/* The REC that this many FLOPs add. */
double rec_of(const struct workload *, double flops);
/* Whether its jobs do not fit beside those of a limited project that its own is ahead of. */
bool queue_crowds_out(const struct workload *, const struct version_queue *);
/* Sets each project's `earned` for a resource, by the last survey. */
void shares_divide(const struct workload *, int resource);
/* Whether the first project has had more REC for its share than the second. */
bool project_is_ahead(const struct project_sched *, const struct project_sched *);
/* Whether it has earned all that its limits let it use, which is less than the whole resource. */
bool project_is_limited(const struct workload *, const struct project_sched *, int resource);
/* A priority, from a project's fractions of all REC and of all shares. Higher goes first: 0 has had
 * nothing, -1 exactly its share, and -2 twice its share. */
double priority_of(double credit_part, double share_part);

/* picker.c hands out jobs in the order that resource shares call for: the first job of the project
 * with the highest priority, which falls with each job that the project is given. It also counts
 * those jobs against the memory and max_concurrent limits. The simulation and the run plan both use
 * it, so the simulation predicts what will really run. */

/* Within a project, jobs are taken by rank and then in order of arrival. */
enum rank { RANK_RUNNING, RANK_PREEMPTED, RANK_READY, RANK_DOWNLOADING };

struct picker {
    struct workload *workload;
    enum rank last_rank; /* jobs of later ranks are not offered; it may be raised at any time */
    unsigned round;      /* raising it offers again the queues that were passed over */
    double memory;       /* that the charged jobs need */
};

/* Only one picker may use a workload at a time. */
struct picker picker_begin(struct workload *, enum rank last_rank);
/* The next job for a resource, or NULL. It is offered again until it is skipped or its queue is
 * passed over. With `unchosen`, jobs that the run plan has already chosen are left out. */
struct job *picker_peek(struct picker *, int resource, bool unchosen);
void picker_skip(struct version_queue *); /* goes on to the queue's next job */
/* Offers no more jobs of the queue in this round. */
void picker_pass(const struct picker *, struct version_queue *);
/* Counts a job as running or, with `jobs` -1, as ended. */
void picker_charge(struct picker *, const struct job *, int jobs);
/* The limit that one more job would exceed, or WAIT_TURN if there is none. */
enum wait_reason picker_obstacle(const struct picker *, const struct version_queue *,
                                 double memory);
/* How many more jobs of the queue those limits allow, which may be INFINITY. */
double picker_headroom(const struct picker *, const struct version_queue *);

/* vacancy.c */
struct vacancy {
    int resource;
    double instances;    /* that are free */
    const double *loads; /* of each GPU */
    bool whole_jobs;     /* count only what whole jobs fill: a 4-CPU job cannot use 3 free CPUs */
    const struct holdings *holdings; /* the run plan's, or NULL */
};

/* How many of the free instances the project's new jobs could use. */
double vacancy_for(const struct picker *, const struct project_sched *, const struct vacancy *);

/* gaps.c. `until` keeps the time up to which the vacancy waits for a download, or 0. */
void gaps_offer(const struct picker *, const struct vacancy *, double *until, double now);

/* rr_sim.c */
/* The seconds until an instance falls idle that a new job of the project could use, or INFINITY. */
double rr_sim_need(const struct workload *, const struct project_resource *, double now);

/* deadline.c */
/* The seconds within which a job of the queue should be planned to finish, if its deadline is
 * `seconds` away. It allows for time off and for reporting, and may be negative. */
double deadline_budget(const struct workload *, const struct version_queue *, double seconds);
/* The expected wait before the project can be reached, from its outages and the network's. */
double deadline_contact_wait(const struct workload *, const struct project_sched *);
/* Ends a simulation: marks the late and the critical jobs, and fills each queue's urgent list. */
void deadlines_review(struct workload *, double now);
/* Whether `a` runs before `b` when both are urgent. */
bool deadline_goes_before(const struct job *a, const struct job *b);

/* buffer.c */
void buffer_review(struct workload *, double now); /* begins a simulation */
/* Whether the project is asked only for instances that are about to fall idle, and not to fill the
 * buffer. A backup project is one such. */
bool project_is_lean(const struct workload *, const struct project_sched *);
double buffer_low_mark(const struct workload *, const struct project_sched *, int resource);
double buffer_high_mark(const struct workload *, const struct project_sched *, int resource);

/* room.c */
/* Ends a simulation: sums up the jobs that the project sends for the resource. */
void room_review(const struct workload *, struct project_sched *, int resource);
/* How much more work the project could finish on time, at the rate that it has earned. */
double room_on_time(const struct project_resource *);
/* Cuts a request down to what the project's restricted apps and the disk can take. Returns the
 * reason if they can take nothing. */
enum fetch_reason room_trim(const struct workload *, const struct project_sched *, int resource,
                            struct work_request *);

/* fetch_reasons.c */
/* Whether the project can be counted on to send work for the resource: it may be asked now, or is
 * held back only briefly or by the work that it has already sent. */
bool project_is_source(const struct project_sched *, int resource);

/* work_request.c */
/* How much of a resource to ask for, which is at least one second. */
struct work_request work_request_size(const struct workload *, const struct project_sched *,
                                      int resource);
/* The first request to a new project asks only for enough jobs to start on. */
struct work_request work_request_first(const struct workload *, const struct project_sched *,
                                       int resource);

/* batch_end.c */
enum fetch_reason batch_end_reason(const struct workload *, const struct project_sched *,
                                   int resource, double now);
/* The seconds from now within which idle time may be filled with the project's jobs. */
double batch_end_horizon(const struct workload *, const struct project_sched *, int resource,
                         double now);
/* Cuts a request down to that horizon, and makes the server refuse jobs that are too long. */
void batch_end_trim(const struct workload *, const struct project_sched *, int resource,
                    struct work_request *);
