/* Devices that one app version has to itself. The tuner measures an app's tasks among their own
 * kind, so no other app joins them. The CPUs count as one device here. */
#include "client/policy/parts.h"

static uint64_t devices_of(const struct version_queue *queue, uint64_t devices)
{
    return queue->resource == CPU ? 1 : devices;
}

/* The devices that its jobs share with no others. A card that tuning leaves as it is, such as one
 * for which the user has set a number, is not among them. */
static uint64_t kept_by(const struct version_queue *queue)
{
    if (!queue->shares)
        return queue->exclusive;
    uint64_t kept = 0;
    for (uint64_t rest = queue->devices; rest; rest &= rest - 1)
        if (queue->shares[__builtin_ctzll(rest)].tuned_jobs)
            kept |= device_bit(__builtin_ctzll(rest));
    return kept;
}

uint64_t holding_barred(const struct holdings *holdings, const struct version_queue *queue)
{
    int r = queue->resource;
    uint64_t others = holdings->held[r] | (holdings->taken[r] & kept_by(queue));
    return (others & ~queue->scratch.holds) | holdings->closed[r];
}

void holding_take(struct holdings *holdings, struct version_queue *queue, uint64_t devices,
                  double now)
{
    devices = devices_of(queue, devices);
    struct tenure *tenure = &holdings->tenures[queue->resource][__builtin_ctzll(devices)];
    if (!(holdings->taken[queue->resource] & devices) && tenure->queue != queue)
        *tenure = (struct tenure){ queue, now };
    queue->scratch.holds |= devices;
    holdings->taken[queue->resource] |= devices;
    holdings->held[queue->resource] |= devices & kept_by(queue);
}

/* The holder's jobs end one at a time, and each would be replaced, so the device would otherwise
 * never come free. Letting them end loses no work, as displacing them would. */
void holding_claim(struct holdings *holdings, const struct version_queue *queue, double since)
{
    uint64_t wanted = holding_barred(holdings, queue) & devices_of(queue, queue->devices);
    for (; wanted && !holdings->closed[queue->resource]; wanted &= wanted - 1)
        if (holdings->tenures[queue->resource][__builtin_ctzll(wanted)].since <= since)
            holdings->closed[queue->resource] = device_bit(__builtin_ctzll(wanted));
}
