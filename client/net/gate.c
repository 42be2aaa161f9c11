/* Limits how many calls run at once to each server. */
#include "client/net/private.h"

#include <math.h>

#define PATIENCE 0.1

/* The calls to one server. */
struct gate {
    struct entry entry;
    char *server;
    size_t calls, running;
    size_t width;   /* how many may run at once */
    double changed; /* when it last widened, or at a width of one let a call in */
    double waited;  /* seconds that calls queued before then, at a width of one */
};

struct gate *gate_join(struct index *gates, const char *url)
{
    char *server = xstrndup(url, url_origin_length(url));
    struct gate *gate = INDEX_FIND(gates, server, struct gate);
    if (gate) {
        free(server);
    } else {
        gate = NEW(struct gate);
        gate->server = server;
        gate->width = 1;
        index_add(gates, &gate->entry, server);
    }
    gate->calls++;
    return gate;
}

void gate_leave(struct index *gates, struct gate *gate, bool was_admitted)
{
    gate->running -= was_admitted;
    if (--gate->calls)
        return;
    index_remove(gates, &gate->entry);
    free(gate->server);
    free(gate);
}

double gate_admit(struct gate *gate, double since, double now)
{
    double waited = gate->waited + now - fmax(since, gate->changed);
    if (gate->running >= gate->width) {
        if (waited < PATIENCE)
            return PATIENCE - waited;
        gate->width *= 2;
        gate->waited = 0;
        gate->changed = now;
    } else if (gate->width == 1) {
        gate->waited = waited;
        gate->changed = now;
    }
    gate->running++;
    return 0;
}
