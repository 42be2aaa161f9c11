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
        const struct lane *lane = task->job.lane;
        use.pinned += task->job.running ? 0 : task->job.pinned;
        if (!task->job.running)
            continue;
        REQUIRE(!client->workload.resources[lane->resource].suspended,
                "a job runs while suspended");
        REQUIRE(!(task->job.devices & ~lane->devices), "a job runs on a GPU that it may not use");
        REQUIRE(__builtin_popcountll(task->job.devices) == ceil(lane->gpus), "a job lacks a GPU");
        *(lane->resource == CPU ? &use.cpus : &use.feeders) += lane->cpus;
        use.memory += task->job.memory;
        for (int device = 0; device < DEVICES_MAX; device++)
            if (task->job.devices & device_bit(device))
                REQUIRE((use.loads[lane->resource][device] += fmin(lane->gpus, 1)) <= 1 + SLACK,
                        "GPU %d is given out twice", device);
    }
    return use;
}

/* How many more jobs of a version the user's limits allow. */
static int allowance(const struct client *client, const struct version *version)
{
    int of_app = 0, of_project = 0, app_most = version->app->quota.most;
    int project_most = version->project->supplier.quota.most;
    LIST_EACH (task, &client->slotted, struct task, link) {
        of_app += task->job.running && task->version->app == version->app;
        of_project += task->job.running && task->project == version->project;
    }
    return (int)fmin(app_most ? app_most - of_app : 1,
                     project_most ? project_most - of_project : 1);
}

static bool has_room(const struct workload *workload, const struct use *use,
                     const struct lane *lane)
{
    int free_gpus = 0;
    for (int device = 0; device < DEVICES_MAX; device++)
        free_gpus += lane->devices & device_bit(device) &&
                     use->loads[lane->resource][device] + fmin(lane->gpus, 1) <= 1 + SLACK;
    bool has_cpus = use->cpus + use->feeders + lane->cpus <= workload->resources[CPU].count + SLACK;
    return !workload->resources[lane->resource].suspended && free_gpus >= lane->gpus &&
           (has_cpus || (lane->resource != CPU && !workload->cpus_limited));
}

static void check_version(const struct client *client, const struct use *use,
                          const struct version *version)
{
    const struct lane *lane = &version->lane;
    int more = allowance(client, version);
    REQUIRE(more >= 0, "max_concurrent is passed");
    if (!more || client->replan_at > 0 /* its app may be failing */ ||
        !has_room(&client->workload, use, lane))
        return;
    for (enum job_queue queue = QUEUE_STARTED; queue <= QUEUE_READY; queue++)
        LIST_EACH (job, &lane->queues[queue], struct job, link)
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
