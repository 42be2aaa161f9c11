/* The client's state machine. It makes no system call, reads no clock and has no globals.
 *
 * A driver builds one with client_new, gives it its records, host and settings, calls client_start,
 * and then repeats: client_advance to the present, post events or give commands (command.h),
 * client_step, and sleep until the time that the step returned or the next event. */
#pragma once

#include "client/core/allotment.h"
#include "client/core/heat.h"
#include "client/core/ports.h"
#include "client/core/timebook.h"
#include "client/policy/run_order.h"

struct slot {
    bool taken;
    int64_t clear_after; /* the batch that must be on disk before it is emptied, or 0 */
    double clear_at;     /* and the time */
    char *label;         /* of an unknown task whose work it holds, or NULL */
    bool stuck;          /* it could not be emptied */
};

/* A slot that was found on disk, and the task that it names. */
struct found_slot {
    int slot;
    const char *label; /* see task_slot_label */
    bool has_run;      /* an app was started in it */
};

/* What the preferences forbid at this hour. */
struct curfew {
    enum suspend_reason tasks, network;
    bool imminent; /* one is about to begin */
};

struct throttle {
    double until; /* of this turn or the gap after it; 0 while no task is held back */
    bool between_turns;
    bool can_cap; /* set by the run port */
    bool any_capped;
    int rests[RESOURCES_MAX];    /* in this turn */
    double debts[RESOURCES_MAX]; /* the turns of rest that each resource's tasks owe */
};

struct traffic_day {
    int when; /* local days since 1970 */
    double up, down;
};

struct traffic {
    struct traffic_day *days; /* the newest first */
    size_t count;
};

/* Sees each event just before the core takes it. May be left zeroed. */
struct tap {
    void *self;
    void (*see)(void *self, const struct event *);
};

struct client {
    struct ports ports;
    struct tap tap;
    struct log *log;
    struct rng rng;
    double now;
    double
        awake; /* seconds since client_new, whatever the clock was set to, less the host's sleep */
    double clock_moved; /* the sum of the steps by which it was set */

    struct settings settings;
    struct machine machine;
    struct workload workload; /* holds the projects, in alphabetical order */
    struct list slotted;      /* the tasks that have a slot */
    struct list transfers;
    struct slot *slots;
    size_t slot_count;

    struct event *events;
    size_t event_count, event_capacity;
    struct heap deferrals, retries;
    struct run_plan plan;
    bool replan;
    double replan_at; /* or 0 */
    int transfers_moving;
    size_t transfer_turn; /* the project that was served last */
    bool finding_devices, benchmarking, quitting;
    bool finished, quit_when_finished; /* see command_finish */
    bool disk_failing, store_failing;
    int disk_faults; /* so far */
    double disk_recovered, told_of_disk_limit;
    double overdue_swept;
    double awaits_resent_until; /* see client_note_lost_state */
    bool told_of_shortage;
    bool past_start_delay;
    double contact_allowed_until; /* although the network is suspended */
    int busy;                     /* port operations in flight */

    struct allotment allotment;
    struct curfew curfew;
    struct manners guest;
    struct tariff tariff;
    struct throttle throttle;
    struct heat heat;
    struct timebook timebook;
    struct traffic traffic;
    int sporadic_cpus, sporadic_cpus_ceded; /* in use by sporadic tasks, and kept from the rest */

    struct list unsaved;
    int64_t last_id;
    int64_t batch, durable_batch; /* the open one, and the last on disk */
    double save_by, last_commit, machine_saved;
    bool committing;
};

/* Borrows the log. The ports are set afterwards, since they need the client to post to. */
struct client *client_new(struct log *, uint64_t seed, double now);
void client_free(struct client *);

/* Before the start: puts a stored record in its place and takes it over. Its references must be
 * set, so the order is that of enum record_kind. A record with no id gets one and is saved. */
void client_restore(struct client *, struct record *);
/* Takes over the settings. May be called at any time. */
void client_configure(struct client *, struct settings *);
/* Takes over a description of the host, but keeps the host's identity and measured speed. */
void client_describe_host(struct client *, struct host_info *);
/* Before the start: gives each slot to the task that it names, whatever was stored. */
void client_take_slots(struct client *, const struct found_slot *, size_t count);
/* Before the first step: stored records were lost, and servers may send their tasks again. */
void client_note_lost_state(struct client *);
void client_start(struct client *);

/* Has every record saved anew, for a store that has lost some. */
void client_save_all(struct client *);

/* Sets the time, which never goes back. */
void client_advance(struct client *, double now);
/* Tells the core that the clock was set by `seconds`, so that waits keep their length. */
void client_shift_clock(struct client *, double seconds);
/* Tells it that the host slept for `seconds`: waits have run on, and tasks have not. */
void client_note_sleep(struct client *, double seconds);
void client_post(struct client *, const struct event *);
/* Takes the posted events as one batch, makes one plan and carries it out. Returns when the next
 * step is due if no event comes; that is the present if the ports have already posted more. */
double client_step(struct client *);
/* After command_quit: no process or operation is left, and all is on disk. */
bool client_has_quit(const struct client *);
/* After command_finish: no task runs, and all that can be sent soon has been. */
bool client_has_finished(const struct client *);

static inline size_t client_project_count(const struct client *client)
{
    return client->workload.supplier_count;
}

static inline struct project *client_project(const struct client *client, size_t place)
{
    return OWNER(client->workload.suppliers[place], struct project, supplier);
}

struct project *client_find_project(const struct client *, const char *canonical_url);
/* False while its account file may be older than what the client knows. */
bool client_has_saved_account(const struct client *, const struct project *);
enum run_mode client_mode(const struct client *, enum activity);
enum suspend_reason client_suspend_reason(const struct client *, enum activity);
struct card_terms client_card_terms(const struct client *, const struct device *);
/* The bytes that all projects together may use, and those that they do. */
double client_disk_allowed(const struct client *);
double client_disk_used(const struct client *); /* with the downloads that have not ended */
double client_disk_incoming(const struct client *);
double disk_allowance(const struct prefs *, double used, double total, double free);
/* A project's part of all the resource shares. */
double client_share_fraction(const struct client *, const struct project *);
