/* Carries out the flags and options that ask for an action: at the start, such as
 * --reset_project, or an exit at some point of the work, such as --exit_when_idle. */
#pragma once

#include "client/config/config.h"

/* Starts zeroed, but for the first two. */
struct flag_actions {
    const struct flags *flags;
    struct client *client;
    double app_started; /* or 0 */
    double drain_until; /* when aborted tasks are no longer waited for, or 0 */
};

/* Applies --wall_time and --end_time. Call it before the host is described. */
bool flag_actions_allot(struct flag_actions *, struct error *);
/* After the client has started and has its accounts. */
void flag_actions_begin(struct flag_actions *);
/* Whether it is time to exit. If it is not, `due` may be brought forward. */
bool flag_actions_say_exit(struct flag_actions *, double *due);
/* Call it when an exit is wanted. True if results must be sent first, in which case
 * flag_actions_say_exit tells when that is done. */
bool flag_actions_delay_exit(struct flag_actions *);

/* The codes of a batch's errors, which are the daemon's exit statuses. */
enum { BATCH_UNREPORTED = 2, BATCH_FRUITLESS = 3 };

/* At the exit: logs a batch's summary, and fails if it has not gone well. */
bool flag_actions_conclude(const struct flag_actions *, struct error *);
