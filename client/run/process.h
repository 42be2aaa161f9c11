/* Shared by the files of the run port. */
#pragma once

#include <stdatomic.h>

#include "client/run/run.h"
#include "client/run/runtime_trial.h"
#include "client/run/slot.h"
#include "client/run/stopping.h"
#include "client/run/stores.h"

/* The port's times are on the monotonic clock. */
struct run {
    uv_loop_t *loop;
    struct client *client;
    char *directory;          /* the data directory, as apps are told it */
    struct sandbox *sandbox;  /* NULL if the system cannot confine */
    struct strings survivors; /* see survivors_find */
    struct list rehearsals;   /* see rehearsal.c */
    unsigned rehearsals_begun;
    struct runtime_trials *runtime_trials;
    struct stores *stores;
    struct list processes;
    int apps; /* also those that are starting or ending */
    uv_timer_t timer;
    double next_tick, watched_until;
    double timer_set, timer_due; /* see absence.c */
    int sampling;                /* batches of samples on workers */
    struct file_watcher *watcher;
    int deliveries;                /* files on their way into slots */
    struct cap_groups *cap_groups; /* NULL if the system gives none */
    bool groups_apart, capping, yielding, told_of_refusal;
};

/* What sampling.c knows of an app's signs of life. */
struct health {
    struct progress reported; /* the last status that showed life */
    struct vitals vitals;     /* at `measured`, or zeroed if the app has shown life since */
    double measured, sampled, gpu_busy_at, alive_at, finished_at;
    double memory_read, disk_read;
    double cpu_wait;                     /* at the last sample */
    double deadlocked_since, stopped_at; /* or 0 */
    bool has_timer;                      /* its API's timer thread sent the last status */
    bool was_over_limit;                 /* of memory, at the last sample */
};

/* What ending.c knows of an app that may be finishing. */
struct ending_watch {
    char *stderr_path;
    int stderr_watch;    /* its id, or 0 while the app writes too much to be followed */
    int64_t stderr_size; /* what earlier runs wrote */
    int wakes_left;
    double since; /* when it said that it was finishing, or 0 */
    bool confirmed, distrusted;
};

struct process;

/* The state of app_messages.c for one app. */
struct app_messages {
    struct work work;
    char *trickle, *stem; /* the message's path in the slot, and the prefix of its next path */
    atomic_int watch;
    int64_t last_time;
    struct slot_plan plan;
    struct early_output *outputs;
    size_t output_count;
    struct hex128 settings;                /* the digest of those that the app was given */
    struct strings link_names, link_texts; /* of the <app_file> links to make at its start */
    bool busy, again, outputs_asked, has_trickle, reread;
    void (*then)(struct process *);
};

struct process {
    struct work work;
    struct run *run;
    struct task *task;
    const struct runtime *runtime;
    struct link link; /* listed from its start to its end */
    struct launch launch;
    struct buf init_data;
    struct graphics graphics;
    bool shows_graphics; /* its init_data.xml is for a graphics app to read, and holds no secret */
    struct child *child;
    struct segment *segment;
    int pid;
    struct event exit;
    struct error refused_grant;
    char *wanted_grant;    /* at its end: see denial_find_grant */
    bool doubts_runtime;   /* likewise: see the runtime's `conclude` */
    bool was_told_to_quit; /* set at its end, for a worker to read */

    enum task_signal wanted, told; /* only the latest request matters, so none is queued */
    double wanted_since;
    struct stopping stopping; /* once it is to quit or abort */
    struct slot_plan plan;    /* at its end, if its slot is to be examined */
    double cap, cap_given;    /* in CPUs */
    bool admitted;            /* see cap_groups_admit */
    bool needs_heartbeats;
    struct hex128 heartbeat; /* the digest of the last one that was sent */
    enum hold hold;
    bool may_hold, has_descendants;
    double held_at, held_cpu_time;
    double status_read;
    int segment_key; /* or -1 */
    struct app_messages messages;
    struct buf kept_addresses; /* see graphics_read_kept */
    struct health health;
    struct ending_watch ending;
};

/* run.c */
struct slot_plan run_slot_plan(const struct run *, const struct task *);

/* launch.c */
/* Says how the task's app is to be started, but for its command line, and returns its runtime. */
const struct runtime *launch_plan(struct launch *, struct run *, const struct task *);
void launch_confine(struct launch *, const struct run *); /* once it has its two directories */
void launch_free(struct launch *);
void enclosure_free(struct enclosure *); /* from the platform */

/* process.c */
void process_start(void *self, struct task *);
void process_signal(void *self, struct task *, enum task_signal);
void process_post_progress(const struct process *, const struct progress *);
void process_schedule(struct run *); /* after a change to when a process next needs attention */

/* Sends a heartbeat if it would tell the app anything new, or if `always` is set. */
void process_send_heartbeat(struct process *, double memory, bool always);
void process_write_init_data(const struct process *, struct buf *);

/* absence.c */
void absence_review(struct run *, double now); /* call it before reporting on any app */

/* caps.c */
void caps_order(void *self, struct task *, double cpus);
void caps_review(struct run *); /* after a start */

/* graphics.c */
void graphics_read_kept(struct process *); /* on a worker, before the start */
void graphics_tick(struct process *);

/* app_messages.c */
void app_messages_review_settings(struct process *);
/* Replaces a file in the slot, without telling the app. */
void app_messages_replace(struct process *, const char *name, const char *text);
void app_messages_prepare(struct process *);
void app_messages_write_links(struct process *);                   /* on a worker */
void app_messages_take_trickle(struct process *, bool await_next); /* on a worker */
void app_messages_post(struct process *);                          /* posts what was taken */
void app_messages_on_saved(struct run *, int id);
void app_messages_tick(struct process *);
void app_messages_finish(struct process *,
                         void (*then)(struct process *)); /* once no worker has it */
void app_messages_free(struct process *);
void app_messages_deliver(void *self, struct task *, const char *name, const char *text);

/* sampling.c */
void sampling_begin(struct process *, double now);
void sampling_note_life(struct process *, double now);
void sampling_note_status(struct process *, struct progress *, double now);
void sampling_start(struct run *, double now);
void sampling_ending_gpu(struct process *); /* checks its cards for free memory */

/* ending.c */
void ending_watch_start(struct process *); /* again at each tick */
void ending_watch_stop(struct process *);
void ending_on_written(struct process *); /* to stderr.txt */
void ending_set(struct process *, bool ending);
double ending_review(struct process *, double now); /* returns when to look again */
