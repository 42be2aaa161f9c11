/* What the files of this room share, and no other room uses. */
#pragma once

#include "client/handover/handover.h"

#define NEXT_STATE_FILE "client_state_next.xml"
#define PREVIOUS_STATE_FILE "client_state_prev.xml"
/* The first element of each export. BOINC skips it, and leaves it out when it writes the file. */
#define EXPORT_MARK "written_by_gleaner"

struct inspection {
    struct log *log;
    struct index by_task, by_slot; /* the slots whose labels name a task */
};

void inspection_begin(struct inspection *, struct log *);
void inspection_end(struct inspection *);
/* Corrects a task's slot, checkpoint and outputs from the disk, before the task is restored. */
void inspect_task(struct inspection *, struct task *);
/* Notes whether the project's directory holds trickle messages to send. */
void inspect_trickles(struct project *);
