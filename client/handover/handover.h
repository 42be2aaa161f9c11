/* Takes a data directory over from BOINC, and hands it back. All of it blocks: the daemon calls it
 * before its loop starts or after it has stopped. */
#pragma once

#include "client/config/file.h"
#include "client/core/client.h"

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
