/* Moving a data directory between BOINC and Gleaner. */
#pragma once

#include "client/config/config.h"

/* Takes a data directory over from BOINC, and hands it back. All of it blocks: the daemon calls it
 * before its loop starts or after it has stopped. */

#define STATE_FILE "client_state.xml"
#define NEXT_STATE_FILE "client_state_next.xml"
#define PREVIOUS_STATE_FILE "client_state_prev.xml"
/* Opens each export. BOINC skips it, and leaves it out when it writes the file. */
#define EXPORT_MARK "written_by_gleaner"

/* Before the store is opened: if BOINC has written its state since the database was last used,
 * reads that into the client and empties the database. On failure no file has been changed. */
bool adopt_newer_state(struct client *, struct config *, struct error *);
/* After it: if the client is still empty, reads whichever state there is. */
bool adopt_any_state(struct client *, struct config *, struct error *);

/* Writes STATE_FILE, and puts partial downloads where BOINC looks for them. */
bool export_state(const struct client *, struct error *);

/* inspect.c: Holds what BOINC's state says against what is on disk. The state lags behind:
 * checkpoints do not rewrite it, and a power cut can come between a deed and its record. */

struct inspection {
    struct log *log;
    struct index by_task, by_slot; /* the slots that name a task */
};

void inspection_begin(struct inspection *, struct log *);
void inspection_end(struct inspection *);

/* Before the task is restored: brings it to the right next step. */
void inspect_task(struct inspection *, struct task *);
void inspect_trickles(struct project *);

/* Before the client starts: gives each slot to the task that it names, since an app can finish
 * before its start is on record, and has those emptied that no task is left for. */
void inspect_slots(struct client *);
