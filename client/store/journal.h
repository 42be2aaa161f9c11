/* The daemon's journal port: the job logs and time_stats_log. */
#pragma once

#include "client/core/client.h"
#include "lib/scribe.h"

/* Sets client->ports.journal. */
void journal_open(struct client *, struct scribe *);
void journal_close(struct client *);
