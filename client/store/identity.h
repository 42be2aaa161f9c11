/* A second copy of who this host is to its projects, for when the database is lost. Without it a
 * server would abandon the host's tasks. */
#pragma once

#include "client/core/client.h"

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
