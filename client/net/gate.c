#include "client/net/gate.h"

#include <math.h>

#include "lib/text.h"

#define PATIENCE 0.1

struct gate {
    struct entry entry;
    char *server;
    size_t calls, running, width;
    double widened;
};

struct gate *gate_join(struct index *gates, const char *url)
{
    const char *host = strstr(url, "//");
    char *server = xstrndup(url, host ? (size_t)(host + 2 - url) + strcspn(host + 2, "/") : 0);
    struct gate *gate = INDEX_FIND(gates, server, struct gate);
    if (gate) {
        free(server);
    } else {
        gate = NEW(struct gate);
        gate->server = server;
        gate->width = 2;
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
    if (gate->running >= gate->width) {
        double wait = fmax(since, gate->widened) + PATIENCE - now;
        if (wait > 0)
            return wait;
        gate->width *= 2;
        gate->widened = now;
    }
    gate->running++;
    return 0;
}
