/* What must hold whenever the client is at rest, worked out from its tasks alone. */
#include <math.h>

#include "tests/unit/policy/sketch.h"

/* Check records each assertion that passes, which is too slow for every moment of a run. */
#define REQUIRE(condition, ...)        \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

struct use {
    double pinned; /* the memory of paused jobs that have no checkpoint */
    double cpus, feeders, memory;
    double loads[RESOURCES_MAX][DEVICES_MAX];
};

static struct use measure(const struct client *client)
{
    struct use use = { 0 };
    LIST_EACH (task, &client->slotted, struct task, link) {
        const struct version_queue *queue = task->job.queue;
        use.pinned += task->job.running ? 0 : task->job.pinned;
        if (!task->job.running)
            continue;
        REQUIRE(!client->workload.resources[queue->resource].suspended,
                "a job runs while suspended");
        REQUIRE(!(task->job.devices & ~queue->devices), "a job runs on a GPU that it may not use");
        REQUIRE(__builtin_popcountll(task->job.devices) == ceil(queue->gpus), "a job lacks a GPU");
        *(queue->resource == CPU ? &use.cpus : &use.feeders) += queue->cpus;
        use.memory += task->job.memory;
        for (int device = 0; device < DEVICES_MAX; device++)
            if (task->job.devices & device_bit(device))
                REQUIRE((use.loads[queue->resource][device] += fmin(queue->gpus, 1)) <= 1 + SLACK,
                        "GPU %d is given out twice", device);
    }
    return use;
}

/* How many more jobs of a version the user's limits allow. */
static int allowance(const struct client *client, const struct version *version)
{
    int of_app = 0, of_project = 0, app_most = version->app->quota.most;
    int project_most = version->project->sched.quota.most;
    LIST_EACH (task, &client->slotted, struct task, link) {
        of_app += task->job.running && task->version->app == version->app;
        of_project += task->job.running && task->project == version->project;
    }
    return (int)fmin(app_most ? app_most - of_app : 1,
                     project_most ? project_most - of_project : 1);
}

static bool has_room(const struct workload *workload, const struct use *use,
                     const struct version_queue *queue)
{
    int free_gpus = 0;
    for (int device = 0; device < DEVICES_MAX; device++)
        free_gpus += queue->devices & device_bit(device) &&
                     use->loads[queue->resource][device] + fmin(queue->gpus, 1) <= 1 + SLACK;
    bool has_cpus =
        use->cpus + use->feeders + queue->cpus <= workload->resources[CPU].count + SLACK;
    return !workload->resources[queue->resource].suspended && free_gpus >= queue->gpus &&
           (has_cpus || (queue->resource != CPU && !workload->cpus_limited));
}

static void check_version(const struct client *client, const struct use *use,
                          const struct version *version)
{
    const struct version_queue *queue = &version->queue;
    int more = allowance(client, version);
    REQUIRE(more >= 0, "max_concurrent is passed");
    if (!more || client->replan_at > 0 /* its app may be failing */ ||
        !has_room(&client->workload, use, queue))
        return;
    for (enum job_state state = JOB_STARTED; state <= JOB_READY; state++)
        LIST_EACH (job, &queue->jobs[state], struct job, link)
            REQUIRE(job->running ||
                        use->memory + use->pinned + job->memory > client->workload.memory,
                    "a device idles while a job of %s could use it", version->app_name);
}

void check_invariants(const struct world *world)
{
    const struct client *client = world->client;
    const struct workload *workload = &client->workload;
    struct use use = measure(client);
    double cpus = use.cpus + (workload->cpus_limited ? use.feeders : 0);
    REQUIRE(cpus <= workload->resources[CPU].count + SLACK, "%g CPUs are in use", cpus);
    REQUIRE(use.memory <= workload->memory + 1, "the memory limit is passed");
    for (size_t i = 0; i < world->site_count; i++) {
        const struct project *project = world->sites[i].project;
        REQUIRE(project->contact.state != CONTACT_CALLING ||
                    project->contact.purpose != PURPOSE_FETCH ||
                    order_resources(&project->contact.order),
                "a request for work asks for nothing");
        LIST_EACH (version, &project->versions, struct version, link)
            check_version(client, &use, version);
    }
}
