/* What the files of this room share, and no other room uses. */
#pragma once

#include "client/handover/handover.h"

#define NEXT_STATE_FILE "client_state_next.xml"
#define PREVIOUS_STATE_FILE "client_state_prev.xml"
/* The first element of each export. BOINC skips it, and leaves it out when it writes the file. */
#define EXPORT_MARK "written_by_gleaner"

/* A server takes a sequence number that goes back for another host's, and abandons the tasks. So
 * an export in mid-work gives each project a number this far ahead. */
enum { SEQNO_LEAD = 1000 };

/* export.c: the text of the state, after its first lines. It is made a piece at a time, and the
 * client may change between two pieces. */

struct export *export_new(const struct client *, bool is_final);
/* Adds the next piece. Returns false once that was the last. */
bool export_write(struct export *, struct buf *);
/* What tasks_digest gives for the tasks as they were written. */
uint64_t export_tasks_digest(const struct export *);
void export_free(struct export *);
/* Whether a task goes in <active_task_set>. */
bool export_lists_slot(const struct task *);
/* Sums up which tasks there are, and which of them have finished. */
uint64_t tasks_digest(const struct client *);

/* state_file.c: the file itself. All of this blocks, and none of it touches the client. */

/* The line after EXPORT_MARK, which shows whether someone has edited the rest. */
struct seal {
    uint32_t checksum;
    uint64_t tasks_digest;
    bool is_final; /* it was written at an exit */
    bool is_gone;  /* someone has removed the line, so the rest is not known */
};

enum state_author { STATE_BY_BOINC, STATE_EXPORTED, STATE_EDITED };

enum state_author state_file_author(const char *path, struct seal *);
/* Copies a state file to an unused name, which it returns and the caller frees; or NULL. */
char *state_file_keep(const char *path, struct error *);
char *state_file_kept_name(const char *path); /* the caller frees it */

/* The next STATE_FILE. It starts zeroed, but for the first four members. */
struct draft {
    struct seal seal;
    bool is_secret;      /* it holds a proxy's password, so only its owner may read it */
    bool keeps_previous; /* the file that it replaces becomes PREVIOUS_STATE_FILE */
    double file_changed; /* as in struct state_keeper; installing updates it */

    FILE *file;
    double size;
    char *kept_edit; /* where installing has saved a file that someone edited meanwhile */
};

bool draft_add(struct draft *, const struct buf *, struct error *);
bool draft_install(struct draft *, struct error *);
void draft_abandon(struct draft *);  /* removes what there is of it */
double state_file_last_change(void); /* as in struct fs_status */

/* edit.c: a person's changes to an export. */

/* Returns the database's records, for edit_carry_over; the caller frees the client. NULL if the
 * edit cannot be taken, with the cause. */
struct client *edit_check(const char *path, const struct seal *, struct log *, struct error *);
/* Gives a record that was read from the edited file the fields that no export holds. */
void edit_carry_over(const struct client *stored, struct record *);

/* inspect.c */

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
