/* How the host port has the run port try a program under the conditions of a GPU task. The two do
 * not know each other, and the core takes no part. */
#pragma once

#include "client/core/event.h"

/* `output` is what the program wrote to standard error, and is empty if it could not be started.
 * `ending` is NULL if it had to be killed. */
typedef void rehearsal_handler(void *context, const char *output, const struct ending *);

struct rehearsal_order {
    const char *program;
    const char *flag, *word; /* its arguments, which hold no spaces or quotes */
    enum app_conditions conditions;
    double patience;            /* in seconds */
    rehearsal_handler *handler; /* called once, from the loop */
    void *context;
};

struct rehearsal_runner {
    void *self;
    void (*start)(void *self, const struct rehearsal_order *);
    void (*hurry)(void *self); /* kills all that are under way */
};
