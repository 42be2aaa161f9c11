/* Work fetch: which project to ask, and for what. It goes by the last fetch_survey. */
#pragma once

#include "client/policy/ask.h"
#include "client/policy/survey.h"
#include "lib/rng.h"

struct order {
    struct ask asks[RESOURCES_MAX];
};

/* The project to ask for work and the order for it, or NULL (R20, R25, R26). */
struct supplier *fetch_choose(const struct workload *, double now, struct order *);
/* The order that rides with a request made for another purpose (R21, R27). It may be empty. */
struct order fetch_piggyback(const struct workload *, const struct supplier *, enum purpose,
                             double now);
/* Whether no other project is before it for a resource, or has been asked for it. */
bool fetch_is_first(const struct workload *, const struct supplier *, int resource, double now);
/* When the passing of time alone may next change fetch_choose's answer. */
double fetch_review_time(const struct workload *, double now);
/* When the project is expected to be asked for work, or INFINITY. */
double fetch_expected(const struct workload *, const struct supplier *, double now);

/* A request has been made, or with NULL has ended. */
void fetch_note_request(struct supplier *, const struct order *, double now);
/* Backs off each resource that was asked for in vain (R22 to R24). `supplied` has a bit for each
 * resource for which the reply brought a job. */
void fetch_note_reply(struct supplier *, enum purpose, unsigned asked, unsigned supplied,
                      struct rng *, double now);

unsigned order_resources(const struct order *); /* one bit for each that is asked for */
