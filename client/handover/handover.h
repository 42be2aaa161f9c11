/* Takes a data directory over from BOINC, and keeps client_state.xml current, so that tools can
 * read it and BOINC can take the directory back at any time. Only the state_keeper functions may be
 * called while the loop runs, since the others block. */
#pragma once

#include "client/config/config.h"

#define STATE_FILE "client_state.xml"

/* When STATE_FILE was written, for store_mend. One that was written in mid-work may lag behind the
 * database, and so counts as older than any. */
double state_file_time(void);
/* Call it before the store is opened. If BOINC or a person has changed the state since the database
 * was last used, it reads that into the client and empties the database. A failure changes no file.
 */
bool adopt_newer_state(struct client *, struct config *, struct error *);
/* Call it after the store is opened. If the client is still empty, it reads any state there is. */
bool adopt_any_state(struct client *, struct config *, struct error *);
/* Call it before the client starts. It tells the core which task each slot's label names, since an
 * app can finish before its start is on record. The core empties the slots that no task claims. */
void inspect_slots(struct client *);

/* Logs why an edit of STATE_FILE would not be taken. `stored` has the database's records. */
void state_file_check(struct config *, const struct client *stored);

/* Decides when STATE_FILE is written again. Its members are the room's own. */
struct state_keeper {
    uv_loop_t *loop;
    struct client *client;
    struct rewrite *rewrite; /* the one in progress, or NULL */
    double file_changed;     /* the file's fs_status when it was last seen, or 0 */
    bool has_written, is_failing;

    /* The client's counts when the last rewrite began. */
    int64_t changes, batch, requests;
    double began;
    double outdated_since; /* or 0 */
    double paid_until;     /* the time up to which the budget is spent */
};

/* Call it once any state has been adopted. */
void state_keeper_open(struct state_keeper *, uv_loop_t *, struct client *);
/* Call it after each step of the core. Returns when it is next due. */
double state_keeper_review(struct state_keeper *);
bool state_keeper_is_busy(const struct state_keeper *);

/* Writes STATE_FILE for the last time, and puts partial downloads where BOINC looks for them. */
bool export_state(const struct state_keeper *, struct error *);
