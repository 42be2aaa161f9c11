/* Work fetch: which project to ask, for what, and why the others are not asked. */
#pragma once

#include "client/policy/workload.h"
#include "lib/rng.h"

struct ask {
    double seconds, instances;
    double delay; /* until an instance is free of urgent work */
};

struct order {
    struct ask asks[RESOURCES_MAX];
};

/* Works out each project's priority and reasons from the forecast (R2, R3, R6). The functions
 * below use the result. */
void fetch_survey(struct workload *, double now);

/* The project to ask for work and the order for it, or NULL (R20, R25, R26). */
struct supplier *fetch_choose(const struct workload *, double now, struct order *);
/* The order that rides with a request made for another purpose (R21, R27). It may be empty. */
struct order fetch_piggyback(const struct workload *, const struct supplier *, enum purpose,
                             double now);
/* When the passing of time alone may next change fetch_choose's answer. */
double fetch_review_time(const struct workload *, double now);

/* Backs off each resource that was asked for in vain (R22 to R24). `supplied` has a bit for each
 * resource for which the reply brought a job. */
void fetch_note_reply(struct supplier *, enum purpose, unsigned asked, unsigned supplied,
                      struct rng *, double now);

unsigned order_resources(const struct order *); /* one bit for each that is asked for */

const char *fetch_reason_text(enum fetch_reason); /* untranslated */
