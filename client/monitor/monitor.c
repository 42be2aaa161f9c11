#include "client/monitor/monitor.h"

#include <assert.h>

enum { PORTS = 6 };

_Static_assert(sizeof(struct ports) == (PORTS + PORT_OPERATIONS) * sizeof(void *),
               "each operation of core/ports.h needs a row in monitor/operations.def");

static const struct {
    const char *port, *name;
} names[PORT_OPERATIONS] = {
#define CALL(port, name, ...) { #port, #name },
#define ASK CALL
#include "client/monitor/operations.def"
#undef CALL
#undef ASK
};

/* One project's counts. It outlives the project, since answers may still point at it. */
struct project_counts {
    struct entry entry;
    char *url;
    struct call_counts counts[PORT_OPERATIONS];
};

struct flight_key {
    char text[24]; /* the answer's kind and its subject */
};

/* A call that waits for its answer. */
struct flight {
    struct entry entry;
    struct flight_key key;
    struct call_counts *counts;
    double began;
};

static const struct project *project_of(const struct record *record)
{
    switch (record->kind) {
    case RECORD_PROJECT:
        return (const struct project *)record;
    case RECORD_APP:
        return ((const struct app *)record)->project;
    case RECORD_FILE:
        return ((const struct file *)record)->project;
    case RECORD_VERSION:
        return ((const struct version *)record)->project;
    case RECORD_TASK:
        return ((const struct task *)record)->project;
    default:
        return NULL;
    }
}

static struct project_counts *find_account(const struct monitor *monitor,
                                           const struct project *project)
{
    return INDEX_FIND(&monitor->accounts, project ? project->url : "", struct project_counts);
}

static struct call_counts *count_call(struct monitor *monitor, enum port_operation operation,
                                      const struct project *project)
{
    struct project_counts *account = find_account(monitor, project);
    if (!account) {
        account = NEW(struct project_counts);
        account->url = xstrdup(project ? project->url : "");
        index_add(&monitor->accounts, &account->entry, account->url);
    }
    account->counts[operation].calls++;
    return &account->counts[operation];
}

static struct flight_key key_of(enum event_kind answer, uintptr_t subject)
{
    struct flight_key key = { { (char)('A' + answer) } };
    for (char *digit = key.text + 1; subject; subject >>= 4)
        *digit++ = (char)('a' + (subject & 15));
    return key;
}

static void take_off(struct monitor *monitor, struct call_counts *counts, struct flight_key key)
{
    struct flight *flight = NEW(struct flight);
    *flight = (struct flight){ .key = key, .counts = counts, .began = monitor->client->awake };
    index_add(&monitor->flights, &flight->entry, flight->key.text);
}

static void land(struct monitor *monitor, struct flight *flight)
{
    index_remove(&monitor->flights, &flight->entry);
    free(flight);
}

/* A row names its subject as the event does. */
static uintptr_t subject_of(const struct event *event)
{
    const struct project *project = event->project;
    const struct transfer *transfer = event->transfer;
    const struct task *task = event->task;
    int slot = event->slot;
#define CALL(...)
#define ASK(port, name, parameters, arguments, owner, answer, subject) \
    if (event->kind == (answer))                                       \
        return (uintptr_t)(subject);
#include "client/monitor/operations.def"
#undef CALL
#undef ASK
    return 0;
}

static void on_event(void *self, const struct event *event)
{
    struct monitor *monitor = self;
    struct flight_key key = key_of(event->kind, subject_of(event));
    struct flight *flight = INDEX_FIND(&monitor->flights, key.text, struct flight);
    if (!flight)
        return;
    struct call_counts *counts = flight->counts;
    counts->completed++;
    counts->errors += event->error.code && event->error.code != ERR_CANCELLED;
    counts->bytes += event->bytes;
    counts->seconds += monitor->client->awake - flight->began;
    land(monitor, flight);
}

#define WRAPPER(port, name, parameters, arguments, owner, then)                          \
    static void port##_##name parameters                                                 \
    {                                                                                    \
        struct monitor *monitor = self;                                                  \
        struct call_counts *counts = count_call(self, OPERATION_##port##_##name, owner); \
        (then);                                                                          \
        self = monitor->saved.port.self;                                                 \
        monitor->saved.port.name arguments;                                              \
    }
#define CALL(...) WRAPPER(__VA_ARGS__, counts->completed++)
#define ASK(port, name, parameters, arguments, owner, answer, subject) \
    WRAPPER(port, name, parameters, arguments, owner,                  \
            take_off(monitor, counts, key_of(answer, (uintptr_t)(subject))))
#include "client/monitor/operations.def"
#undef CALL
#undef ASK

static void warn_absent(const struct monitor *monitor, enum port_operation operation)
{
    log_say(monitor->client->log, LOG_INFO, NULL,
            _("The %s port has no operation %s, so it is not monitored"), names[operation].port,
            names[operation].name);
}

void monitor_enable(struct monitor *monitor)
{
    if (monitor->users++)
        return;
    struct ports *ports = &monitor->client->ports;
    monitor->saved = *ports;
    monitor->client->tap = (struct tap){ monitor, on_event };
#define CALL(port, name, ...)                            \
    if (ports->port.name) {                              \
        ports->port.name = port##_##name;                \
        ports->port.self = monitor;                      \
    } else {                                             \
        warn_absent(monitor, OPERATION_##port##_##name); \
    }
#define ASK CALL
#include "client/monitor/operations.def"
#undef CALL
#undef ASK
}

void monitor_disable(struct monitor *monitor)
{
    assert(monitor->users > 0);
    if (!--monitor->users)
        monitor->client->ports = monitor->saved;
}

void monitor_free(struct monitor *monitor)
{
    while (monitor->users)
        monitor_disable(monitor);
    if (monitor->client)
        monitor->client->tap = (struct tap){ 0 };
    INDEX_EACH (flight, &monitor->flights, struct flight)
        land(monitor, flight);
    INDEX_EACH (account, &monitor->accounts, struct project_counts) {
        index_remove(&monitor->accounts, &account->entry);
        free(account->url);
        free(account);
    }
}

void monitor_each(const struct monitor *monitor,
                  void (*visit)(const struct monitor_row *, void *context), void *context)
{
    for (size_t i = 0; i <= client_project_count(monitor->client); i++) {
        const struct project *project = i ? client_project(monitor->client, i - 1) : NULL;
        const struct project_counts *account = find_account(monitor, project);
        for (size_t o = 0; account && o < PORT_OPERATIONS; o++)
            if (account->counts[o].calls)
                visit(&(struct monitor_row){ project, names[o].port, names[o].name,
                                             &account->counts[o] },
                      context);
    }
}

void monitor_write_row(const struct monitor_row *row, struct row_writer write, struct buf *out)
{
    write.text(out, "project", row->project ? project_title(row->project) : NULL);
    write.text(out, "port", row->port);
    write.text(out, "name", row->operation);
    write.whole(out, "calls", row->counts->calls);
    write.whole(out, "completed", row->counts->completed);
    write.whole(out, "errors", row->counts->errors);
    write.real(out, "bytes", row->counts->bytes);
    write.real(out, "seconds", row->counts->seconds);
}

struct call_counts monitor_counts(const struct monitor *monitor, const struct project *project,
                                  enum port_operation operation)
{
    const struct project_counts *account = find_account(monitor, project);
    return account ? account->counts[operation] : (struct call_counts){ 0 };
}
