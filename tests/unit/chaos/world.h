/* A seeded world for the core and the real store, in which everything goes wrong now and then. It
 * keeps its own ledger of every task, against which the client is checked. */
#pragma once

#include "client/store/store.h"
#include "tests/unit/core/stage.h"

enum { PROJECTS = 3, CPUS = 4, GPUS = 1, SLOTS_MOST = 512, TASKS_MOST = 100000 };

/* What is true of a task, whatever the client believes. */
struct truth {
    int project;
    struct job_spec spec;
    double saved; /* the seconds of work in its checkpoint */
    bool finished, uploaded, reported;
    bool excused; /* the user, the project or its own app ended it */
};

/* A request that will be answered. */
struct pending {
    struct request request;
    double since, due;
    bool cancelled, paused, stopping;
};

struct world {
    struct rng rng;
    struct stage *stage; /* its ports record the requests */
    struct client *client;
    uv_loop_t loop;
    struct store *store;
    struct store_port real_store;
    double now;
    double trouble; /* scales every chance of a fault; 0 is calm */
    bool has_work;
    int crashes;

    struct pending *pending;
    size_t pending_count;
    struct truth tasks[TASKS_MOST]; /* "task7" is at 7 */
    int tenants[SLOTS_MOST];        /* the task that was last started in each slot */
    int seqnos[PROJECTS];
};

bool chance(struct world *, double probability); /* scaled by the trouble */
struct truth *truth_of(struct world *, const struct task *);
int project_number(const struct project *);
/* Answers a request that is due. */
void world_answer(struct world *, const struct pending *);
