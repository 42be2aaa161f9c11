/* A seeded world for the core, in which a history of steps goes wrong in chosen ways. The world
 * keeps its own ledger of every task, slot and file, and holds the client to these:
 *
 *   - No success is reported for other files than the task's own.
 *   - No sound task is reported as an error, and none is lost or reported twice.
 *   - Once the trouble ends, every device works within a bounded time, with no restart. */
#pragma once

#include "client/store/store.h"
#include "tests/unit/core/stage.h"

enum { PROJECTS_MOST = 2, CPUS = 2, SLOTS_MOST = 256, TASKS_MOST = 4096, INPUTS = 4 };

enum trouble {
    SHORTAGE,
    DISK_FULL,
    READ_ONLY,
    STORE_DOWN,
    OFFLINE,
    LOSSY,
    BUSY_HOST,
    LITTLE_MEMORY,
    TROUBLES
};

enum nature { SOUND, CRASHES, DECLARES_TOO_MUCH, USES_TOO_MUCH, NATURES };

/* What is true of a task, whatever the client believes. An answer is the number of the task whose
 * work it is. */
struct truth {
    int project;
    enum nature nature;
    struct job_spec spec;
    double deadline;
    int output, uploaded;     /* the answer on disk, and that on the server; or 0 */
    int mishaps;              /* that cost it a run */
    int acked_in;             /* the run of the client that got its acknowledgement */
    bool reported, forgotten; /* the second: by a commit */
    bool excused;             /* the user or the project ended it */
};

struct true_slot {
    int label, answer; /* the task that it names, and the one whose checkpoint it holds */
    double saved;
    bool has_run, finished, stuck;
};

enum input_state { ABSENT, INTACT, DAMAGED };

/* A request that will be answered. */
struct pending {
    struct request request;
    double due, ran_since, worked;
    bool cancelled, paused, stopping, killed, measured;
};

struct row;

struct world {
    struct rng rng;
    struct stage *stage; /* its ports record the requests */
    struct client *client;
    int projects, runs;
    double now, clock_error; /* the true time, and how far the host's clock is ahead of it */
    double until[TROUBLES];
    bool has_work;
    double next_poll;        /* of the apps' progress; INFINITY in the worlds that have none */
    enum nature next_nature; /* of the last task of the next reply */
    char violation[300];

    struct pending *pending;
    size_t pending_count;
    struct truth tasks[TASKS_MOST]; /* "task7" is at 7 */
    struct true_slot slots[SLOTS_MOST];
    enum input_state inputs[PROJECTS_MOST][INPUTS];
    int seqnos[PROJECTS_MOST];

    struct row *rows; /* all that was ever saved or forgotten, in order */
    size_t row_count, rows_sent, rows_durable;
    uv_loop_t *loop; /* if set, the real store is used instead, in the current directory */
    struct store *store;
    struct store_port real_store;
};

/* world.c */
struct world *world_new(uint64_t seed, uv_loop_t *);
void world_free(struct world *);
void world_boot(struct world *); /* replaces the client with one that knows only what is on disk */
void world_configure(struct world *);
void world_live(struct world *, double seconds);
void world_calm_down_and_audit(struct world *);
void violate(struct world *, const char *format, ...) PRINTF(2, 3);
struct task *task_numbered(const struct world *, int number); /* or NULL */
struct pending *pending_for(struct world *, enum request_kind, const void *subject);

static inline bool suffers(const struct world *world, enum trouble trouble)
{
    return world->now < world->until[trouble];
}

static inline int task_number(const char *name)
{
    return (int)strtol(name + strlen("task"), NULL, 10);
}

static inline int project_number(const struct project *project)
{
    return project->url[strlen("https://p")] - '0';
}

/* store.c */
void store_attach(struct world *); /* sets the client's port, and restores its records */
void store_detach(struct world *);
void store_answer_commit(struct world *);
void store_roll_back(struct world *, int commits);
void store_forget_rows(struct world *, size_t kept);

/* servers.c */
void server_answer_call(struct world *, struct event *);
void server_answer_transfer(struct world *, struct event *);

/* apps.c */
double app_next_event(struct world *, const struct pending *);
void app_poll(struct world *);
void app_signal(struct world *, struct pending *, enum task_signal);
void app_answer_stage(struct world *, struct event *, bool fresh);
bool app_answer_start(struct world *, struct event *, struct pending *); /* false if it goes on */
void app_answer_collect(struct world *, struct event *);
void app_answer_clear(struct world *, struct event *);

/* steps.c */
struct step {
    int kind, number;
};

struct script {
    uint64_t seed;
    struct step steps[64];
    size_t count;
};

struct script script_make(uint64_t seed);
bool script_parse(const char *text, struct script *);
char *script_text(const struct script *);
/* Returns what was violated, which the caller frees, or NULL. */
char *script_play(const struct script *, uv_loop_t *);
void script_shorten(struct script *); /* as far as it still fails */
