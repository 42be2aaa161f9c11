/* Whether this host can run containers and virtual machines, and the rules that are particular to
 * such tasks. */
#pragma once

#include "client/model/model.h"

struct client;

/* What the run port has found out about one runtime. */
struct runtime_status {
    char version[64]; /* empty unless it has passed its trial */
    bool on_trial;    /* there is no verdict yet */
    bool is_installed;
    bool is_offline;      /* its tasks get no network */
    struct message fault; /* why it cannot be used, and the remedy */
};

struct runtimes {
    struct runtime_status of[RUNTIME_KINDS];
    bool is_missed[RUNTIME_KINDS]; /* a server or a task has asked for it in vain */
    bool has_news;                 /* for the notices about tasks that wait */
    double awaited_until;          /* scheduler requests wait for a verdict until then */
};

/* Whether the settings let the runtime be tried and used. */
bool client_allows_runtime(const struct client *, enum runtime_kind);
void client_describe_runtime(struct client *, enum runtime_kind, const struct runtime_status *);
/* Its version, or NULL if it cannot be used. */
const char *client_runtime_version(const struct client *, enum runtime_kind);

/* Why such tasks cannot run. The texts are untranslated, and last until the next step. */
struct runtime_fault {
    const char *what, *cause;
    const char *remedy; /* boinccmd's arguments, or NULL */
};
struct runtime_fault client_runtime_fault(const struct client *, enum runtime_kind);
struct runtime_fault client_task_fault(const struct client *, const struct task *);

/* Whether a request that asks for this may be answered with container tasks. */
bool client_takes_containers(const struct client *, const struct fetch_order *);

/* The rest is for the core. */

double runtimes_review(struct client *);
bool runtimes_are_awaited(const struct client *);
void runtimes_judge_task(struct client *, struct task *); /* sets `lacks_runtime` */
/* May take the GPUs out of a request that is about to be sent. */
void runtimes_shape_order(const struct client *, struct project *, struct fetch_order *);
/* Returns the resources, of those that were asked for, that count as asked for a back-off. */
unsigned runtimes_note_reply(struct client *, struct project *, const struct reply *,
                             unsigned asked, unsigned supplied);
/* False if a VM task has to wait for others; it is then deferred. */
bool runtimes_let_start(struct client *, struct task *);
void runtimes_on_launch(struct client *, struct task *);
void runtimes_on_exit(struct client *, struct task *);
/* How long a task is postponed that has asked for `seconds`. */
double runtimes_postponement(const struct task *, double seconds);
/* Ends the postponement of a container or VM task, or of all those of a project. */
void runtimes_retry_task(struct client *, struct task *);
void runtimes_retry(struct client *, struct project *);
