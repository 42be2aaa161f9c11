/* Which processors suit a task. A task is kept to a group of them, and never to single ones, so the
 * system still balances the load within the group. */
#include <limits.h>

#include "client/tuning/parts.h"

static bool holds(struct placement placement, const struct processor *processor)
{
    return !placement.cpus_allowed ||
           ((placement.cache == ANY_GROUP || placement.cache == processor->cache) &&
            (placement.node == ANY_GROUP || placement.node == processor->node) &&
            placement.least_rank <= processor->rank && processor->rank <= placement.most_rank &&
            (!placement.whole_cores || processor->core == processor->number));
}

/* The threads that the placement's processors have room for. `loads` may be NULL. */
static double room_in(const struct topology *topology, struct placement placement,
                      const double *loads)
{
    double room = 0;
    for (size_t i = 0; i < topology->count; i++)
        if (holds(placement, &topology->processors[i]))
            room += 1 - (loads ? loads[i] : 0);
    return room;
}

void placement_add_load(const struct topology *topology, struct placement placement, double threads,
                        double *loads)
{
    double size = room_in(topology, placement, NULL);
    for (size_t i = 0; i < topology->count; i++)
        if (holds(placement, &topology->processors[i]))
            loads[i] += threads / size;
}

size_t placement_set(const struct topology *topology, struct placement placement,
                     struct processor_set *set)
{
    size_t count = 0;
    *set = (struct processor_set){ 0 };
    for (size_t i = 0; i < topology->count; i++) {
        const struct processor *processor = &topology->processors[i];
        if (holds(placement, processor)) {
            set->words[processor->number / 64] |= (uint64_t)1 << processor->number % 64;
            count++;
        }
    }
    return count;
}

/* Whether it is in the same groups as the one before, and so offers nothing new. */
static bool is_like_last(const struct topology *topology, size_t i)
{
    const struct processor *own = &topology->processors[i];
    return i && own[-1].rank == own->rank && own[-1].cache == own->cache &&
           own[-1].node == own->node;
}

/* Where only some CPUs may be used, those are whole cores if there are enough, and of the fastest
 * kinds that suffice. */
static struct placement within_limit(const struct topology *topology, int cpus_allowed)
{
    struct placement all = { cpus_allowed, ANY_GROUP, ANY_GROUP, 0, INT_MAX, false }, best = all;
    for (size_t i = 0; cpus_allowed < (int)topology->count && i < topology->count; i++) {
        struct placement cores = all;
        cores.whole_cores = true;
        cores.least_rank = topology->processors[i].rank;
        if (!is_like_last(topology, i) &&
            (!best.whole_cores || cores.least_rank > best.least_rank) &&
            room_in(topology, cores, NULL) >= cpus_allowed)
            best = cores;
    }
    return best;
}

/* From the narrowest to the widest. The threads of a task wait for each other, so cores of one kind
 * are better than a mix. */
enum group { GROUP_KIND, GROUP_CACHE, GROUP_NODE, GROUPS };

static struct placement group_of(const struct processor *processor, enum group group,
                                 struct placement within)
{
    within.node = processor->node;
    within.cache = group <= GROUP_CACHE ? processor->cache : ANY_GROUP;
    if (group == GROUP_KIND)
        within.least_rank = within.most_rank = processor->rank;
    return within;
}

/* The narrowest group that has room: of those, the one with the fastest cores and then the most
 * room. A task that fits in none is not kept to any. */
static struct placement group_for(const struct topology *topology, double threads,
                                  struct placement within, const double *loads)
{
    for (enum group group = 0; group < GROUPS; group++) {
        struct placement best = within;
        double best_room = 0;
        for (size_t i = 0; i < topology->count; i++) {
            const struct processor *processor = &topology->processors[i];
            if (is_like_last(topology, i) || processor->rank < within.least_rank)
                continue;
            struct placement candidate = group_of(processor, group, within);
            double room = room_in(topology, candidate, loads);
            bool is_better = best_room <= 0 || candidate.least_rank > best.least_rank ||
                             (candidate.least_rank == best.least_rank && room > best_room + SLACK);
            if (room >= threads - SLACK && is_better) {
                best = candidate;
                best_room = room;
            }
        }
        if (best_room > 0)
            return best;
    }
    return within;
}

struct placement placement_choose(const struct topology *topology,
                                  const struct placement_request *request, const double *loads)
{
    if (!request->pci_address) {
        struct placement within = within_limit(topology, request->cpus_allowed);
        return request->threads > 1 ? group_for(topology, request->threads, within, loads) : within;
    }
    struct placement all = { request->cpus_allowed, ANY_GROUP, ANY_GROUP, 0, INT_MAX, false };
    struct placement near = all;
    for (size_t i = 0; i < topology->card_count; i++)
        if (text_equal(topology->cards[i].pci_address, request->pci_address))
            near.node = topology->cards[i].node;
    return room_in(topology, near, NULL) >= greater(request->threads, 1) ? near : all;
}
