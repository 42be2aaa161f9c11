/* Hands out jobs in the order that resource shares call for. parts.h describes its use. */
#include "client/policy/parts.h"

/* Giving a project the whole host lowers its priority as much as this fraction of all REC would. */
#define LOAD_AS_CREDIT 0.01
#define MINOR_PART 0.4 /* of all shares: a project with less runs in turns */
#define TURN (1.5 * HOUR)
#define LATE_PENALTY 1e4 /* puts a job that is bound to be late below any backup project's */
#define LIMITED_PRIORITY (LATE_PENALTY / 2) /* first, as it could never make up for a wait */

/* Moves the cursor to the first job of the queue's rank from `link` on, or else of a later rank. */
static void seek(struct version_queue *queue, const struct link *link)
{
    static const enum job_state queues[] = { JOB_STARTED, JOB_STARTED, JOB_READY, JOB_DOWNLOADING };
    for (;; link = queue->jobs[queues[++queue->scratch.rank]].head) {
        for (; link; link = link->next) {
            queue->scratch.cursor = OWNER(link, struct job, link);
            if (queue->scratch.rank >= RANK_READY ||
                queue->scratch.cursor->running == (queue->scratch.rank == RANK_RUNNING))
                return;
        }
        queue->scratch.cursor = NULL;
        if (queue->scratch.rank < RANK_RUNNING || queue->scratch.rank >= RANK_DOWNLOADING)
            return;
    }
}

void picker_skip(struct version_queue *queue)
{
    seek(queue, queue->scratch.cursor->link.next);
}

/* Large projects run side by side. Small ones would each finish a job now and then, and report it
 * alone. So they take turns with the whole resource, and keep it until they are TURN ahead. */
static void set_load(const struct workload *workload, struct version_queue *queue, bool in_turns,
                     double credit)
{
    int r = queue->resource;
    double turn =
        rec_of(workload, TURN * workload->resources[r].count * weight_of_instance(workload, r));
    queue->sched->scratch.load[r] = in_turns && queue->sched->rsc[r].in_turn ? -turn / credit : 0;
    queue->scratch.load =
        in_turns ? 0 : LOAD_AS_CREDIT * weight_of_queue(workload, queue) / weight_of_host(workload);
}

struct picker picker_begin(struct workload *workload, enum rank last_rank)
{
    double credit = 0, shares = 0, all_shares = 0;
    for (size_t i = 0; i < workload->project_count; i++) {
        const struct project_sched *project = workload->projects[i];
        credit += project->jobs ? project->rec : 0;
        shares += project->jobs ? project->share : 0;
        all_shares += project->share;
    }
    for (size_t i = 0; i < workload->project_count; i++) {
        struct project_sched *project = workload->projects[i];
        project->scratch.recent = credit > 0 ? project->rec / credit : 0;
        project->scratch.share_part = shares > 0 ? project->share / shares : 1;
        project->quota.used = 0;
        bool is_minor = project->share > 0 && project->share < MINOR_PART * all_shares;
        LIST_EACH (queue, &project->queues, struct version_queue, link) {
            set_load(workload, queue, is_minor && credit > 0, credit);
            queue->quota->used = 0;
            queue->scratch.passed = 0;
            queue->scratch.rank = RANK_RUNNING;
            queue->scratch.cursor = NULL;
            if (!queue->background && queue_is_usable(workload, queue))
                seek(queue, queue->jobs[JOB_STARTED].head);
        }
    }
    return (struct picker){ workload, last_rank, .round = 1 };
}

static bool goes_before(const struct version_queue *a, const struct version_queue *b)
{
    if (a->scratch.cursor->late != b->scratch.cursor->late)
        return b->scratch.cursor->late;
    return a->scratch.rank != b->scratch.rank ? a->scratch.rank < b->scratch.rank
                                              : a->scratch.cursor->order < b->scratch.cursor->order;
}

static struct job *first_of(const struct picker *picker, const struct project_sched *project,
                            int resource, bool unchosen)
{
    const struct version_queue *first = NULL;
    LIST_EACH (queue, &project->queues, struct version_queue, link) {
        if (queue->resource != resource || queue->scratch.passed == picker->round)
            continue;
        while (unchosen && queue->scratch.cursor && queue->scratch.cursor->chosen)
            picker_skip(queue);
        if (queue->scratch.cursor && queue->scratch.rank <= (int)picker->last_rank &&
            (!first || goes_before(queue, first)))
            first = queue;
    }
    return first ? first->scratch.cursor : NULL;
}

struct job *picker_peek(struct picker *picker, int resource, bool unchosen)
{
    struct job *best = NULL;
    double highest = -INFINITY;
    for (size_t i = 0; i < picker->workload->project_count; i++) {
        const struct project_sched *project = picker->workload->projects[i];
        if (!project->jobs)
            continue;
        double priority =
            project_is_limited(picker->workload, project, resource)
                ? LIMITED_PRIORITY
                : priority_of(project->scratch.recent + project->scratch.load[resource],
                              project->scratch.share_part);
        struct job *job = priority > highest ? first_of(picker, project, resource, unchosen) : NULL;
        if (job && job->late && job->state != JOB_STARTED)
            priority -= LATE_PENALTY;
        if (job && priority > highest) {
            best = job;
            highest = priority;
        }
    }
    return best;
}

void picker_pass(const struct picker *picker, struct version_queue *queue)
{
    queue->scratch.passed = picker->round;
}

void picker_charge(struct picker *picker, const struct job *job, int jobs)
{
    const struct version_queue *queue = job->queue;
    picker->memory += jobs * job->memory;
    queue->quota->used += jobs;
    queue->sched->quota.used += jobs;
    if (!queue->background)
        queue->sched->scratch.load[queue->resource] += jobs * queue->scratch.load;
}

static double quota_left(const struct quota *quota)
{
    return quota->most ? (double)(quota->most - quota->used) : INFINITY;
}

enum wait_reason picker_obstacle(const struct picker *picker, const struct version_queue *queue,
                                 double memory)
{
    if (quota_left(queue->quota) <= 0)
        return queue->quota->is_tuned ? WAIT_TUNING : WAIT_APP_LIMIT;
    if (quota_left(&queue->sched->quota) <= 0)
        return WAIT_PROJECT_LIMIT;
    return picker->memory + memory > picker->workload->memory + 1 ? WAIT_MEMORY : WAIT_TURN;
}

/* An empty queue always has room for one job, however much memory its past jobs took, because only
 * a new job can correct that figure. */
double picker_headroom(const struct picker *picker, const struct version_queue *queue)
{
    bool is_empty = !queue->jobs[JOB_STARTED].count && !queue->jobs[JOB_READY].count &&
                    !queue->jobs[JOB_DOWNLOADING].count;
    double room = lesser(quota_left(queue->quota), quota_left(&queue->sched->quota));
    if (queue->learnt.memory > 0)
        room = lesser(room, greater(floor((picker->workload->memory + 1 - picker->memory) /
                                          queue->learnt.memory),
                                    is_empty));
    return greater(room, 0);
}
