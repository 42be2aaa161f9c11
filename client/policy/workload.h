/* What the policy knows: the host's resources, the projects that supply work, and their jobs.
 *
 * The core embeds these structs in its own records and keeps them current, so no decision starts
 * by copying the queue. The policy reads them and writes only members marked "decided". Times are
 * Unix seconds. */
#pragma once

#include "lib/heap.h"
#include "lib/list.h"

enum { CPU = 0, RESOURCES_MAX = 8, DEVICES_MAX = 64 };

#define HOUR 3600.0
#define DAY 86400.0
#define SLACK 1e-6 /* sums of fractions such as 1/3 must still fit */

/* The CPU, or all usable GPUs of one type. */
struct resource {
    char *name;          /* as servers spell it */
    int count;           /* the instances that may be used; 0 if the host has none */
    double flops;        /* the peak of one instance */
    double availability; /* the part of wall time in which it computes */
    bool suspended;
};

/* Why a job does not run. */
enum wait_reason {
    WAIT_TURN,
    WAIT_SUSPENDED,
    WAIT_NO_DEVICE,
    WAIT_CPUS,
    WAIT_MEMORY,
};

enum job_queue {
    QUEUE_STARTED, /* has a slot, and perhaps a process */
    QUEUE_READY,
    QUEUE_COMING, /* waits for downloads */
    QUEUE_NONE,   /* suspended, deferred or finished: the policy does not see it */
};

struct job {
    struct lane *lane;
    enum job_queue queue;
    struct link link;
    int64_t order; /* of arrival */
    double fpops, memory, deadline;

    bool running;
    bool slice_over;  /* it has had its turn and has just checkpointed */
    uint64_t devices; /* the GPUs that it runs on, one bit each */
    double elapsed;   /* run time up to `since` */
    double since;
    double fraction;         /* as last reported by the app, or 0 */
    double fraction_elapsed; /* the run time at that report */

    /* Decided. */
    bool chosen;
    uint64_t assigned;
    enum wait_reason why;
    struct link urgent_link;
    struct heap_node finish;
};

/* The jobs of one app version. They need the same resources, so what keeps one from running keeps
 * them all, and a decision skips the lane without looking at them. */
struct lane {
    struct supplier *supplier;
    struct link link;
    int resource;
    double cpus, gpus, flops;
    uint64_t devices; /* the GPUs that can run it */
    bool background;  /* non-CPU-intensive: always runs, and takes no share of anything */
    bool fraction_exact;
    struct list queues[QUEUE_NONE]; /* each in order of joining */

    struct job *cursor; /* decided: see picker.h */
};

/* Why a project is not asked for work, in the order tested. */
enum fetch_reason {
    FETCH_ALLOWED,
    FETCH_BACKGROUND_BUSY,
    FETCH_RESETTING,
    FETCH_SUSPENDED,
    FETCH_MASTER_PENDING,
    FETCH_NO_NEW_WORK,
    FETCH_DOWNLOAD_STALLED,
    FETCH_JOB_SUSPENDED,
    FETCH_TOO_MANY_UPLOADS,
    FETCH_TOO_MANY_JOBS,
    FETCH_JOBS_FAILING,
    FETCH_UNANSWERED,
    FETCH_CONTACT_BACKOFF,
    /* For one resource. */
    FETCH_NO_DEVICE,
    FETCH_RESOURCE_SUSPENDED,
    FETCH_PREFERENCES,
    FETCH_NO_APPS,
    FETCH_JOB_DEFERRED,
    FETCH_BACKUP_NOT_NEEDED,
    FETCH_RESOURCE_BACKOFF,
    FETCH_REASONS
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

/* One project's standing with one resource. */
struct supply {
    bool barred_by_preferences, no_apps;
    int deferred;
    double backoff_interval, backoff_until;
    double running; /* instances in use now */

    /* Decided. */
    enum fetch_reason why;
    double queued; /* the instances that all its jobs would take */
    int misses;    /* jobs that the forecast finishes late */
};

/* The finished tasks that a project has not yet acknowledged. */
struct backlog {
    size_t count;
    double oldest, deadline; /* the earliest end, and the earliest deadline */
    bool urgent;             /* one is marked "report immediately" */
};

struct supplier {
    double share, rec;
    double correction; /* scales the project's runtime estimates */
    bool resetting, suspended, no_new_work, master_pending, background;
    double contact_after, failing_until;
    double asking_since; /* when the request that is still unanswered left, or 0 */
    unsigned asking;     /* the resources in that request, one bit each */
    size_t jobs, suspended_jobs, uploading, stalled_downloads;
    struct backlog backlog;
    struct supply supplies[RESOURCES_MAX];
    struct list lanes;

    /* Decided. */
    enum fetch_reason why;
    double fetch_priority;
    double queued_fpops;
    double recent, load; /* see picker.h */
};

/* What the round-robin simulation foresees for one resource. */
struct outlook {
    double shortfall;   /* idle instance-seconds within the buffer */
    double idle;        /* instances idle now */
    double saturated;   /* seconds until an instance falls idle */
    double busy;        /* seconds until one is free of urgent jobs */
    struct list urgent; /* the jobs to run ahead of their turn, earliest deadline first */
};

struct forecast {
    double at;
    size_t jobs;     /* in it */
    size_t finished; /* of those, since */
    bool outdated;
    struct outlook resources[RESOURCES_MAX];
};

struct workload {
    struct resource resources[RESOURCES_MAX];
    int resource_count;
    bool cpus_limited; /* the user allows fewer CPUs than the host has */
    double memory;     /* for all running jobs together */
    double buffer_min, buffer_max, rec_half_life;
    bool report_immediately;

    struct supplier **suppliers; /* alphabetical */
    size_t supplier_count;

    /* Decided. */
    struct forecast forecast;
    struct supplier **by_priority; /* work fetch's own order */
};

/* Inserts at `place` in the alphabetical order. */
void workload_add(struct workload *, struct supplier *, size_t place);
void workload_remove(struct workload *, struct supplier *);
void workload_free(struct workload *);
/* The index of a resource, which is added if it is new; -1 if there is no room for it. */
int workload_resource(struct workload *, const char *name);

/* Moves a job to the end of a queue, unless it is already there. */
void job_enqueue(struct workload *, struct job *, enum job_queue);
/* Starts or stops its clock, and its project's. */
void job_set_running(struct job *, bool running, double now);
double job_elapsed(const struct job *, double now);

/* Whether the host, as it is allowed now, could run a job of this lane at all. */
bool lane_is_usable(const struct workload *, const struct lane *);
/* The instances of its own resource that one job takes. */
double lane_width(const struct lane *);

static inline uint64_t device_bit(int device)
{
    return (uint64_t)1 << device;
}
