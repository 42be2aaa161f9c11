#include "client/model/model.h"

void workload_add(struct workload *workload, struct project_sched *sched, size_t place)
{
    size_t count = ++workload->project_count, size = sizeof *workload->projects;
    workload->projects = xrealloc(workload->projects, count * size);
    workload->by_priority = xrealloc(workload->by_priority, count * size);
    memmove(&workload->projects[place + 1], &workload->projects[place], (count - 1 - place) * size);
    workload->projects[place] = sched;
    workload->by_priority[count - 1] = sched;
    workload->rr_sim.outdated = true;
}

void workload_remove(struct workload *workload, struct project_sched *sched)
{
    size_t kept = 0;
    for (size_t i = 0; i < workload->project_count; i++)
        if (workload->projects[i] != sched)
            workload->projects[kept++] = workload->projects[i];
    workload->project_count = kept;
    memcpy(workload->by_priority, workload->projects, kept * sizeof *workload->projects);
}

void workload_free(struct workload *workload)
{
    for (int r = 0; r < workload->resource_count; r++)
        free(workload->resources[r].name);
    free(workload->projects);
    free(workload->by_priority);
}

int workload_resource(struct workload *workload, const char *name)
{
    for (int r = 0; r < workload->resource_count; r++)
        if (text_equal(workload->resources[r].name, name))
            return r;
    if (workload->resource_count == RESOURCES_MAX)
        return -1;
    workload->resources[workload->resource_count] =
        (struct resource){ .name = xstrdup(name), .availability = 1 };
    return workload->resource_count++;
}

static void join(struct list *list, struct job *job)
{
    struct link *next = job->favoured ? list->head : NULL;
    while (next && OWNER(next, struct job, link)->favoured)
        next = next->next;
    list_insert_before(list, next, &job->link);
}

void job_enqueue(struct workload *workload, struct job *job, enum job_state state)
{
    struct version_queue *queue = job->queue;
    if (state == job->state)
        return;
    if (job->state != JOB_HIDDEN) {
        list_remove(&queue->jobs[job->state], &job->link);
    } else {
        queue->sched->jobs++;
        workload->rr_sim.outdated = true;
    }
    if (state != JOB_HIDDEN) {
        join(&queue->jobs[state], job);
    } else {
        queue->sched->jobs--;
        workload->rr_sim.finished++;
        if (link_is_listed(&job->urgent_link))
            list_remove(&queue->urgent, &job->urgent_link);
    }
    job->state = state;
    job->chosen &= state == JOB_STARTED; /* a plan resets the mark only in that queue */
}

void job_favour(struct job *job, bool favoured)
{
    job->favoured = favoured;
    if (job->state == JOB_HIDDEN)
        return;
    list_remove(&job->queue->jobs[job->state], &job->link);
    join(&job->queue->jobs[job->state], job);
}

void job_set_absence(struct job *job, bool stalled, bool finishing)
{
    struct project_sched *sched = job->queue->sched;
    sched->stalled_jobs = sched->stalled_jobs - job->stalled + stalled;
    sched->finishing_jobs = sched->finishing_jobs - job->finishing + finishing;
    job->stalled = stalled;
    job->finishing = finishing;
}

static void add_use(struct project_resource *rsc, double instances)
{
    rsc->running += instances;
    if (rsc->running < SLACK)
        rsc->running = 0;
}

void job_set_running(struct job *job, bool running, double now)
{
    struct version_queue *queue = job->queue;
    if (running == job->running)
        return;
    job->elapsed = job_elapsed(job, now);
    job->since = now;
    job->running = running;
    queue->learnt.turned_at = now;
    queue->learnt.promised &= !running;
    if (queue->background)
        return;
    add_use(&queue->sched->rsc[CPU], running ? queue->cpus : -queue->cpus);
    add_use(&queue->sched->rsc[queue->resource], running ? queue->gpus : -queue->gpus);
}

double job_elapsed(const struct job *job, double now)
{
    return job->elapsed + (job->running ? (now - job->since) * (1 - job->withheld) : 0);
}

void job_withhold(struct job *job, double part, double now)
{
    double before = job_elapsed(job, now);
    job->withheld = part;
    job->elapsed += before - job_elapsed(job, now);
}

void uploads_count(struct uploads *uploads, int change, double now)
{
    if (change > 0 && !uploads->active)
        *uploads = (struct uploads){ .since = now };
    uploads->active += (size_t)change;
}
