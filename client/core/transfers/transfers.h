/* Downloads and uploads, and the tasks that wait for them. */
#pragma once

#include "client/core/step.h"

/* transfer.c */
/* The file's transfer, which is queued if it has none. */
struct transfer *transfer_of(struct client *, struct file *, bool upload);
bool transfer_is_stalled(const struct transfer *);
/* The seconds for which a file or its server is left alone after a failure. */
double transfer_pause(struct client *, int doublings);
/* Transfers a file even if no task waits for it, or stops doing so. */
void transfer_want(struct client *, struct file *, bool upload);
void transfer_unwant(struct client *, struct transfer *);
void transfer_hurry(struct task *); /* puts its downloads before all other transfers */
/* Breaks off the transfers in progress, which are queued again. */
void transfers_cancel(struct client *, bool uploads_too);
double transfers_review(struct client *);
void transfer_on_end(struct client *, const struct event *);

/* wait.c */
/* Each adds one to the task's unmet needs, if a file has to be moved. */
void wait_for_program(struct client *, struct task *);
void wait_for_files(struct client *, struct task *, const struct file_refs *, bool upload);
void wait_drop(struct client *, struct task *);
void wait_on_stall(struct client *, struct transfer *);
/* Takes the need from its transfer, and tells its tasks. `error` is NULL for success. */
void wait_on_end(struct client *, struct need *, const struct error *);

/* file_servers.c */
/* Turns the transfer to a URL whose server is not backed off, or returns the seconds to wait. */
double server_choose(const struct client *, struct transfer *);
/* Turns it to the next such URL of this round. False if there is none. */
bool server_choose_next(const struct client *, struct transfer *);
void server_note(struct client *, const struct transfer *, bool got_further, const struct error *);
void server_forgive(struct transfer *);
