/* Carries out what the command line, and the options with the same names, order of the daemon: a
 * deed at the start, or an exit at some point of the work. */
#pragma once

#include "client/config/config.h"

/* Starts zeroed, but for the first two. */
struct flag_actions {
    const struct flags *flags;
    struct client *client;
    double app_started; /* or 0 */
    double drain_until; /* when aborted tasks are no longer waited for, or 0 */
};

/* Before the host is described. */
bool flag_actions_allot(struct flag_actions *, struct error *);
/* After the client has started and has its accounts. */
void flag_actions_begin(struct flag_actions *);
/* Whether it is time to exit. If it is not, `due` may be brought forward. */
bool flag_actions_say_exit(struct flag_actions *, double *due);
/* Called when an exit is wanted. True if results are first to be sent, in which case
 * orders_say_exit tells when that is over. */
bool flag_actions_delay_exit(struct flag_actions *);

/* The codes of a batch's errors, which are the daemon's exit statuses. */
enum { BATCH_UNREPORTED = 2, BATCH_FRUITLESS = 3 };

/* At the exit: logs a batch's summary, and fails if it has not gone well. */
bool flag_actions_conclude(const struct flag_actions *, struct error *);
