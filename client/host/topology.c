/* Asks hwloc how the processors share cores, caches and memory. The library is loaded in a helper,
 * so that it adds nothing to the daemon's start or size, and a host without it only goes without
 * placement. The helper prints these lines:
 *
 *     cpu NUMBER CORE CACHE NODE RANK
 *     card NODE PCI_ADDRESS */
#include "client/host/inquiries.h"
#include "client/host/probe.h"

#if __has_include(<hwloc.h>)
#include <hwloc.h>

#define HWLOC_FUNCTIONS(EACH)      \
    EACH(topology_init)            \
    EACH(topology_set_type_filter) \
    EACH(topology_load)            \
    EACH(topology_is_thissystem)   \
    EACH(get_cpubind)              \
    EACH(get_type_depth)           \
    EACH(get_obj_by_depth)         \
    EACH(bitmap_alloc_full)        \
    EACH(bitmap_next)              \
    EACH(bitmap_isset)             \
    EACH(bitmap_weight)            \
    EACH(cpukinds_get_by_cpuset)   \
    EACH(cpukinds_get_info)

#define MEMBER(name) __typeof__(hwloc_##name) *(name);
#define SYMBOL(name) { "hwloc_" #name, &hwloc.name, false },
static struct {
    HWLOC_FUNCTIONS(MEMBER)
} hwloc;
static const struct symbol symbols[] = { HWLOC_FUNCTIONS(SYMBOL){ 0 } };

static hwloc_obj_t first_of(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    return hwloc.get_obj_by_depth(topology, hwloc.get_type_depth(topology, type), 0);
}

/* The lowest allowed processor that shares the core or the cache with this one. Where the system
 * does not say, it is `otherwise`. */
static int group_of(hwloc_obj_t processor, hwloc_obj_type_t type, hwloc_const_cpuset_t allowed,
                    int otherwise)
{
    hwloc_obj_t group = processor;
    while (group && group->type != type)
        group = group->parent;
    for (int number = -1; group && (number = hwloc.bitmap_next(group->cpuset, number)) >= 0;)
        if (hwloc.bitmap_isset(allowed, (unsigned)number))
            return number;
    return otherwise;
}

/* hwloc calls the rank "efficiency". It is higher for faster cores, and -1 if it is not known. */
static int rank_of(hwloc_topology_t topology, hwloc_obj_t processor)
{
    int rank = 0, kind = hwloc.cpukinds_get_by_cpuset(topology, processor->cpuset, 0);
    if (kind >= 0)
        hwloc.cpukinds_get_info(topology, (unsigned)kind, NULL, &rank, NULL, NULL, 0);
    return rank > 0 ? rank : 0;
}

static void print_card(hwloc_obj_t card)
{
    hwloc_obj_t near = card;
    while (near && !near->nodeset)
        near = near->parent;
    if (!near || hwloc.bitmap_weight(near->nodeset) != 1)
        return;
    char *address = probe_pci_address(card->attr->pcidev.domain, card->attr->pcidev.bus,
                                      card->attr->pcidev.dev);
    printf("card %d %s\n", hwloc.bitmap_next(near->nodeset, -1), address);
    free(address);
}

static void print_topology(void)
{
    enum { DISPLAY_CLASS = 0x03, ACCELERATOR_CLASS = 0x12 };
    hwloc_topology_t topology = NULL;
    if (!probe_load((const char *const[]){ "libhwloc.so.15", NULL }, symbols) ||
        hwloc.topology_init(&topology) != 0)
        return;
    hwloc.topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc.topology_load(topology) != 0)
        return;
    hwloc_cpuset_t allowed = hwloc.bitmap_alloc_full();
    if (hwloc.topology_is_thissystem(topology))
        hwloc.get_cpubind(topology, allowed, 0);
    for (hwloc_obj_t unit = first_of(topology, HWLOC_OBJ_PU); unit; unit = unit->next_cousin)
        if (hwloc.bitmap_isset(allowed, unit->os_index))
            printf("cpu %u %d %d %d %d\n", unit->os_index,
                   group_of(unit, HWLOC_OBJ_CORE, allowed, (int)unit->os_index),
                   group_of(unit, HWLOC_OBJ_L3CACHE, allowed, 0),
                   hwloc.bitmap_next(unit->nodeset, -1), rank_of(topology, unit));
    for (hwloc_obj_t card = first_of(topology, HWLOC_OBJ_PCI_DEVICE); card;
         card = card->next_cousin)
        if (card->attr->pcidev.class_id >> 8 == DISPLAY_CLASS ||
            card->attr->pcidev.class_id >> 8 == ACCELERATOR_CLASS)
            print_card(card);
}
#else
static void print_topology(void)
{
}
#endif

int topology_main(const char *unused)
{
    (void)unused;
    print_topology();
    helper_finish();
}

struct topology topology_read(char *text)
{
    struct topology topology = { 0 };
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *at = line + strcspn(line, " ");
        int first = (int)strtol(at, &at, 10);
        if (text_starts(line, "card ") && *at) {
            *ARRAY_ADD(topology.cards, topology.card_count) =
                (struct card_site){ xstrdup(at + 1), first };
        } else if (text_starts(line, "cpu ") && (first < 0 || first >= PROCESSORS_MAX)) {
            topology_free(&topology); /* a set of processors could not name them all */
            break;
        } else if (text_starts(line, "cpu ")) {
            struct processor *processor = ARRAY_ADD(topology.processors, topology.count);
            processor->number = first;
            processor->core = (int)strtol(at, &at, 10);
            processor->cache = (int)strtol(at, &at, 10);
            processor->node = (int)strtol(at, &at, 10);
            processor->rank = (int)strtol(at, &at, 10);
        }
    }
    return topology;
}
