/* Merges what CUDA and OpenCL report into one list of cards, estimates their speeds, and decides
 * which are usable. A "view" is one OpenCL platform's entry for a card. */
#include <math.h>

#include "client/host/host.h"

#define GB 1073741824.0
#define FLOPS_MOST 1e15
#define CLOCK_MOST 1e10
#define FLOPS_UNKNOWN 1e11

struct card {
    struct device device;
    uint64_t platforms; /* a bit for each OpenCL platform that lists it */
    bool ruled_out;     /* by the user, or by its rehearsal */
};

struct cards {
    struct card *items;
    size_t count;
};

static bool is_type(const struct device *device, const char *type)
{
    return text_equal(device->type, type);
}

static const char *type_for_view(const struct device *view)
{
    EACH_GPU_VENDOR (vendor)
        for (size_t i = 0; i < COUNT(vendor->driver_names) && vendor->driver_names[i]; i++)
            if (strcasestr(text_or_empty(view->opencl.vendor), vendor->driver_names[i]))
                return vendor->type;
    return text_is_empty(view->name) || text_equal(view->name, "CPU") ? "other_gpu" : view->name;
}

/* The address comes first, since two drivers can make up different UUIDs for one card. */
static bool is_view_of_card(const struct device *a, const struct device *b)
{
    if (a->pci_address && b->pci_address)
        return text_equal(a->pci_address, b->pci_address);
    if (a->uuid && b->uuid)
        return text_equal(a->uuid, b->uuid);
    return text_equal(a->name, b->name);
}

/* Finds the card that a view describes. No platform lists a device twice, so two views from one
 * platform with the same address are partitions of a card, and stay apart. */
static struct card *find_card(const struct cards *cards, const struct device *view,
                              uint64_t platform)
{
    for (size_t i = 0; i < cards->count; i++) {
        struct card *card = &cards->items[i];
        if (is_type(&card->device, view->type) && !(card->platforms & platform) &&
            is_view_of_card(&card->device, view))
            return card;
    }
    return NULL;
}

static int next_number(const struct cards *cards, const char *type)
{
    int next = 0;
    for (size_t i = 0; i < cards->count; i++)
        if (is_type(&cards->items[i].device, type) && cards->items[i].device.number >= next)
            next = cards->items[i].device.number + 1;
    return next;
}

/* If two platforms list a card, the first view is kept, since that is the one an app will
 * find. */
static void add_opencl_view(struct cards *cards, struct device *view)
{
    uint64_t platform = UINT64_C(1) << (view->number & 63);
    struct card *card = is_type(view, "CPU") ? NULL : find_card(cards, view, platform);
    if (!card) {
        view->number = next_number(cards, view->type);
        *ARRAY_ADD(cards->items, cards->count) = (struct card){ *view, platform, false };
        return;
    }
    card->platforms |= platform;
    if (!card->device.has_opencl) {
        card->device.has_opencl = true;
        card->device.opencl_index = view->opencl_index;
        card->device.opencl = view->opencl;
        view->opencl = (struct opencl_info){ 0 };
    }
    device_free(view);
}

/* NVIDIA's compute capability as one number: 8.6 is 806. */
static int capability(const struct device *device)
{
    const struct opencl_info *opencl = &device->opencl;
    return device->has_cuda
               ? 100 * device->cuda.major + device->cuda.minor
               : 100 * opencl->nv_compute_capability_major + opencl->nv_compute_capability_minor;
}

/* The floating-point operations of one multiprocessor in a cycle, by compute capability. A newer
 * one than these counts as the newest. */
static double nvidia_operations(int level)
{
    static const struct {
        int from;
        double operations;
    } table[] = { { 801, 256 }, { 700, 128 }, { 601, 256 }, { 600, 128 }, { 400, 256 },
                  { 300, 384 }, { 201, 96 },  { 200, 64 },  { 100, 24 } };
    for (size_t i = 0; i < COUNT(table); i++)
        if (level >= table[i].from)
            return table[i].operations;
    return 96;
}

static double operations_per_unit(const struct device *device)
{
    const struct opencl_info *opencl = &device->opencl;
    double amd = 2.0 * opencl->amd_simd_per_compute_unit * opencl->amd_simd_width *
                 opencl->amd_simd_instruction_width;
    if (is_type(device, NVIDIA))
        return nvidia_operations(capability(device));
    if (strcasestr(text_or_empty(opencl->vendor), "qualcomm"))
        return 128;
    double usual = gpu_vendor_named(device->type)->operations;
    return amd > 0 ? amd : usual > 0 ? usual : 8;
}

static void set_peak_flops(struct device *device, struct log *log)
{
    int megahertz = device->opencl.max_clock_frequency; /* some drivers say 1 for "unknown" */
    double clock = device->has_cuda ? 1e3 * device->cuda.clock_khz
                   : megahertz == 1 ? 1e9
                                    : 1e6 * megahertz;
    int units = device->has_cuda ? device->cuda.multiprocessors : device->opencl.max_compute_units;
    device->peak_flops = clock * units * operations_per_unit(device);
    if (device->peak_flops > 0 && device->peak_flops <= FLOPS_MOST && clock <= CLOCK_MOST)
        return;
    log_say(log, LOG_INFO, NULL,
            _("%s GPU %d: the driver's figures give an implausible %.0f GFLOPS; assuming %.0f"),
            device->type, device->number, device->peak_flops / 1e9, FLOPS_UNKNOWN / 1e9);
    device->peak_flops = FLOPS_UNKNOWN;
}

bool card_is_ignored(const struct device *device, const struct options *options)
{
    const char *name = gpu_vendor_named(device->type)->ignore_option;
    const struct field *option = field_find(options_fields, IN_FILE, text_or_empty(name));
    const struct strings *numbers = option ? &FIELD_VALUE(struct strings, option, options) : NULL;
    int number = 0;
    for (size_t i = 0; numbers && i < numbers->count; i++)
        if (text_to_int(numbers->items[i], &number) && number == device->number)
            return true;
    return false;
}

static bool is_available(const struct device *device)
{
    return device->has_cuda || device->opencl.available;
}

/* The version of CUDA, or else that of OpenCL, whose text begins like "OpenCL 1.2". */
static double api_version(const struct device *device)
{
    const char *text = text_or_empty(device->opencl.opencl_device_version);
    return device->has_cuda ? device->cuda.version : strtod(text + strcspn(text, " "), NULL);
}

/* Orders cards by type, and then the best first. It compares total memory, not free memory, so
 * that a card is not ruled out for good by what is running on it now. */
static int compare_cards(const void *first, const void *second)
{
    const struct card *one = first, *other = second;
    const struct device *a = &one->device, *b = &other->device;
    int by_type = strcmp(a->type, b->type);
    const double gaps[] = { by_type,
                            one->ruled_out - other->ruled_out,
                            is_available(b) - is_available(a),
                            capability(b) - capability(a),
                            api_version(b) - api_version(a),
                            round(b->memory / GB) - round(a->memory / GB),
                            b->peak_flops - a->peak_flops,
                            a->number - b->number };
    for (size_t i = 0; i < COUNT(gaps); i++)
        if (gaps[i] != 0)
            return gaps[i] < 0 ? -1 : 1;
    return 0;
}

/* A server sizes all of a vendor's tasks by its best card. */
static bool is_equivalent(const struct device *device, const struct device *best)
{
    return capability(device) == capability(best) && api_version(device) == api_version(best) &&
           device->memory >= 0.7 * best->memory && device->memory <= 1.4 * best->memory;
}

static const char *reason_unusable(const struct card *card, const struct device *best,
                                   const struct options *options)
{
    if (card->device.withheld_by)
        return card->device.withheld_by;
    if (card->device.rehearsal == REHEARSAL_FAILED)
        return N_("it failed its test");
    if (card->ruled_out)
        return N_("cc_config.xml says to ignore it");
    if (!is_available(&card->device))
        return N_("its driver says that it is not available");
    if (!options->use_all_gpus && !is_equivalent(&card->device, best))
        return N_(
            "it is unlike the vendor's best card; use_all_gpus in cc_config.xml would use it");
    return NULL;
}

static void PRINTF(3, 4) add_clause(struct buf *text, const char *joint, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_puts(text, joint);
    message_add(text, format, args);
    va_end(args);
}

static void log_card(const struct device *device, const char *why_unused, struct log *log)
{
    const struct cuda_info *cuda = &device->cuda;
    struct buf text = { 0 };
    buf_printf(&text, "%s GPU %d: %s, ", device->type, device->number, text_or_empty(device->name));
    add_clause(&text, "", device->free_memory > 0 ? _("%.2f GB (%.2f GB free)") : "%.2f GB",
               device->memory / GB, device->free_memory / GB);
    add_clause(&text, ", ", _("%.2f TFLOPS peak"), device->peak_flops / 1e12);
    if (device->has_cuda)
        add_clause(&text, "; ", _("CUDA %d.%d, compute capability %d.%d"), cuda->version / 1000,
                   cuda->version % 1000 / 10, cuda->major, cuda->minor);
    if (device->has_opencl) {
        buf_printf(&text, "; %s", text_or_empty(device->opencl.opencl_device_version));
        add_clause(&text, ", ", _("driver %s"),
                   text_or_empty(device->opencl.opencl_driver_version));
    }
    if (device->withheld_by)
        add_clause(&text, "; ", _("not used, as %s leaves it out"), device->withheld_by);
    else if (why_unused)
        add_clause(&text, "; ", _("not used: %s"), message_of(why_unused).text);
    else if (device->needs == APPS_GRANTED_DEVICES)
        add_clause(&text, "; ", _("used only for projects that are granted a device"));
    else if (device->needs == APPS_UNCONFINED)
        add_clause(&text, "; ", _("used only for projects that are exempt from confinement"));
    log_say(log, LOG_INFO, NULL, "%s", text.data);
    buf_free(&text);
}

static void decide_use(struct card *card, const struct device *best, const struct options *options,
                       struct log *log)
{
    struct device *device = &card->device;
    if (is_type(device, "CPU")) {
        log_say(log, LOG_INFO, NULL, _("OpenCL on the CPU: %s; %s"), text_or_empty(device->name),
                text_or_empty(device->opencl.opencl_device_version));
        return;
    }
    const char *why_unused = reason_unusable(card, best, options);
    device->usable = !why_unused;
    device->free_memory = fmin(device->free_memory, device->memory);
    log_card(device, why_unused, log);
    if (device->free_memory <= 0) /* the driver cannot tell */
        device->free_memory = device->memory;
}

static bool is_sibling(const struct device *a, const struct device *b)
{
    return a->number == b->number && text_equal(a->type, b->type);
}

/* Whether a variable's list includes a device. The list has numbers or UUIDs, and ends at
 * anything else, such as "-1" or "NoDevFiles". A platform that shows no more cards than the list
 * has is taken to have applied it already. */
static bool is_allotted(const struct devices *views, const struct device *view, const char *list)
{
    long place = 0, siblings = 0, listed = 0;
    for (const struct device *other = views->items; other < views->items + views->count; other++) {
        siblings += is_sibling(other, view);
        place += is_sibling(other, view) && other < view;
    }
    for (const char *at = list; *at; at += strcspn(at, ","), at += strspn(at, ", "), listed++) {
        char *end = NULL;
        long number = strtol(at, &end, 10);
        if ((end == at || number < 0) && !text_starts(at, "GPU-"))
            break;
        if (end != at && number == place)
            return true;
    }
    return siblings <= listed;
}

/* A batch system or a user allots cards with variables such as CUDA_VISIBLE_DEVICES. The vendor's
 * own driver applies them and numbers the remaining cards from 0, but other OpenCL drivers do not.
 * This sets `withheld_by` for each OpenCL device that they rule out. It marks every NVIDIA card,
 * since the mark is dropped when the card is merged with CUDA's entry for it. */
static void mark_withheld(struct devices *opencl)
{
    for (struct device *view = opencl->items; view < opencl->items + opencl->count; view++) {
        const struct gpu_vendor *vendor = gpu_vendor_named(view->type);
        for (size_t i = 0; i < COUNT(vendor->visible) && vendor->visible[i]; i++) {
            const char *list = getenv(vendor->visible[i]);
            if (list && (text_equal(view->type, NVIDIA) || !is_allotted(opencl, view, list)))
                view->withheld_by = vendor->visible[i];
        }
    }
}

static struct cards merge_views(struct devices *cuda, struct devices *opencl)
{
    struct cards cards = { 0 };
    for (size_t i = 0; i < cuda->count; i++)
        if (cuda->items[i].cuda.major >= 1 && cuda->items[i].cuda.major <= 100)
            ARRAY_ADD(cards.items, cards.count)->device = cuda->items[i];
        else
            device_free(&cuda->items[i]); /* an emulator */
    for (size_t i = 0; i < opencl->count; i++)
        if (!opencl->items[i].type)
            opencl->items[i].type = xstrdup(type_for_view(&opencl->items[i]));
    mark_withheld(opencl);
    for (size_t i = 0; i < opencl->count; i++)
        add_opencl_view(&cards, &opencl->items[i]);
    cuda->count = opencl->count = 0;
    devices_free(cuda);
    devices_free(opencl);
    return cards;
}

struct devices cards_merge(struct devices *cuda, struct devices *opencl, struct log *log)
{
    struct cards cards = merge_views(cuda, opencl);
    struct devices devices = { 0 };
    for (size_t i = 0; i < cards.count; i++) {
        if (!is_type(&cards.items[i].device, "CPU"))
            set_peak_flops(&cards.items[i].device, log);
        *ARRAY_ADD(devices.items, devices.count) = cards.items[i].device;
    }
    free(cards.items);
    return devices;
}

void cards_rank(struct devices *devices, const struct options *options, struct log *log)
{
    struct card *cards = xcalloc(devices->count + 1, sizeof *cards);
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        cards[i].device = *device;
        cards[i].ruled_out = device->withheld_by || device->rehearsal == REHEARSAL_FAILED ||
                             card_is_ignored(device, options);
    }
    qsort(cards, devices->count, sizeof *cards, compare_cards);
    for (size_t i = 0, best = 0; i < devices->count; i++) {
        if (!is_type(&cards[i].device, cards[best].device.type))
            best = i;
        decide_use(&cards[i], &cards[best].device, options, log);
        devices->items[i] = cards[i].device;
    }
    free(cards);
}

static size_t count_views(const struct devices *devices)
{
    size_t views = 0;
    for (size_t i = 0; i < devices->count; i++)
        views += (size_t)devices->items[i].has_cuda + devices->items[i].has_opencl;
    return views;
}

size_t cards_count_usable(const struct devices *devices)
{
    size_t usable = 0;
    for (size_t i = 0; i < devices->count; i++)
        usable += devices->items[i].usable;
    return usable;
}

static size_t sum_needs(const struct devices *devices)
{
    size_t needs = 0;
    for (size_t i = 0; i < devices->count; i++)
        needs += devices->items[i].usable ? devices->items[i].needs : APPS_CONFINED;
    return needs;
}

bool cards_offer_more(const struct devices *found, const struct devices *known)
{
    if (found->count < known->count)
        return false;
    if (count_views(found) != count_views(known))
        return count_views(found) > count_views(known);
    if (cards_count_usable(found) != cards_count_usable(known))
        return cards_count_usable(found) > cards_count_usable(known);
    return sum_needs(found) < sum_needs(known);
}

void cards_add_declared(struct devices *devices, const struct settings *settings, struct log *log)
{
    size_t found = devices->count;
    for (size_t i = 0; i < settings->declared.count; i++) {
        const struct device *declared = &settings->declared.items[i];
        bool wanted = declared->non_gpu || !settings->options.no_gpus;
        for (size_t j = 0; j < found; j++)
            wanted &= !is_type(&devices->items[j], declared->type);
        if (!wanted)
            continue;
        struct device *device = ARRAY_ADD(devices->items, devices->count);
        *device = *declared;
        device->type = xstrdup(declared->type);
        device->name = xstrdup(declared->name);
        device->peak_flops = declared->peak_flops > 0 ? declared->peak_flops : FLOPS_UNKNOWN;
        log_say(log, LOG_INFO, NULL, _("%s device %d: declared in cc_config.xml"), device->type,
                device->number);
    }
}
