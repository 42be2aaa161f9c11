/* Picks one operation's counts out of the rows that the monitor lists. */
#pragma once

#include "client/monitor/monitor.h"

struct sought_counts {
    const struct project *project;
    const char *port, *operation;
    struct call_counts found;
};

static inline void note_counts(const struct monitor_row *row, void *context)
{
    struct sought_counts *sought = context;
    if (row->project == sought->project && text_equal(row->port, sought->port) &&
        text_equal(row->operation, sought->operation))
        sought->found = *row->counts;
}

static inline struct call_counts monitor_counts(const struct monitor *monitor,
                                                const struct project *project, const char *port,
                                                const char *operation)
{
    struct sought_counts sought = { project, port, operation, { 0 } };
    monitor_each(monitor, note_counts, &sought);
    return sought.found;
}
