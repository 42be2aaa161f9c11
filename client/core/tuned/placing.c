/* Keeps running tasks to the processors that client/tuning/placement.c chooses for them. */
#include "client/core/tuned/tuned.h"

static struct placement_request request_for(const struct client *client,
                                            const struct version *version, double threads, int card)
{
    const struct device *device =
        version->gpu_type ? devices_instance(&client->machine.devices, version->gpu_type, card)
                          : NULL;
    return (struct placement_request){ threads, device ? text_or_empty(device->pci_address) : NULL,
                                       client->workload.resources[CPU].count };
}

bool placing_has_effect(const struct client *client, const struct version *version,
                        const struct version_queue *queue)
{
    const struct topology *topology = &client->topology;
    struct processor_set set;
    struct placement_request request = request_for(
        client, version, queue->cpus, queue->devices ? __builtin_ctzll(queue->devices) : 0);
    return placement_set(topology, placement_choose(topology, &request, NULL), &set) <
           topology->count;
}

static void place(struct client *client, struct task *task, struct placement placement)
{
    struct processor_set old, new;
    placement_set(&client->topology, task->tuning.placement, &old);
    placement_set(&client->topology, placement, &new);
    task->tuning.placement = placement;
    if (memcmp(&old, &new, sizeof old) != 0)
        client->ports.run.place(client->ports.run.self, task, &old, &new);
}

/* The threads of the tasks that are placed, on each processor. The caller frees it. */
static double *loads_of(const struct client *client)
{
    double *loads = xcalloc(client->topology.count + 1, sizeof *loads);
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->job.running && task->job.queue->cpus > 1 &&
            task->tuning.placement.cpus_allowed == client->workload.resources[CPU].count)
            placement_add_load(&client->topology, task->tuning.placement, task->job.queue->cpus,
                               loads);
    return loads;
}

/* A paused task loses its place, which another may have taken by the time that it goes on. */
void placing_review(struct client *client, struct version *version)
{
    const struct version_queue *queue = &version->queue;
    double *loads = NULL;
    if (!client->topology.count)
        return;
    LIST_EACH (job, &queue->jobs[JOB_STARTED], struct job, link) {
        struct task *task = task_of(job);
        const struct tuning *tuning = tuning_of(task);
        bool wanted = tuning && tuning->in_force.placed && job->running &&
                      task_runtime(task) == RUNTIME_NATIVE;
        int cpus = wanted ? client->workload.resources[CPU].count : 0;
        if (!task->pid || task->tuning.placement.cpus_allowed == cpus)
            continue;
        if (!wanted) {
            place(client, task, (struct placement){ 0 });
            continue;
        }
        struct placement_request request = request_for(
            client, version, queue->cpus, job->devices ? __builtin_ctzll(job->devices) : 0);
        loads = loads ? loads : loads_of(client);
        place(client, task, placement_choose(&client->topology, &request, loads));
        placement_add_load(&client->topology, task->tuning.placement, queue->cpus, loads);
    }
    free(loads);
}

void placing_on_topology(struct client *client, struct topology *topology)
{
    topology_free(&client->topology);
    client->topology = *topology;
    *topology = (struct topology){ 0 };
    machine_changed(client);
}

/* With one thread a task on every CPU, there is nothing to choose. */
bool client_wants_topology(const struct client *client)
{
    EACH_QUEUE (queue, &client->workload)
        if (OWNER(queue, struct version, queue)->tuning.of_device &&
            queue->jobs[JOB_STARTED].count && client->machine.info.p_ncpus > 1 &&
            (queue->resource != CPU || queue->cpus > 1 ||
             client->workload.resources[CPU].count < client->machine.info.p_ncpus))
            return true;
    return false;
}
