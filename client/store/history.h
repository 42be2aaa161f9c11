/* The tasks that projects have acknowledged: the `history` table of the database, which keeps the
 * latest HISTORY_KEPT, and the last hour's in memory. */
#pragma once

#include <sqlite3.h>

#include "client/core/model.h"

enum { HISTORY_KEPT = 50000 };

/* The members are named as the table's columns. */
struct finished {
    char *result_name, *project_url, *project_name, *app_name, *plan_class;
    int state, exit_status;
    double elapsed_time, cpu_time, completed_time, report_deadline;
    double create_time; /* when it was acknowledged, or 0 */

    int64_t id;
    struct link link;
};

extern const struct field finished_fields[];

/* A zeroed one is empty. */
struct history {
    struct list recent; /* oldest first */
    int64_t last_id;
};

/* Borrows the task's texts. */
struct finished finished_from(const struct task *);

/* Makes the table if need be, and the statement that adds a row: its id, then the fields. */
bool history_open(struct history *, sqlite3 *, sqlite3_stmt **add, struct error *);
const struct finished *history_add(struct history *, const struct task *, double now);
void history_free(struct history *);

struct history_filter {
    const char *project; /* its URL or name, or NULL */
    double since, until; /* of completion */
};

bool history_filter_takes(const struct history_filter *, const struct finished *);
/* Calls back with the stored rows below an id, oldest first. It uses a connection of its own, and
 * blocks. */
bool history_read(const struct history_filter *, int64_t below,
                  void (*take)(const struct finished *, struct buf *), struct buf *,
                  struct error *);
