/* The preference cpu_usage_limit: CPU tasks rest for a part of each short cycle. A resting task
 * stays TASK_RUNNING and keeps its place, so a cycle needs no plan. */
#include <math.h>

#include "client/core/internal.h"

/* A suspended app looks for its resume once a second. So a rest is a whole number of seconds, and
 * the resume is sent a little before its end. */
#define SHORTEST_REST 2.0
#define SHORTEST_RUN 1.0
#define RESUME_LEAD 0.3

static bool is_throttled(const struct task *task)
{
    const struct lane *lane = task->job.lane;
    return task->state == TASK_RUNNING && !task->ending && lane->resource == CPU &&
           !lane->background && !task->version->dont_throttle;
}

static bool begin_rest(struct client *client)
{
    bool any = false;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (is_throttled(task)) {
            any = task->resting = true;
            client->ports.run.signal(client->ports.run.self, task, SIGNAL_PAUSE);
        }
    return any;
}

static void end_rest(struct client *client, double seconds)
{
    LIST_EACH (task, &client->slotted, struct task, link) {
        if (task->resting && task->state == TASK_RUNNING) {
            task->job.elapsed -= fmin(seconds, job_elapsed(&task->job, client->now));
            client->ports.run.signal(client->ports.run.self, task, SIGNAL_RESUME);
        }
        task->resting = false;
    }
}

double throttle_review(struct client *client)
{
    struct throttle *throttle = &client->throttle;
    double part = client_limits(client).cpu_time;
    bool limited = part > 0 && part < 1;
    if (!limited && !throttle->rest)
        return INFINITY;
    if (throttle->rest && (client->now >= throttle->until || !limited)) {
        end_rest(client, throttle->rest);
        double run = limited ? throttle->rest * part / (1 - part) : 0;
        *throttle = (struct throttle){ .until = client->now + RESUME_LEAD + run };
    } else if (client->now >= throttle->until && begin_rest(client)) {
        double rest = fmax(ceil(SHORTEST_RUN * (1 - part) / part), SHORTEST_REST);
        *throttle = (struct throttle){ .rest = rest, .until = client->now + rest - RESUME_LEAD };
    }
    return throttle->until > client->now ? throttle->until : INFINITY;
}
