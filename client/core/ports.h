/* Everything that the core asks of the world.
 *
 * An operation starts something and returns at once; it never calls back into the core, except to
 * post events. One marked "->" is answered by exactly one such event, also when it fails or is
 * cancelled (ERR_CANCELLED), and the core keeps its subject alive until then. A port reads the
 * model only on the core's thread, and copies what its workers need.
 *
 * Each operation also has a row in monitor/operations.def. */
#pragma once

#include "client/core/event.h"

struct net_port {
    void *self;
    /* -> EVENT_MASTER_READ */
    void (*read_master)(void *self, struct project *);
    /* Sends the request that project->contact describes. -> EVENT_REPLY */
    void (*call_scheduler)(void *self, struct project *);
    void (*cancel_contact)(void *self, struct project *);
    /* Goes on from wherever an earlier attempt stopped. A download succeeds only once the file is
     * checked and in place. -> EVENT_TRANSFERRED */
    void (*transfer)(void *self, struct transfer *);
    void (*cancel_transfer)(void *self, struct transfer *);
};

enum task_signal { SIGNAL_PAUSE, SIGNAL_RESUME, SIGNAL_QUIT, SIGNAL_ABORT, SIGNAL_KILL };

struct run_port {
    void *self;
    /* Prepares the task's slot for a start: ends any process that an earlier client left in it, and
     * makes its links and copies. The slot is emptied first if `fresh` is set, or if it is not
     * labelled as this task's. The only errors that count against the task are ERR_FILE_NAME, here
     * and from `collect`, and ERR_EXEC from `start`. -> EVENT_STAGED */
    void (*stage)(void *self, struct task *, bool fresh);
    /* Posts EVENT_STARTED, and then any number of EVENT_PROGRESS and EVENT_ENDING.
     * -> EVENT_EXITED */
    void (*start)(void *self, struct task *);
    /* Quit and abort end the process, by force if need be. A kill is sent only after one of
     * them. */
    void (*signal)(void *self, struct task *, enum task_signal);
    /* Caps the process's CPU time at that of `cpus` CPUs; INFINITY lifts the cap. Only a port that
     * calls client_allow_caps needs this. If it fails, it posts EVENT_CAP_FAILED. */
    void (*cap)(void *self, struct task *, double cpus);
    /* Moves the process's threads to other processors, but not those that the app has itself put
     * somewhere else than `from`. Only a driver that posts EVENT_TOPOLOGY needs this. */
    void (*place)(void *self, struct task *, const struct processor_set *from,
                  const struct processor_set *to);
    /* Writes a file into the task's slot, and tells the app if it runs. */
    void (*deliver)(void *self, struct task *, const char *name, const char *text);
    /* Puts the outputs durably in the project's directory, and is safe to repeat.
     * -> EVENT_COLLECTED */
    void (*collect)(void *self, struct task *);
    /* -> EVENT_SLOT_CLEARED */
    void (*clear)(void *self, int slot);
};

/* Changes gather in a batch, which reaches the disk whole or not at all. */
struct store_port {
    void *self;
    /* For an output that is uploaded and no longer `present`, this also deletes the file once the
     * batch is durable. */
    void (*save)(void *self, const struct record *);
    /* For a file or a project, this also deletes what is on disk once the batch is durable. */
    void (*forget)(void *self, const struct record *);
    /* Writes the project's account file, and the spare copy of the host's identity. */
    void (*save_account)(void *self, const struct project *);
    /* Ends the batch; only one is in flight. It is retried until it is on disk, with an
     * EVENT_DISK_FAULT meanwhile.
     * -> EVENT_COMMITTED */
    void (*commit)(void *self);
};

struct host_port {
    void *self;
    /* -> EVENT_DEVICES */
    void (*find_devices)(void *self);
    /* -> EVENT_BENCHMARKED */
    void (*benchmark)(void *self);
    /* -> EVENT_DISK */
    void (*measure_disk)(void *self, struct project *);
    /* Posts EVENT_DISK_READY once the disk has room and takes a write, which may be never. */
    void (*await_disk)(void *self);
    /* Offers a project's <global_preferences>, or with NULL says that the host's venue there has
     * changed. If that changes the settings, client_configure follows. */
    void (*offer_prefs)(void *self, const struct project *, const char *xml);
};

/* It may be left zeroed if no account manager will be joined. */
struct manager_port {
    void *self;
    /* -> EVENT_MANAGER_REPLY */
    void (*call)(void *self, const struct manager_login *);
    void (*cancel)(void *self);
    /* Writes the manager's files or, for a login with no URL, removes them. */
    void (*save)(void *self, const struct manager_login *);
    /* Like the host port's, for the <global_preferences> that the manager sent. */
    void (*offer_prefs)(void *self, const struct manager_login *, const char *xml);
};

/* May be left zeroed. */
struct journal_port {
    void *self;
    void (*task_succeeded)(void *self, const struct task *, double wall_time);
};

struct ports {
    struct net_port net;
    struct run_port run;
    struct store_port store;
    struct host_port host;
    struct manager_port manager;
    struct journal_port journal;
};
