#include "client/monitor/monitor.h"

#include <assert.h>

enum port_operation {
#define CALL(port, name, ...) OPERATION_##port##_##name,
#define ASK CALL
#include "client/monitor/operations.def"
#undef CALL
#undef ASK
    PORT_OPERATIONS
};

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

/* One project's counts. They are kept after it is detached, since a pending call may point at them.
 */
struct project_counts {
    struct entry entry;
    char *url;
    struct call_counts counts[PORT_OPERATIONS];
};

struct call_key {
    char text[24]; /* the kind of event that answers it, and that event's subject */
};

/* A call that waits for its answer. */
struct pending_call {
    struct entry entry;
    struct call_key key;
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

static struct project_counts *find_counts(const struct monitor *monitor,
                                          const struct project *project)
{
    return INDEX_FIND(&monitor->projects, project ? project->url : "", struct project_counts);
}

static struct call_counts *count_call(struct monitor *monitor, enum port_operation operation,
                                      const struct project *project)
{
    struct project_counts *of_project = find_counts(monitor, project);
    if (!of_project) {
        of_project = NEW(struct project_counts);
        of_project->url = xstrdup(project ? project->url : "");
        index_add(&monitor->projects, &of_project->entry, of_project->url);
    }
    of_project->counts[operation].calls++;
    return &of_project->counts[operation];
}

static struct call_key key_of(enum event_kind answer, uintptr_t subject)
{
    struct call_key key = { { (char)('A' + answer) } };
    for (char *digit = key.text + 1; subject; subject >>= 4)
        *digit++ = (char)('a' + (subject & 15));
    return key;
}

static void pending_add(struct monitor *monitor, struct call_counts *counts, struct call_key key)
{
    struct pending_call *call = NEW(struct pending_call);
    *call = (struct pending_call){ .key = key, .counts = counts, .began = monitor->client->awake };
    index_add(&monitor->pending, &call->entry, call->key.text);
}

static void pending_remove(struct monitor *monitor, struct pending_call *call)
{
    index_remove(&monitor->pending, &call->entry);
    free(call);
}

/* What an answer is about: a project, transfer, task or slot. The `subject` column of
 * operations.def names one of these four variables. */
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
    struct call_key key = key_of(event->kind, subject_of(event));
    struct pending_call *call = INDEX_FIND(&monitor->pending, key.text, struct pending_call);
    if (!call)
        return;
    struct call_counts *counts = call->counts;
    counts->completed++;
    counts->errors += event->error.code && event->error.code != ERR_CANCELLED;
    counts->bytes += event->bytes;
    counts->seconds += monitor->client->awake - call->began;
    pending_remove(monitor, call);
}

/* Each operation gets a function that counts the call and passes it to the real port. */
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
            pending_add(monitor, counts, key_of(answer, (uintptr_t)(subject))))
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
    INDEX_EACH (call, &monitor->pending, struct pending_call)
        pending_remove(monitor, call);
    INDEX_EACH (of_project, &monitor->projects, struct project_counts) {
        index_remove(&monitor->projects, &of_project->entry);
        free(of_project->url);
        free(of_project);
    }
}

void monitor_each(const struct monitor *monitor,
                  void (*visit)(const struct monitor_row *, void *context), void *context)
{
    for (size_t i = 0; i <= client_project_count(monitor->client); i++) {
        const struct project *project = i ? client_project(monitor->client, i - 1) : NULL;
        const struct project_counts *of_project = find_counts(monitor, project);
        for (size_t o = 0; of_project && o < PORT_OPERATIONS; o++)
            if (of_project->counts[o].calls)
                visit(&(struct monitor_row){ project, names[o].port, names[o].name,
                                             &of_project->counts[o] },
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
