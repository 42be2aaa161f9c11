/* Searches again for GPUs, whose drivers may become ready only after the client has started. */
#include <math.h>

#include "client/core/tasks/tasks.h"

#define FIRST_RETRY 60.0

enum { RETRIES_LEAST = 2, RETRIES_MOST = 6 };

/* A card may have failed its test only because the host was busy. */
static bool lacks_gpu(const struct client *client)
{
    const struct workload *workload = &client->workload;
    bool lacks = workload->resource_count == CPU + 1;
    for (int r = CPU + 1; r < workload->resource_count; r++)
        lacks |= !workload->resources[r].count;
    for (size_t i = 0; i < client->machine.devices.count; i++)
        lacks |= client->machine.devices.items[i].failed_a_test;
    return lacks;
}

double client_gpu_search_time(const struct client *client, int retries)
{
    int most = lacks_gpu(client) ? RETRIES_MOST : RETRIES_LEAST;
    return client->settings.options.no_gpus || retries >= most ? INFINITY
                                                               : ldexp(FIRST_RETRY, retries);
}

static bool keeps_its_cards(const struct task *task, const struct devices *old,
                            const struct devices *new)
{
    const char *type = task->version->gpu_type;
    for (int i = 0; i < DEVICES_MAX; i++)
        if (task->job.devices & device_bit(i) &&
            !devices_are_same_card(devices_instance(old, type, i), devices_instance(new, type, i)))
            return false;
    return true;
}

void gpu_rescan_on_devices(struct client *client, struct devices *devices)
{
    const struct devices *old = &client->machine.devices;
    LIST_EACH (task, &client->slotted, struct task, link)
        if (task->job.running && !keeps_its_cards(task, old, devices)) {
            job_set_running(&task->job, false, client->now);
            if (task_has_process(task))
                execute_stop(client, task, SIGNAL_QUIT);
        }
    for (size_t i = 0; i < devices->count; i++) /* running tasks now use some of the free memory */
        for (size_t o = 0; o < old->count; o++)
            if (devices_are_same_card(&devices->items[i], &old->items[o]))
                devices->items[i].free_memory =
                    fmax(devices->items[i].free_memory, old->items[o].free_memory);
    machine_take_devices(client, devices);
}
