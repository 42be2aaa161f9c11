/* A second copy of who this host is to its projects, for when the database is lost. Without it a
 * server would abandon the host's tasks. */
#pragma once

#include "client/core/client.h"

#define IDENTITY_FILE "gleaner_identity.xml"

char *identity_text(const struct client *); /* the caller frees it */
/* Gives the attached projects their host ids back, and sequence numbers that no server has seen. */
void identity_restore(struct client *);
