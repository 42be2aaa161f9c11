/* Jobs on GPUs: how much of each GPU a job takes, how fast it runs there, and which GPUs it
 * gets. */
#include "client/policy/parts.h"

static double speed_of(const struct workload *workload, const struct version_queue *queue,
                       int device)
{
    double speed = workload->resources[queue->resource].cards[device].speed;
    return speed > 0 ? speed : 1;
}

double card_load(const struct workload *workload, const struct version_queue *queue, int device)
{
    int jobs = workload->resources[queue->resource].cards[device].jobs;
    if (queue->shares)
        return queue->shares[device].load;
    return jobs && queue->gpus <= 1 ? 1.0 / jobs : lesser(queue->gpus, 1);
}

double cards_width(const struct workload *workload, const struct version_queue *queue,
                   uint64_t devices)
{
    return devices && queue->gpus <= 1 ? card_load(workload, queue, __builtin_ctzll(devices))
                                       : queue_width(queue);
}

double cards_speed(const struct workload *workload, const struct version_queue *queue,
                   uint64_t devices)
{
    if (!devices || queue->resource == CPU)
        return 1;
    double crowding = queue->shares
                          ? queue->shares[__builtin_ctzll(devices)].speed
                          : lesser(cards_width(workload, queue, devices) / queue->gpus, 1);
    double slowest = INFINITY;
    for (; devices; devices &= devices - 1)
        slowest = lesser(slowest, speed_of(workload, queue, __builtin_ctzll(devices)));
    return slowest * crowding;
}

double cards_mean_speed(const struct workload *workload, const struct version_queue *queue)
{
    double sum = 0;
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1)
        sum += speed_of(workload, queue, __builtin_ctzll(rest));
    return queue->devices ? sum / __builtin_popcountll(queue->devices) : 1;
}

uint64_t cards_choose(const struct version_queue *queue, uint64_t candidates, const double *costs)
{
    uint64_t found = 0;
    for (int needed = (int)ceil(queue->gpus - SLACK); needed > 0; needed--) {
        int best = -1;
        for (uint64_t rest = candidates & ~found; rest; rest &= rest - 1)
            if (best < 0 || costs[__builtin_ctzll(rest)] < costs[best])
                best = __builtin_ctzll(rest);
        if (best < 0)
            return 0;
        found |= device_bit(best);
    }
    return found;
}

void cards_add_load(const struct workload *workload, const struct version_queue *queue,
                    uint64_t devices, int jobs, double *loads)
{
    for (; devices; devices &= devices - 1)
        loads[__builtin_ctzll(devices)] +=
            jobs * card_load(workload, queue, __builtin_ctzll(devices));
}
