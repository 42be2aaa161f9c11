/* What the policy knows: the host's resources, the projects that supply work, and their jobs.
 * policy/parts.h defines the terms, such as shortfall and urgent.
 *
 * The core embeds these structs in its own records and keeps them current, so no decision starts by
 * copying the queue. The policy writes only the members under "Decided", `learnt` and `scratch`,
 * and the back-offs and credit. Times are on the client's monotonic clock, in seconds. */
#pragma once

#include "client/model/absence.h"
#include "client/model/reasons.h"

enum { CPU = 0, RESOURCES_MAX = 8, DEVICES_MAX = 64 };

#define HOUR 3600.0
#define DAY 86400.0
#define SLACK 1e-6 /* sums of fractions such as 1/3 must still fit */

/* How one GPU differs from the others of its type. */
struct card_terms {
    double speed; /* as a fraction of the best GPU's; 0 counts as 1 */
    int jobs;     /* how many the user wants on it at once; 0 leaves that to each app version */
    bool suspended;
};

/* How a job of a tuned app version shares one GPU. */
struct card_share {
    int tuned_jobs; /* on it at once, or 0 if the tuner has not set that */
    double load;    /* the fraction of the GPU that the job takes */
    double speed;   /* as a fraction of its speed there without tuning */
};

/* The CPU, or all usable GPUs of one type. */
struct resource {
    char *name;          /* as servers spell it */
    int count;           /* the instances that may be used; 0 if the host has none */
    double flops;        /* the peak of one instance */
    double availability; /* the fraction of wall time in which it computes */
    double overstated;   /* the fraction by which servers will overestimate that availability */
    double wait;         /* the expected wait before it computes again: see absence.h */
    bool suspended;
    struct card_terms cards[DEVICES_MAX];
};

enum job_state {
    JOB_STARTED, /* has a slot, and perhaps a process */
    JOB_READY,
    JOB_DOWNLOADING, /* waits for downloads */
    JOB_HIDDEN,      /* suspended, deferred or finished: the policy does not see it */
};

struct job {
    struct version_queue *queue;
    struct link link;
    enum job_state state;
    bool running;
    bool paused;     /* in memory, and on its devices */
    bool resident;   /* it runs or is paused */
    bool lent;       /* it runs but is idle, so its CPUs count as free */
    bool slice_over; /* it has had its turn and has just checkpointed */
    bool finishing;  /* its work is done, and its outputs are about to be uploaded */
    bool stalled;    /* it waits for a download that has failed */
    bool favoured;   /* the user wants it to run next, and to its end */
    int64_t order;   /* of arrival */
    double fpops, memory, deadline;
    double pinned; /* the memory that it keeps even if it does not run */

    uint64_t devices; /* the GPUs that it runs on, one bit each */
    double elapsed;   /* run time up to `since` */
    double since;
    double withheld;         /* the fraction of the time since then that a CPU cap takes from it */
    double speed;            /* its mean cards_speed so far, or 0 */
    double fraction;         /* as last reported by the app, or 0 */
    double fraction_elapsed; /* the run time at that report */

    /* Decided. */
    bool chosen;
    bool late;     /* it cannot meet its deadline, and yields to those that can */
    bool critical; /* it is urgent, and can wait for no other */
    enum wait_reason why;
    uint64_t assigned; /* the GPUs that the plan gives it */
    struct link urgent_link;
};

/* The user's limit on the jobs of an app or a project that run at one time. */
struct quota {
    int most;      /* 0 for no limit */
    int used;      /* counted by policy/picker.c */
    bool is_tuned; /* it is the tuner's, and not the user's */
};

/* An earliest-deadline-first schedule of jobs that share some instances, as policy/deadline.c
 * builds it. */
struct edf_schedule {
    double places;       /* the jobs so far, divided by how many can run at once */
    double seconds;      /* until they are done */
    double urgent_until; /* jobs with deadlines up to this are urgent */
};

/* The jobs of one app version. They need the same resources, so what keeps one from running keeps
 * them all, and a decision skips the queue without looking at them. */
struct version_queue {
    struct project_sched *sched;
    struct link link;
    int resource;
    double cpus, gpus, flops;
    uint64_t devices;                /* the GPUs that can run it */
    struct quota *quota;             /* its app's */
    const struct card_share *shares; /* for each GPU; NULL unless tuning has changed `gpus` */
    double gain;     /* the work that an instance then does, over that without tuning */
    bool exclusive;  /* its jobs share no device with those of other queues */
    bool background; /* non-CPU-intensive: always runs, and takes no share of anything */
    bool fraction_exact, report_immediately;
    struct list jobs[JOB_HIDDEN]; /* each in order of joining, but the favoured first */

    /* What the policy has learnt from its latest jobs. */
    struct {
        double memory;
        double supplied;        /* recent work sent for it, fading as more comes for the resource */
        double latency;         /* the seconds from a new job's arrival to its deadline */
        double typical, latest; /* the estimated FLOPs of a usual job, and of the last to arrive */
        double pace, variance; /* real seconds for an estimated FLOP, and their relative variance */
        int samples;
        double turned_at; /* when one of its jobs last started or stopped */
        bool promised;    /* others were stopped for its next job, which has yet to start */
    } learnt;

    /* Decided. */
    bool has_late;
    struct list urgent; /* the jobs to run ahead of their turn, earliest deadline first */
    double first_deadline;
    double longest, work; /* the wall time of its longest job, and the instance-seconds of all */
    double drained;       /* seconds from the simulation until its last job starts */
    enum wait_reason why; /* of the last of its jobs that the run plan tried */

    /* Means nothing between two calls of the policy. */
    struct {
        double capacity; /* this and the next are deadline.c's */
        struct edf_schedule edf;
        struct job *next_urgent; /* run_order.c's */
        uint64_t holds;          /* holding.c's */
        struct job *cursor;      /* this and the rest are picker.c's */
        int rank;
        unsigned passed;
        double load;
    } scratch;
};

/* Why a scheduler is contacted. The numbers are those of <sched_rpc_pending>. */
enum purpose {
    PURPOSE_NONE,
    PURPOSE_USER,
    PURPOSE_REPORT,
    PURPOSE_FETCH,
    PURPOSE_TRICKLE,
    PURPOSE_MANAGER,
    PURPOSE_FIRST_CONTACT,
    PURPOSE_PROJECT,
};

/* How much of one resource a scheduler request asks for. */
struct work_request {
    double seconds, instances;
    double delay; /* an estimated_delay that makes the server refuse some apps, or 0 */
};

struct fetch_order {
    struct work_request resources[RESOURCES_MAX];
};

/* What the round-robin simulation foresees for one resource, or for the part of it that one
 * project's new jobs could use. */
struct rr_result {
    double shortfall; /* idle instance-seconds within the buffer */
    double idle;      /* instances idle now */
    double saturated; /* seconds until an instance falls idle */
};

/* One project's standing with one resource. */
struct project_resource {
    bool barred_by_preferences, no_apps;
    uint64_t excluded; /* the GPUs that the user keeps the whole project off */
    int deferred;      /* how many of its jobs are postponed */
    double backoff_interval, backoff_until;
    double running; /* instances in use now */

    /* Decided. */
    enum fetch_reason why;
    struct rr_result rr_result;
    double opening; /* the instances that fall idle within the buffer */
    double gap;     /* the instances that the run plan leaves idle, and that its jobs could use */
    double queued;  /* the instances that all its jobs would take */

    double work;   /* in its queue, in instance-seconds of wall time */
    double due;    /* the instances that its share entitles it to, among projects with work */
    double earned; /* the instances that would bring it level with the others */
    /* Of the jobs that it sends: */
    double reach;  /* the most instances that they can use */
    double length; /* the instance-seconds of a usual one, or 0 if that is not known */
    double width;  /* the instances of the narrowest, up to 1 */
    double window; /* the seconds within which a new one should be done, to be on time */
    double lead;   /* the seconds of them that are worth holding against an outage of the link */
    bool hopeless; /* none could be on time */
    bool in_turn;  /* the last run plan gave it an instance */
    bool steered;  /* the last request was meant to bring only some of its apps */
};

/* The finished tasks that a project has not yet acknowledged. */
struct backlog {
    size_t count;
    double oldest, deadline; /* the earliest end, and the earliest deadline */
    bool urgent;             /* one is marked "report immediately" */
};

/* A project's uploads that are moving or about to. */
struct uploads {
    size_t active;
    double since; /* when the first of them began */
    bool fetched; /* work has been asked for since */
};

struct project_sched {
    double share, rec;
    double correction; /* its duration correction factor */
    bool resetting, suspended, no_new_work, master_pending, background;
    struct quota quota;
    bool disk_full;       /* the disk preferences leave no room for another of its jobs */
    double job_bytes;     /* the size of the inputs that only its latest job uses */
    bool contact_failing; /* its last request failed */
    struct absence outage;
    double contact_after; /* no request is sent before this */
    double failing_until; /* no work is asked for before this, as its jobs keep failing */
    double answered_at;   /* of its last reply in this run of the client, or 0 */
    double request_delay; /* that came with the last work */
    double asking_since;  /* when the request that is still unanswered left, or 0 */
    unsigned asking;      /* the resources in that request, one bit each */
    bool out_of_work;     /* since its last work, even a report has brought none */
    size_t jobs, suspended_jobs, stalled_jobs, finishing_jobs;
    size_t uploading; /* finished jobs that are not reportable yet */
    struct uploads uploads;
    struct backlog backlog;
    struct list queues;

    /* Decided. */
    enum fetch_reason why;

    double fetch_priority;
    double queued_fpops; /* weighted as for REC */
    double next_finish;  /* the soonest that one of its jobs could finish */

    /* Means nothing between two calls of the policy. */
    struct {
        struct edf_schedule edf;    /* deadline.c's */
        double recent, share_part;  /* picker.c's */
        double load[RESOURCES_MAX]; /* likewise */
    } scratch;

    struct project_resource rsc[RESOURCES_MAX];
};

struct rr_sim {
    double at, life; /* when it was run, and for how long it stays valid */
    double outage;   /* seconds until any project that is not a backup can be reached */
    double feeders;  /* the CPUs that GPU jobs take */
    size_t jobs;     /* in it */
    size_t finished; /* how many of them have finished since */
    bool outdated;
    struct rr_result resources[RESOURCES_MAX];
    double stock[RESOURCES_MAX]; /* by how many seconds outages raise the buffer's marks */
};

/* How long a report may wait for something to join it. */
enum lookahead { LOOKAHEAD_NONE, LOOKAHEAD_AUTO, LOOKAHEAD_INFINITE };
#define LOOKAHEAD_CHOICES "none|auto|infinite"

struct workload {
    struct resource resources[RESOURCES_MAX];
    int resource_count;
    bool cpus_limited;    /* the user allows fewer CPUs than the host has */
    double memory;        /* for all running jobs together */
    double pinned_memory; /* the sum of `pinned`, including that of hidden jobs */
    double buffer_min, buffer_max, rec_half_life;
    double slice;        /* how long a job runs before another may take its turn */
    double offline_wait; /* the expected wait before the host is online again */
    double link_cover;   /* the seconds of work that outlast the link's outages, */
    double cover_most;   /* and the most that the user allows to be held against outages */
    double disk_free;    /* the bytes that projects may still take, */
    double disk_reserve; /* of which this much is only for devices that would idle */
    enum lookahead lookahead;
    bool report_immediately, prioritize_gpu, fetch_minimal_work, fetch_on_update;
    bool finishing;          /* the user wants no more jobs started */
    bool background_always;  /* non-CPU-intensive jobs run while computing is suspended */
    bool round_robin_only;   /* no job runs ahead of its turn */
    double batch_end;        /* when a batch job's tasks should be done, or 0 */
    bool batch_end_is_final; /* unfinished ones will not be resumed later */

    struct project_sched **projects; /* alphabetical */
    size_t project_count;

    /* Decided. */
    struct rr_sim rr_sim;
    struct project_sched **by_priority; /* work fetch's own order */
};

/* Inserts at `place` in the alphabetical order. */
void workload_add(struct workload *, struct project_sched *, size_t place);
void workload_remove(struct workload *, struct project_sched *);
void workload_free(struct workload *);
/* The index of a resource, which is added if it is new; -1 if there is no room for it. */
int workload_resource(struct workload *, const char *name);

/* Moves a job to the end of a queue, unless it is already there. */
void job_enqueue(struct workload *, struct job *, enum job_state);
/* Records why a job is hidden, in the two cases that affect work fetch and reporting. */
void job_favour(struct job *, bool favoured);
void job_set_absence(struct job *, bool stalled, bool finishing);
/* Starts or stops the job's run time, and counts its instances for its project. */
void job_set_running(struct job *, bool running, double now);
double job_elapsed(const struct job *, double now);
/* From now on, a CPU cap takes this fraction of the job's time. */
void job_withhold(struct job *, double part, double now);

/* Counts an upload that becomes active, or with -1 one that stops being so. */
void uploads_count(struct uploads *, int change, double now);

/* The instances of its own resource that one job takes. */
static inline double queue_width(const struct version_queue *queue)
{
    return queue->resource == CPU ? queue->cpus : queue->gpus;
}

static inline uint64_t device_bit(int device)
{
    return (uint64_t)1 << device;
}

static inline uint64_t all_devices(const struct resource *resource)
{
    return resource->count >= DEVICES_MAX ? UINT64_MAX : device_bit(resource->count) - 1;
}

/* Unlike fmin and fmax, these need no call into the maths library. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Over every queue of every project. `break` leaves only the project in hand. */
#define EACH_QUEUE(each, workload)                                                          \
    for (size_t each##_place = 0; each##_place < (workload)->project_count; each##_place++) \
        LIST_EACH (each, &(workload)->projects[each##_place]->queues, struct version_queue, link)
