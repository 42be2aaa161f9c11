/* Holds what BOINC's state says against what is on disk. The state lags behind: checkpoints do not
 * rewrite it, and a power cut can come between a deed and its record. */
#pragma once

#include "client/core/client.h"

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
