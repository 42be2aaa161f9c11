#include "client/policy/policy.h"

#include <math.h>

static const struct card_terms *terms_of(const struct workload *workload,
                                         const struct version_queue *queue, int device)
{
    return &workload->resources[queue->resource].cards[device];
}

static double speed_of(const struct card_terms *terms)
{
    return terms->speed > 0 ? terms->speed : 1;
}

double card_load(const struct workload *workload, const struct version_queue *queue, int device)
{
    int jobs = terms_of(workload, queue, device)->jobs;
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
    double crowding = lesser(cards_width(workload, queue, devices) / queue->gpus, 1);
    double slowest = INFINITY;
    for (; devices; devices &= devices - 1)
        slowest = lesser(slowest, speed_of(terms_of(workload, queue, __builtin_ctzll(devices))));
    return slowest * crowding;
}

double cards_mean_speed(const struct workload *workload, const struct version_queue *queue)
{
    double sum = 0;
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1)
        sum += speed_of(terms_of(workload, queue, __builtin_ctzll(rest)));
    return queue->devices ? sum / __builtin_popcountll(queue->devices) : 1;
}
