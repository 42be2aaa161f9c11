/* What the daemon keeps on disk. */
#pragma once

#include <sqlite3.h>
#include <uv.h>

#include "client/core/core.h"
#include "lib/os/os.h"

/* store.c: The daemon's store port: gleaner.db, an SQLite database in WAL mode. docs/state.md has
 * the format. */

#define STORE_FILE "gleaner.db"

struct store;

/* If the database is damaged, sets it aside and saves what it can, and sets `damaged`. Rows that
 * are no newer than `export_time` are dropped, so that the export is adopted in their place. */
bool store_mend(const char *path, double export_time, struct log *, bool *damaged, struct error *);

/* Opens or creates the database, restores its records into the client, and sets
 * client->ports.store. A database that cannot be understood is left as it is. */
struct store *store_open(uv_loop_t *, struct client *, const char *path, struct error *);
/* Restores the records of a database that a daemon may be using, and changes no file. */
bool store_read_only(struct client *, struct error *);
void store_renew_identity(struct store *); /* with the next commit: see identity.h */
const struct history *store_history(const struct store *);
void store_close(struct store *); /* when no commit is in flight */

/* history.c: The tasks that projects have acknowledged: the `history` table of the database, which
 * keeps the latest HISTORY_KEPT, and the last hour's in memory. */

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
struct finished finished_from(const struct client *, const struct task *);

/* Makes the table if need be, and the statement that adds a row: its id, then the fields. */
bool history_open(struct history *, sqlite3 *, sqlite3_stmt **add, struct error *);
const struct finished *history_add(struct history *, const struct client *, const struct task *);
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

/* identity.c: A second copy of who this host is to its projects, for when the database is lost.
 * Without it a server would abandon the host's tasks. */

#define IDENTITY_FILE "gleaner_identity.xml"

/* The projects' latest sequence numbers, which show a database that has gone back in time. It is
 * written after the commit and not synced, so it can only be too old, which does no harm. */
#define SEQNO_FILE "gleaner_seqno"

/* The caller frees both. */
char *identity_text(const struct client *);
char *seqno_text(const struct client *);

/* Removes both files unless they were written after this time, at which BOINC wrote its state. */
void identity_outdate(double time);
/* After the projects are attached. If the database has lost rows, as the caller may know or these
 * files show, gives the host and its projects their ids back, and sequence numbers that no server
 * has seen. Returns whether it did. */
bool identity_review(struct client *, bool known_loss);

/* journal.c: The daemon's journal port: the job logs and time_stats_log. */

/* Sets client->ports.journal. */
void journal_open(struct client *, struct file_writer *);
void journal_close(struct client *);

/* remote.c: A database on a network file system. SQLite's index of the journal is a file that
 * processes map and share, which other hosts do not see coherently. */

bool remote_holds(const char *path);
/* From here on, a database that this process opens is locked against all others, and that index
 * stays in its own memory. */
void remote_lock_databases(void);

/* reset.c: What adopting BOINC's state needs of a database that is not open. */

/* The digest of the state file that it was last made from, or "". False if the database is absent,
 * empty or unreadable. */
bool store_peek_adopted(const char *path, struct hex128 *);
/* Copies the database to PATH.old, and deletes its records. */
bool store_reset(const char *path, struct error *);

/* statistics.c: Each project's credit, a record a day, in BOINC's statistics_PROJECT.xml files. */

/* Starts zeroed, but for the scribe. */
struct statistics {
    struct file_writer *writer;
    struct index ledgers; /* by URL */
};

/* Notes what schedulers have said since the last call, and removes detached projects' files. */
void statistics_review(struct statistics *, const struct client *);
/* Writes a <project_statistics>, if the project has any. */
void statistics_write(const struct statistics *, const struct project *, struct buf *);
void statistics_free(struct statistics *);
