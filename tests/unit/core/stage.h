/* Drives the core through ports that only write down what they are asked. A test then answers,
 * or does not, and looks at the client in between. No thread, socket, file or clock is involved. */
#pragma once

#include "client/core/core.h"
#include "tests/unit/harness.h"

#define START_TIME 1e9
#define FLOPS 1e9

enum request_kind {
    READ_MASTER,
    CALL_SCHEDULER,
    TRANSFER,
    CANCEL,
    STAGE,
    START,
    SIGNAL,
    CAP,
    COLLECT,
    CLEAR,
    COMMIT,
    CALL_MANAGER,
    REQUEST_KINDS
};

struct request {
    enum request_kind kind;
    void *subject;
    int detail; /* the signal, the slot, whether it is fresh, or a cap in % of a CPU (0 for none) */
};

struct stage {
    struct log log;
    struct client *client;
    struct request *requests; /* not yet answered, oldest first */
    size_t request_count;
    bool manual[REQUEST_KINDS]; /* the kinds that stage_settle leaves to the test */
    double due;                 /* what the last step returned */
    size_t rows_saved;
    int jobs_made;
};

/* A started client on a host with that many CPUs and NVIDIA GPUs. Calls to servers and starts wait
 * for the test; everything else succeeds at once unless it is made manual. */
struct stage *stage_new(int cpus, int gpus);
void stage_free(struct stage *);
void stage_find_gpus(struct stage *, int gpus); /* answers the search that a start begins */

/* Steps, answering what is automatic, until nothing more happens at this instant. */
void stage_settle(struct stage *);
/* Lets time pass, stepping whenever the client asked to be. */
void stage_wait(struct stage *, double seconds);
void stage_post(struct stage *, struct event); /* and settles */

/* Whether such a request is open; a NULL subject matches any. */
bool stage_has(const struct stage *, enum request_kind, const void *subject);
/* Removes and returns it. The test fails if there is none. */
struct request stage_take(struct stage *, enum request_kind, const void *subject);
/* Takes it and answers with success. */
void stage_grant(struct stage *, enum request_kind, const void *subject);
/* How many log messages contain the text. */
int stage_logged(const struct stage *, const char *text);

/* Attaches a project. Its first request is left open. */
struct project *stage_attach(struct stage *, const char *name, double share);
/* Attaches a project and answers its requests with nothing, until it is backed off. */
struct project *stage_attach_idle(struct stage *, const char *name, double share);

struct job_spec {
    double seconds;    /* 3600 if 0 */
    double cpus, gpus; /* 1 CPU if both are 0 */
    double deadline;   /* from now; 100 days if 0 */
    double memory;
    const char *input; /* a file that it needs */
    const char *plan_class;
    bool has_output;
};

/* Describes a file in the reply, and adds it to `refs`. */
void stage_offer_file(struct reply *, struct file_refs *refs, const char *name, bool output);
/* Adds a task, with an app version for its needs, and returns its name, which the reply owns. */
const char *stage_offer(struct stage *, struct reply *, struct job_spec);
/* Answers the project's open scheduler call; NULL is an empty reply. */
void stage_reply(struct stage *, struct project *, struct reply *);
/* Makes the project call if it has not, gives it one task and returns that. */
struct task *stage_give(struct stage *, struct project *, struct job_spec);
/* Makes a stage with one project that has so many tasks, and returns the first. */
struct task *stage_with_tasks(struct stage **, int cpus, int tasks, struct job_spec);
void stage_exit(struct stage *, struct task *, struct ending);
void stage_report(struct stage *, struct task *, struct progress);
int stage_count(const struct project *, enum task_state);
void stage_finish(struct stage *, struct task *); /* a successful exit */
