/* Which jobs an emulated server sends for a request. It has any number of them. */
#include "sched_sim/world.h"

struct candidate {
    const struct sim_app *app;
    const struct version *version;
    bool refused, described;
};

/* A job that the client has or is being sent, for the deadline test. */
struct commitment {
    int resource;
    double due, seconds, width;
};

struct dispatch {
    struct world *world;
    struct site *site;
    struct reply *reply;
    struct fetch_order order; /* what is still wanted */
    struct candidate *candidates;
    struct commitment *commitments; /* by rising deadline */
    size_t candidate_count, commitment_count;
    double disk_free; /* by the request's figures, less what has been sent */
};

static double cpus_of(const struct version *version)
{
    return version->avg_ncpus > 0 ? version->avg_ncpus : !version->gpu_type;
}

static double width_of(const struct version *version)
{
    return !version->gpu_type ? cpus_of(version) : version->gpu_count > 0 ? version->gpu_count : 1;
}

/* The fastest version of an app that is for a resource still wanted. */
static struct candidate *best_version(const struct dispatch *dispatch, const struct sim_app *app)
{
    struct candidate *best = NULL;
    for (size_t i = 0; i < dispatch->candidate_count; i++) {
        struct candidate *each = &dispatch->candidates[i];
        const struct work_request *request =
            &dispatch->order.resources[each->version->queue.resource];
        if (each->app == app && !each->refused &&
            (request->seconds > 0 || request->instances > 0) &&
            (!best || each->version->flops > best->version->flops))
            best = each;
    }
    return best;
}

static struct candidate *choose(const struct dispatch *dispatch)
{
    const struct sim_project *spec = dispatch->site->spec;
    struct candidate *chosen = NULL;
    double weights = 0;
    for (size_t a = 0; a < spec->app_count; a++) {
        struct candidate *best = best_version(dispatch, &spec->apps[a]);
        double weight = best ? spec->apps[a].weight : 0;
        weights += weight;
        if (weight > 0 && (!chosen || chance_of(&dispatch->site->rng, weight / weights)))
            chosen = best;
    }
    return chosen;
}

static void commit_to(struct dispatch *dispatch, struct commitment commitment)
{
    struct commitment *place = ARRAY_ADD(dispatch->commitments, dispatch->commitment_count);
    for (; place > dispatch->commitments && place[-1].due > commitment.due; place--)
        *place = place[-1];
    *place = commitment;
}

static int by_due(const void *left, const void *right)
{
    const struct commitment *a = left, *b = right;
    return (a->due > b->due) - (a->due < b->due);
}

static void list_workload(struct dispatch *dispatch)
{
    double now = dispatch->world->now;
    EACH_QUEUE (queue, &dispatch->world->client->workload)
        for (size_t q = 0; q < COUNT(queue->jobs); q++)
            LIST_EACH (job, &queue->jobs[q], struct job, link)
                *ARRAY_ADD(dispatch->commitments, dispatch->commitment_count) =
                    (struct commitment){ queue->resource, job->deadline - now,
                                         estimate_remaining(job, now), queue_width(queue) };
    if (dispatch->commitment_count)
        qsort(dispatch->commitments, dispatch->commitment_count, sizeof(struct commitment), by_due);
}

/* Whether, earliest deadline first, the job is on time and makes no other late. */
static bool fits_workload(const struct dispatch *dispatch, struct commitment job)
{
    double count = dispatch->world->client->workload.resources[job.resource].count;
    double ahead = 0, start = 0, added = job.seconds * job.width / count;
    for (size_t i = 0; i < dispatch->commitment_count; i++) {
        const struct commitment *other = &dispatch->commitments[i];
        if (other->resource != job.resource)
            continue;
        double slack = other->due - ahead - other->seconds;
        ahead += other->seconds * other->width / count;
        if (other->due <= job.due)
            start = ahead;
        else if (slack >= 0 && slack < added)
            return false;
    }
    return start + job.seconds <= job.due;
}

static bool admit(struct dispatch *dispatch, const struct candidate *candidate, double seconds)
{
    struct commitment job = { candidate->version->queue.resource, candidate->app->latency_bound,
                              seconds, width_of(candidate->version) };
    if (!dispatch->world->conditions.server_uses_workload)
        return dispatch->order.resources[job.resource].delay + seconds <= job.due;
    if (!fits_workload(dispatch, job))
        return false;
    commit_to(dispatch, job);
    return true;
}

static double available_part(const struct time_stats *time, const struct version *version)
{
    double active = version->gpu_type ? time->gpu_active_frac : time->active_frac;
    return greater(time->on_frac * active, 0.01);
}

static void count_against(struct dispatch *dispatch, int resource, double seconds, double use)
{
    const struct client *client = dispatch->world->client;
    struct work_request *request = &dispatch->order.resources[resource];
    double work = seconds * use;
    request->seconds -= work;
    request->instances -= use;
    request->delay += work / client->workload.resources[resource].count;
}

static struct file *add_file(struct reply *reply, struct file_refs *refs, const char *job,
                             const char *suffix)
{
    struct file *file = *ARRAY_ADD(reply->files, reply->file_count) = file_new();
    file->name = text_format("%s_%s", job, suffix);
    ARRAY_ADD(refs->items, refs->count)->file_name = xstrdup(file->name);
    return file;
}

static double input_size(const struct sim_app *app)
{
    return app->input_size > 0 ? app->input_size : app->download_seconds * LINK_SPEED;
}

static void add_input(struct reply *reply, struct workunit *workunit, const struct sim_app *app)
{
    struct file *file = add_file(reply, &workunit->inputs, workunit->name, "in");
    file->nbytes = input_size(app);
    *ARRAY_ADD(file->download_urls.items, file->download_urls.count) =
        text_format("%s%.17g", URL_SCHEME, app->download_seconds);
}

static void add_job(struct dispatch *dispatch, struct candidate *candidate, double estimate)
{
    struct reply *reply = dispatch->reply;
    const struct version *version = candidate->version;
    const struct sim_app *app = candidate->app;
    if (!candidate->described)
        *ARRAY_ADD(reply->versions, reply->version_count) = version_copy(version);
    candidate->described = true;
    struct task *task = task_new();
    task->name =
        text_format("emulated_%ld", dispatch->site->tally.jobs_fetched + (long)reply->task_count);
    task->workunit.name = xstrdup(task->name);
    task->job.deadline = dispatch->world->now + app->latency_bound;
    struct workunit workunit = { .name = xstrdup(task->name),
                                 .app_name = xstrdup(version->app_name),
                                 .rsc_fpops_est = estimate,
                                 .rsc_memory_bound = app->working_set };
    if (input_size(app) > 0)
        add_input(reply, &workunit, app);
    if (app->upload_seconds > 0)
        strings_add(&add_file(reply, &task->outputs, task->name, "out")->upload_urls, URL_SCHEME);
    reply_add_workunit(reply, &workunit);
    struct offered_task *offered = ARRAY_ADD(reply->tasks, reply->task_count);
    *offered = (struct offered_task){ .task = task, .version_num = version->version_num };
    text_set(&offered->platform, version->platform);
    text_set(&offered->plan_class, version->plan_class);
}

long dispatch_jobs(struct world *world, struct site *site, struct reply *reply, long most)
{
    struct dispatch dispatch = { world, site, reply, .order = site->project->contact.order,
                                 .disk_free = site->disk_offered };
    for (size_t a = 0; a < site->spec->app_count; a++)
        for (size_t v = 0; v < site->spec->apps[a].version_count; v++)
            *ARRAY_ADD(dispatch.candidates, dispatch.candidate_count) =
                (struct candidate){ .app = &site->spec->apps[a],
                                    .version = site->spec->apps[a].versions[v] };
    if (world->conditions.server_uses_workload)
        list_workload(&dispatch);
    for (struct candidate *next; (long)reply->task_count < most && (next = choose(&dispatch));) {
        const struct version *version = next->version;
        double estimate = greater(chance_normal(&site->rng, next->app->fpops), 0);
        double seconds = estimate / version->flops;
        next->refused =
            input_size(next->app) > dispatch.disk_free || !admit(&dispatch, next, seconds);
        if (next->refused)
            continue;
        add_job(&dispatch, next, estimate);
        dispatch.disk_free -= input_size(next->app);
        seconds /= available_part(&world->client->machine.time, version);
        count_against(&dispatch, CPU, seconds, cpus_of(version));
        if (version->gpu_type)
            count_against(&dispatch, version->queue.resource, seconds, width_of(version));
    }
    free(dispatch.candidates);
    free(dispatch.commitments);
    return (long)reply->task_count;
}
