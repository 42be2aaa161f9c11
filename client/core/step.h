/* What all parts of the core share: the log, the saving of records, and the parts of a step that
 * concern the whole machine. A function named *_review is called once a step; if it returns a time,
 * that is when it next needs a step. */
#pragma once

#include "client/core/core.h"

/* step.c */
/* Call these around each port operation that an event will answer. The project may be NULL. */
void operation_begin(struct client *, struct project *);
void operation_end(struct client *, struct project *);
void event_free(struct event *); /* what it owns, and not the event itself */

/* trace.c */
void say(struct client *, const struct project *, enum log_priority, const char *format, ...)
    PRINTF(4, 5);
/* Logs a line, untranslated, if that log flag of cc_config.xml is set. */
#define TRACE(client, flag, project, ...)                \
    do {                                                 \
        if ((client)->log->flags.flag)                   \
            say(client, project, LOG_INFO, __VA_ARGS__); \
    } while (0)

void trace_plan(struct client *);
void trace_rr_sim(struct client *);
void trace_work_fetch(struct client *);

/* persist.c */
/* Takes in a restored record, or gives a new one its id and saves it. */
void record_adopt(struct client *, struct record *);
/* Saves the record in this step, and returns the batch to wait for before acting on the change. */
int64_t record_changed(struct client *, struct record *);
/* The same for a result, but up to a second later while other tasks have slots. */
int64_t record_finished(struct client *, struct record *);
/* Saves the record with whatever is saved next, or within five minutes. */
void record_touched(struct client *, struct record *);
void record_forget(struct client *, struct record *);
void persist_account(struct client *, struct project *);
double persist_review(struct client *);
void persist_on_commit(struct client *);

static inline bool batch_is_durable(const struct client *client, int64_t batch)
{
    return batch <= client->durable_batch;
}

/* machine.c */
/* The settings, the modes or the devices have changed. The next review takes that in. */
void machine_changed(struct client *);
/* Once a step: asks the limits, and brings the workload up to date. Returns when it is next due. */
double machine_review(struct client *);
/* Adds `seconds`, in which the client was or was not running, to the host's availability. */
void machine_account(struct client *, double seconds, bool on);
void machine_on_devices(struct client *, struct devices *);
void machine_take_devices(struct client *, struct devices *);
void machine_on_benchmark(struct client *, const struct speed *);

/* suspension.c */
double suspension_review(struct client *);
void suspension_on_readings(struct client *, const struct readings *);

/* device_time.c */
/* Adds the seconds that are about to pass to what each device is doing now. */
void device_time_advance(struct client *, double seconds);
void device_time_note_sleep(struct client *, double seconds);
void device_time_free(struct device_time *);

/* gpu_rescan.c */
void gpu_rescan_on_devices(struct client *, struct devices *);

/* disk.c */
void disk_measure(struct client *, struct project *); /* unless the figure is recent */
void disk_on_measured(struct client *, struct project *, const struct disk *);
/* A download has arrived or, with a negative size, is deleted. */
void disk_note(struct client *, struct project *, double bytes);
double disk_review(struct client *); /* holds back work that would not fit */
void disk_on_fault(struct client *, const struct error *);
void disk_on_ready(struct client *);

/* allotment.c */
void allotment_limit_host(const struct client *, struct host_info *);
void allotment_begin(struct client *);
void allotment_follow_clock(struct client *); /* after the start has moved `now` forward */
void allotment_count(struct client *, const struct task *); /* one whose computing is over */
bool allotment_drop_if_unwanted(struct client *, struct task *);
/* In the order of a step: before the limits, before the plan, and after work fetch. */
void allotment_review_end(struct client *);
void allotment_review(struct client *, bool queue_has_changed);
double allotment_review_idleness(struct client *);

/* finish.c */
void finish_on_checkpoint(struct client *, struct task *);
void finish_review(struct client *);
