#include "client/run/stopping.h"

#include <math.h>

#define BUSY_GRACE 60.0
#define IDLE_GRACE 5.0
#define CHECK_PERIOD 1.0
#define KILL_AFTER 3.0 /* between terminating and killing */

struct stopping stopping_begin(double now)
{
    return (struct stopping){
        .since = now, .due = now + CHECK_PERIOD, .limit = now + BUSY_GRACE, .active_at = now
    };
}

void stopping_hurry(struct stopping *stopping, double now)
{
    stopping->limit = fmin(stopping->limit, now + IDLE_GRACE);
}

void stopping_suit(struct stopping *stopping, const struct runtime *runtime)
{
    if (runtime->is_ruled_from_outside)
        stopping_hurry(stopping, stopping->since);
    if (runtime->saving_grace > 0) {
        stopping->limit = stopping->since + runtime->saving_grace;
        stopping->may_work_unseen = true;
    }
}

void stopping_kill(struct stopping *stopping)
{
    stopping->force = STOP_TERMINATED;
    stopping->due = -INFINITY;
}

void stopping_extend(struct stopping *stopping, double seconds)
{
    stopping->limit += seconds;
    stopping->active_at += seconds;
    stopping->due += seconds;
}

static bool grace_is_over(struct stopping *stopping, const struct runtime *runtime, int pid,
                          double now)
{
    struct vitals vitals = runtime->vitals(pid);
    if (stopping->may_work_unseen ||
        (stopping->measured > 0 &&
         vitals_show_work(&stopping->vitals, &vitals, now - stopping->measured)))
        stopping->active_at = now;
    stopping->vitals = vitals;
    stopping->measured = now;
    return now >= fmin(stopping->limit, stopping->active_at + IDLE_GRACE);
}

double stopping_escalate(struct stopping *stopping, const struct runtime *runtime, int pid,
                         double now)
{
    if (now < stopping->due)
        return stopping->due;
    if (stopping->force != STOP_ASKED) {
        runtime->kill(pid);
        stopping->force = STOP_KILLED;
        stopping->due = INFINITY;
    } else if (grace_is_over(stopping, runtime, pid, now)) {
        runtime->terminate(pid);
        stopping->force = STOP_TERMINATED;
        stopping->due = now + KILL_AFTER;
    } else {
        stopping->due = now + CHECK_PERIOD;
    }
    return stopping->due;
}
