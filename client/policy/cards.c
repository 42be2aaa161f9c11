#include "client/policy/cards.h"

#include <math.h>

static const struct card_terms *terms_of(const struct workload *workload, const struct lane *lane,
                                         int device)
{
    return &workload->resources[lane->resource].cards[device];
}

static double speed_of(const struct card_terms *terms)
{
    return terms->speed > 0 ? terms->speed : 1;
}

double card_load(const struct workload *workload, const struct lane *lane, int device)
{
    int jobs = terms_of(workload, lane, device)->jobs;
    return jobs && lane->gpus <= 1 ? 1.0 / jobs : lesser(lane->gpus, 1);
}

double cards_width(const struct workload *workload, const struct lane *lane, uint64_t devices)
{
    return devices && lane->gpus <= 1 ? card_load(workload, lane, __builtin_ctzll(devices))
                                      : lane_width(lane);
}

double cards_speed(const struct workload *workload, const struct lane *lane, uint64_t devices)
{
    if (!devices || lane->resource == CPU)
        return 1;
    double crowding = lesser(cards_width(workload, lane, devices) / lane->gpus, 1);
    double slowest = INFINITY;
    for (; devices; devices &= devices - 1)
        slowest = lesser(slowest, speed_of(terms_of(workload, lane, __builtin_ctzll(devices))));
    return slowest * crowding;
}

double cards_mean_speed(const struct workload *workload, const struct lane *lane)
{
    double sum = 0;
    for (uint64_t rest = lane->devices; rest; rest &= rest - 1)
        sum += speed_of(terms_of(workload, lane, __builtin_ctzll(rest)));
    return lane->devices ? sum / __builtin_popcountll(lane->devices) : 1;
}
