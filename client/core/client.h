/* The client's state machine. It makes no system call, reads no clock and has no globals.
 *
 * A driver builds one with client_new, gives it its records, host and settings, calls client_start,
 * and then repeats: client_advance to the present, post events or give commands (command.h),
 * client_step, and sleep until the time that the step returned or the next event. */
#pragma once

#include "client/core/allotment.h"
#include "client/core/device_time.h"
#include "client/core/ports.h"
#include "client/core/runtimes.h"
#include "client/limits/limits.h"
#include "client/policy/policy.h"
#include "client/tuning/tuning.h"

struct slot {
    bool taken;
    int64_t clear_after; /* the batch that must be on disk before the slot is emptied, or 0 */
    double clear_at;     /* nor is it emptied before this time */
    char *label;         /* names the task whose work it holds, if the client has no such task */
    bool stuck;          /* it could not be emptied */
    bool pinned, pinned_next; /* see command_pin_slot */
    bool keeps_directory;     /* it was pinned when it began to be emptied */
    bool is_vacated;          /* it is empty, and only its pin keeps it taken */
};

/* A slot that was found on disk, and the task that it names. */
struct found_slot {
    int slot;
    const char *label; /* see task_slot_label */
    bool has_run;      /* an app was started in it */
};

/* While the host itself is short of memory. See tasks/memory.c. */
struct memory_shortage {
    bool holds;
    double cap;  /* the bytes that tasks may have meanwhile */
    double calm; /* the seconds for which there has been room again */
};

struct throttle {
    double until; /* the end of this turn or of the gap after it; 0 while nothing is throttled */
    bool between_turns;
    bool can_cap; /* see client_allow_caps */
    bool any_capped;
    int rests[RESOURCES_MAX];    /* how many tasks rest in this turn */
    double debts[RESOURCES_MAX]; /* the turns of rest that each resource's tasks owe */
};

/* What core/tuned found at the last step. */
struct tuning_state {
    bool has_trials;
    bool shares_cards; /* or would, if the computer were not in use */
    int resting;       /* tasks, for a turn of a trial */
};

enum manager_state { MANAGER_IDLE, MANAGER_CALLING, MANAGER_CANCELLING };

struct account_manager {
    struct manager_login login;   /* its URL is NULL if none is joined */
    struct manager_login attempt; /* of the call in flight */
    struct manager_login asked; /* for a call that the user has asked for, and that has not left */
    enum manager_state state;
    struct error outcome; /* of the last call */
    double due, idle_since;
    int failures, idle_calls;
    bool gave_prefs; /* the host has taken its own preferences, though they may not be read yet */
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
    double now;         /* on a monotonic clock, which begins at the wall time and counts sleep */
    double wall_offset; /* the wall time minus `now`, which changes when the wall clock is set */
    double started;     /* 0 until client_start */
    double awake;       /* the seconds since client_new, less the host's sleep */

    struct settings settings;
    struct machine machine;
    struct workload workload; /* holds the projects, in alphabetical order */
    struct list slotted;      /* the tasks that have a slot */
    struct list transfers;
    struct slot *slots;
    size_t slot_count;
    size_t first_free_slot; /* all before it are taken */

    struct event *events;
    size_t event_count, event_capacity;
    struct heap deferrals, retries;
    struct run_plan plan;
    bool replan;
    double replan_at;                     /* when a start that was held back is tried again, or 0 */
    int transfers_moving, uploads_moving; /* the first counts both directions */
    size_t transfer_turn;                 /* the project that was served last */
    bool finding_devices, benchmarking, quitting;
    bool finished, quit_when_finished; /* see command_finish */
    bool disk_failing, store_failing;
    int disk_faults; /* how many there have been */
    double disk_recovered, told_of_disk_limit;
    double overdue_swept;
    double awaits_resent_until; /* see client_note_lost_state */
    bool told_of_shortage;
    bool machine_is_stale;        /* see machine_changed */
    double contact_allowed_until; /* see command_allow_contact */
    int busy;                     /* port operations in flight */

    struct allotment allotment;
    struct account_manager manager;
    struct limits limits;
    struct memory_shortage memory_shortage;
    struct throttle throttle;
    struct runtimes runtimes;
    struct tuning_state tuning;
    struct topology topology;

    struct device_time device_time;
    struct traffic traffic;
    int sporadic_cpus, sporadic_cpus_ceded; /* in use by sporadic tasks, and kept from the rest */

    struct list unsaved;
    int64_t last_id;
    int64_t changes; /* counts the changes to records and tasks' states, but not mere progress */
    int64_t batch, durable_batch; /* the store's open batch, and its last one on disk */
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
/* Before the start: gives each slot to the task that its label names, whatever the store says. */
void client_take_slots(struct client *, const struct found_slot *, size_t count);
/* Before the first step: stored records were lost, and servers may send their tasks again. */
void client_note_lost_state(struct client *);
/* Tells the core that the run port can cap a process's CPU time. */
void client_allow_caps(struct client *);
void client_start(struct client *);

/* Saves every record again, for a store that has lost some. */
void client_save_all(struct client *);

/* Sets `now`, which never goes back. */
void client_advance(struct client *, double now);
/* Tells the core that the wall clock was set by `seconds`. */
void client_note_clock_step(struct client *, double seconds);
void client_set_timezone(struct client *, int seconds_east);
/* Tells it that the host slept for `seconds`: waits have run on, and tasks have not. */
void client_note_sleep(struct client *, double seconds);
void client_post(struct client *, const struct event *);
/* Takes the posted events as one batch, makes one plan and carries it out. Returns when the next
 * step is due if no event comes; that is the present if the ports have already posted more. */
double client_step(struct client *);
/* After command_quit: no process or operation is left, and all is on disk. */
bool client_has_quit(const struct client *);
/* After command_finish: no task runs, and every result that can be sent soon has been. */
bool client_has_finished(const struct client *);

static inline size_t client_project_count(const struct client *client)
{
    return client->workload.project_count;
}

static inline struct project *client_project(const struct client *client, size_t place)
{
    return OWNER(client->workload.projects[place], struct project, sched);
}

/* Loops over the projects, in the order of their names. The inner loop only declares `each`. A
 * break leaves `each_goes_on` at 0, and so ends both. */
#define EACH_PROJECT(each, client)                                                              \
    for (size_t each##_place = 0, each##_goes_on = 1;                                           \
         each##_goes_on && each##_place < client_project_count(client); each##_place++)         \
        for (struct project *each = (each##_goes_on = 0, client_project(client, each##_place)); \
             !each##_goes_on; each##_goes_on = 1)

/* A time as it is stored or shown. A time of 0 stands for none, and stays 0. */
static inline double client_wall_time(const struct client *client, double time)
{
    return time > 0 ? time + client->wall_offset : time;
}

static inline double client_wall_now(const struct client *client)
{
    return client->now + client->wall_offset;
}

static inline enum run_mode client_mode(const struct client *client, enum activity activity)
{
    return mode_in_force(&client->machine.modes[activity]);
}

/* BOINC's number for what suspended the activity at the last step, or SUSPEND_NONE. */
static inline enum suspend_reason client_suspend_reason(const struct client *client,
                                                        enum activity activity)
{
    const struct cause *cause = client->limits.verdict.of[activity].cause;
    return cause ? cause->number : SUSPEND_NONE;
}

static inline double client_memory_limit(const struct client *client)
{
    return limits_memory_most(&client->settings.prefs, client->machine.info.m_nbytes);
}

static inline double client_memory_assured(const struct client *client)
{
    return limits_memory_least(&client->settings.prefs, client->machine.info.m_nbytes);
}

/* The activity whose suspension stops a resource. A coprocessor that is no GPU goes with the CPU.
 */
enum activity client_activity_of(const struct client *, int resource);
struct project *client_find_project(const struct client *, const char *canonical_url);
struct project *client_project_by_id(const struct client *, int64_t id); /* or NULL */
/* False while its account file may be older than what the client knows. */
bool client_has_saved_account(const struct client *, const struct project *);
/* What the host port should sense, for the settings in force. */
struct watchlist client_watchlist(const struct client *);
/* The seconds after the start at which to look for GPUs again, having done so `retries` times. */
double client_gpu_search_time(const struct client *, int retries);
bool client_lacks_memory(const struct client *); /* whether or not tasks are the cause */
struct card_terms client_card_terms(const struct client *, const struct device *);
/* How often the tuner wants an EVENT_CARD_USE for a card, which may be INFINITY. */
double client_card_use_period(const struct client *, const struct device *);
/* Whether placement could matter to a running task, so that an EVENT_TOPOLOGY is wanted. */
bool client_wants_topology(const struct client *);
bool tuning_is_shown(const struct version *, const struct tuning *);
/* Appends a message such as "NumberFields: 4 at a time, 1.98 times the work of 1". For this and
 * the next, the tuning is NULL if the version has none. */
void tuning_describe(const struct version *, const struct tuning *, struct buf *);
/* Messages that say the rest: what holds it back, what is being tried, and so on. */
struct strings tuning_notes(const struct version *, const struct tuning *);
/* The bytes that all projects together may use, and the bytes that they do use. */
double client_disk_allowed(const struct client *);
double client_disk_offered(const struct client *); /* the bytes that one request may bring */
double client_disk_used(const struct client *);    /* counts unfinished downloads in full */

/* The seconds for which some file server of the project is still left alone, and for which all
 * those of a transfer are. */
double client_server_pause(const struct client *, const struct project *, bool upload);
double client_transfer_pause(const struct client *, const struct transfer *);

/* A project's part of all the resource shares. */
double client_share_fraction(const struct client *, const struct project *);
