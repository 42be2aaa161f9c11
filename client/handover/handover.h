/* Takes a data directory over from BOINC, and hands it back. All of this blocks, so the daemon
 * calls it before its loop starts or after it has stopped. */
#pragma once

#include "client/config/config.h"

#define STATE_FILE "client_state.xml"

/* Call it before the store is opened. If BOINC has written its state since the database was last
 * used, it reads that into the client and empties the database. A failure changes no file. */
bool adopt_newer_state(struct client *, struct config *, struct error *);
/* Call it after the store is opened. If the client is still empty, it reads any state there is. */
bool adopt_any_state(struct client *, struct config *, struct error *);
/* Call it before the client starts. It tells the core which task each slot's label names, since an
 * app can finish before its start is on record. The core empties the slots that no task claims. */
void inspect_slots(struct client *);

/* Writes STATE_FILE, and puts partial downloads where BOINC looks for them. */
bool export_state(const struct client *, struct error *);
