#include "client/policy/report.h"

#include <math.h>

enum { BACKLOG_MOST = 64 };

double report_time(const struct workload *workload, const struct supplier *supplier)
{
    const struct backlog *backlog = &supplier->backlog;
    if (!backlog->count || supplier->suspended)
        return INFINITY;
    bool nothing_to_wait_for = !supplier->jobs && !supplier->uploading;
    if (backlog->urgent || workload->report_immediately || supplier->no_new_work ||
        backlog->count >= BACKLOG_MOST || nothing_to_wait_for)
        return backlog->oldest;
    return fmin(backlog->oldest + HOUR, backlog->deadline - fmax(DAY, workload->buffer_min));
}
