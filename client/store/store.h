/* What the daemon keeps on disk: its database, a spare copy of its identity, and BOINC's logs and
 * statistics files. docs/state.md has the formats. */
#pragma once

#include "client/core/core.h"
#include "lib/os/os.h"

/* The database, which is SQLite in WAL mode. The first five functions are for before it is open. */

#define STORE_FILE "gleaner.db"

/* Whether a path is on a network file system. */
bool remote_holds(const char *path);
/* Makes SQLite safe there. A database that this process opens is then locked against all others. */
void remote_lock_databases(void);
/* If the database is damaged, sets it aside, rescues what it can and sets `damaged`. If those rows
 * are no newer than `export_time`, they are dropped, so that the export is adopted instead. */
bool store_mend(const char *path, double export_time, struct log *, bool *damaged, struct error *);
/* Gives the digest of the client_state.xml that the database was last made from, or "". Returns
 * false if the database is absent, empty or unreadable. */
bool store_peek_adopted(const char *path, struct hex128 *);
/* Copies the database to PATH.old, and deletes its records. */
bool store_reset(const char *path, struct error *);

/* Opens or creates the database, restores its records into the client, and sets
 * client->ports.store. A database that cannot be understood is left as it is. */
struct store *store_open(uv_loop_t *, struct client *, const char *path, struct error *);
/* Writes at once, and blocks for, the records that were adopted before the database was opened.
 * They stay unsaved to the core, so a failure is left for the first commit to meet and to tell. */
void store_save_adopted(struct store *);
void store_close(struct store *); /* when no commit is in flight */
/* Restores the records of a database that a daemon may be using, and changes no file. */
bool store_read_only(struct client *, struct error *);

/* The history of tasks that projects have acknowledged. The database keeps the latest HISTORY_KEPT,
 * and those of the last hour are also in memory. */

enum { HISTORY_KEPT = 50000 };

/* The members are named as the table's columns. */
struct finished {
    char *result_name, *project_url, *project_name, *app_name, *plan_class;
    int state, exit_status;
    double elapsed_time, cpu_time, completed_time, report_deadline;
    double create_time; /* when it was acknowledged, or 0 */
    char *gpu_type;
    int version_num;
    double received_time, peak_memory, peak_disk;
    char *message, *stderr_tail; /* only if it has failed */

    int64_t id;
    struct link link;
};

extern const struct field finished_fields[];

struct history {
    struct list recent; /* oldest first */
    int64_t last_id;
};

const struct history *store_history(const struct store *);
/* Describes a task as the history would. The result borrows the task's texts. */
struct finished finished_from(const struct client *, const struct task *);

struct history_filter {
    const char *project; /* its URL or name, or NULL */
    double since, until; /* of completion */
    /* Each may be NULL: the task's name, a part of that or of its project's, and one of
     * outcome_names. */
    const char *name, *text, *outcome;
};

/* It owns its texts. A zeroed one is empty. */
struct finished_list {
    struct finished *items;
    size_t count;
};

/* Adds a copy of the task, if the filter takes it. */
void finished_list_offer(struct finished_list *, const struct history_filter *,
                         const struct finished *);
void finished_list_free(struct finished_list *);
/* Offers a list the stored rows below an id, in the order in which they were acknowledged. It uses
 * a connection of its own, and blocks. */
bool history_collect(const struct history_filter *, int64_t below, struct finished_list *,
                     struct error *);

/* Calls back with each row, oldest first. Like store_read_only, it changes no file. */
bool store_read_only_history(void (*take)(const struct finished *, void *), void *context,
                             struct error *);

/* A spare copy of the ids by which projects know this host. If the database were lost without it,
 * servers would abandon the host's tasks. */

#define IDENTITY_FILE "gleaner_identity.xml"

/* Has the copy written with the next commit. */
void store_renew_identity(struct store *);
/* Removes the copy if it is older than `time`, at which BOINC wrote its own state. */
void identity_outdate(double time);
/* Call it once the projects are attached. If the database has lost rows, as the caller may know or
 * the copy shows, it restores the ids, skips to unused sequence numbers, and returns true. */
bool identity_review(struct client *, bool known_loss);

/* The notices and the latest lines of the log, which outlast a restart. */

#define PAST_MESSAGES_FILE "gleaner_messages"

/* Zeroed, it saves nothing. */
struct past_messages {
    struct file_writer *writer;
    double saved_at;
    int last_line, notice_changes; /* when it was saved */
};

/* Call it before anything is logged. It blocks. */
void past_messages_restore(struct past_messages *, struct file_writer *, struct log *);
/* Saves them if that is due. Returns the seconds after which to call it again. */
double past_messages_review(struct past_messages *, const struct log *);
void past_messages_save(struct past_messages *, const struct log *);

/* The job logs and time_stats_log. Opening sets client->ports.journal. */

void journal_open(struct client *, struct file_writer *);
void journal_close(struct client *);

/* Each project's credit by day, in BOINC's statistics_PROJECT.xml files. */

/* It starts zeroed, but for the writer. */
struct statistics {
    struct file_writer *writer;
    struct index projects; /* by URL */
};

/* Notes what schedulers have said since the last call, and removes detached projects' files. */
void statistics_review(struct statistics *, const struct client *);
/* Writes a <project_statistics>, if the project has any. */
void statistics_write(const struct statistics *, const struct project *, struct buf *);
void statistics_free(struct statistics *);
