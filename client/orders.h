/* Carries out what the command line, and the options with the same names, order of the daemon: a
 * deed at the start, or an exit at some point of the work. */
#pragma once

#include "client/core/client.h"
#include "client/flags.h"

/* Starts zeroed, but for the first two. */
struct orders {
    const struct flags *flags;
    struct client *client;
    double app_started; /* or 0 */
    double drain_until; /* when aborted tasks are no longer waited for, or 0 */
};

/* Before the host is described. */
bool orders_allot(struct orders *, struct error *);
/* After the client has started and has its accounts. */
void orders_begin(struct orders *);
/* Whether it is time to exit. If it is not, `due` may be brought forward. */
bool orders_say_exit(struct orders *, double *due);
/* Called when an exit is wanted. True if results are first to be sent, in which case
 * orders_say_exit tells when that is over. */
bool orders_delay_exit(struct orders *);

/* The codes of a batch's errors, which are the daemon's exit statuses. */
enum { BATCH_UNREPORTED = 2, BATCH_FRUITLESS = 3 };

/* At the exit: logs a batch's summary, and fails if it has not gone well. */
bool orders_conclude(const struct orders *, struct error *);
