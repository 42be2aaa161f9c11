/* Every vendor's cards, and the CPU, through OpenCL. */
#include "client/host/probe.h"

enum { TYPE_CPU = 1 << 1, TYPE_GPU = 1 << 2, TYPE_ACCELERATOR = 1 << 3 };
enum { LISTED_MOST = 64, TEXT_LONGEST = 1 << 16, PLATFORM_NOT_FOUND = -1001 };

enum query {
    PLATFORM_VERSION = 0x901,
    PLATFORM_VENDOR = 0x903,
    VENDOR_ID = 0x1001,
    COMPUTE_UNITS = 0x1002,
    CLOCK_MHZ = 0x100c,
    SINGLE_FP_CONFIG = 0x101b,
    GLOBAL_MEMORY = 0x101f,
    LOCAL_MEMORY = 0x1023,
    LITTLE_ENDIAN_ORDER = 0x1026,
    AVAILABLE = 0x1027,
    EXECUTION_CAPABILITIES = 0x1029,
    NAME = 0x102b,
    VENDOR = 0x102c,
    DRIVER_VERSION = 0x102d,
    DEVICE_VERSION = 0x102f,
    EXTENSIONS = 0x1030,
    DOUBLE_FP_CONFIG = 0x1032,
    HALF_FP_CONFIG = 0x1033,
    KHR_UUID = 0x106a,
    NV_CAPABILITY_MAJOR = 0x4000,
    NV_CAPABILITY_MINOR = 0x4001,
    NV_PCI_BUS = 0x4008,
    NV_PCI_SLOT = 0x4009,
    NV_PCI_DOMAIN = 0x400a,
    AMD_TOPOLOGY = 0x4037,
    AMD_BOARD_NAME = 0x4038,
    AMD_FREE_KILOBYTES = 0x4039,
    AMD_SIMD_PER_UNIT = 0x4040,
    AMD_SIMD_WIDTH = 0x4041,
    AMD_INSTRUCTION_WIDTH = 0x4042,
    KHR_PCI_BUS_INFO = 0x410f,
};

typedef int32_t get_info(void *subject, uint32_t query, size_t size, void *value, size_t *needed);

static struct {
    int32_t (*platforms)(uint32_t most, void **, uint32_t *count);
    int32_t (*devices)(void *platform, uint64_t types, uint32_t most, void **, uint32_t *count);
    get_info *platform_info, *device_info;
} cl;

static const struct symbol symbols[] = {
    { "clGetPlatformIDs", &cl.platforms, false },
    { "clGetDeviceIDs", &cl.devices, false },
    { "clGetPlatformInfo", &cl.platform_info, false },
    { "clGetDeviceInfo", &cl.device_info, false },
    { 0 },
};

static bool ask(void *id, enum query query, void *value, size_t size)
{
    return cl.device_info(id, query, size, value, NULL) == 0;
}

static int ask_32(void *id, enum query query)
{
    uint32_t value = 0;
    return ask(id, query, &value, sizeof value) ? (int)(value & INT32_MAX) : 0;
}

static uint64_t ask_64(void *id, enum query query)
{
    uint64_t value = 0;
    return ask(id, query, &value, sizeof value) ? value : 0;
}

static char *ask_text(get_info *get, void *subject, enum query query)
{
    static char text[TEXT_LONGEST];
    return xstrdup(get(subject, query, sizeof text - 1, text, NULL) == 0 ? text_trim(text) : "");
}

static struct opencl_info describe(void *platform, void *id)
{
    return (struct opencl_info){
        .name = ask_text(cl.device_info, id, NAME),
        .vendor = ask_text(cl.device_info, id, VENDOR),
        .extensions = ask_text(cl.device_info, id, EXTENSIONS),
        .vendor_id = ask_32(id, VENDOR_ID),
        .available = ask_32(id, AVAILABLE),
        .endian_little = ask_32(id, LITTLE_ENDIAN_ORDER),
        .execution_capabilities = (int)ask_64(id, EXECUTION_CAPABILITIES),
        .half_fp_config = (int)ask_64(id, HALF_FP_CONFIG),
        .single_fp_config = (int)ask_64(id, SINGLE_FP_CONFIG),
        .double_fp_config = (int)ask_64(id, DOUBLE_FP_CONFIG),
        .global_mem_size = (double)ask_64(id, GLOBAL_MEMORY),
        .local_mem_size = (double)ask_64(id, LOCAL_MEMORY),
        .max_clock_frequency = ask_32(id, CLOCK_MHZ),
        .max_compute_units = ask_32(id, COMPUTE_UNITS),
        .opencl_platform_version = ask_text(cl.platform_info, platform, PLATFORM_VERSION),
        .opencl_device_version = ask_text(cl.device_info, id, DEVICE_VERSION),
        .opencl_driver_version = ask_text(cl.device_info, id, DRIVER_VERSION),
        .platform_vendor = ask_text(cl.platform_info, platform, PLATFORM_VENDOR),
    };
}

static void add_nvidia_details(void *id, struct device *device)
{
    uint32_t bus = 0;
    device->opencl.nv_compute_capability_major = ask_32(id, NV_CAPABILITY_MAJOR);
    device->opencl.nv_compute_capability_minor = ask_32(id, NV_CAPABILITY_MINOR);
    if (!device->pci_address && ask(id, NV_PCI_BUS, &bus, sizeof bus))
        device->pci_address = probe_pci_address((unsigned)ask_32(id, NV_PCI_DOMAIN), bus,
                                                (unsigned)ask_32(id, NV_PCI_SLOT) >> 3);
}

static void add_amd_details(void *id, struct device *device)
{
    struct {
        uint32_t type; /* 1 is PCI Express */
        uint8_t unused[17], bus, device, function;
    } topology = { 0 };
    size_t kilobytes[2] = { 0 }; /* in all, and in the largest block */
    char *board = ask_text(cl.device_info, id, AMD_BOARD_NAME);
    if (*board)
        text_set(&device->opencl.name, board);
    free(board);
    device->opencl.amd_simd_per_compute_unit = ask_32(id, AMD_SIMD_PER_UNIT);
    device->opencl.amd_simd_width = ask_32(id, AMD_SIMD_WIDTH);
    device->opencl.amd_simd_instruction_width = ask_32(id, AMD_INSTRUCTION_WIDTH);
    if (ask(id, AMD_FREE_KILOBYTES, kilobytes, sizeof kilobytes))
        device->free_memory = 1024.0 * (double)kilobytes[0];
    if (!device->pci_address && ask(id, AMD_TOPOLOGY, &topology, sizeof topology) &&
        topology.type == 1)
        device->pci_address = probe_pci_address(0, topology.bus, topology.device);
}

static void add_extensions(void *id, struct device *device)
{
    const char *extensions = device->opencl.extensions;
    unsigned char uuid[UUID_BYTES];
    uint32_t pci[4]; /* domain, bus, device, function */
    if (strstr(extensions, "cl_khr_device_uuid") && ask(id, KHR_UUID, uuid, sizeof uuid))
        device->uuid = probe_uuid(uuid);
    if (strstr(extensions, "cl_khr_pci_bus_info") && ask(id, KHR_PCI_BUS_INFO, pci, sizeof pci))
        device->pci_address = probe_pci_address(pci[0], pci[1], pci[2]);
    if (strstr(extensions, "cl_nv_device_attribute_query"))
        add_nvidia_details(id, device);
    if (strstr(extensions, "cl_amd_device_attribute_query"))
        add_amd_details(id, device);
}

/* Reports a platform's devices of one type, with indexes from `first`. Returns how many there
 * are. */
static int report_devices(void *platform, int place, uint64_t type, int first)
{
    void *ids[LISTED_MOST];
    uint32_t count = 0;
    if (cl.devices(platform, type, LISTED_MOST, ids, &count) != 0)
        return 0;
    for (uint32_t i = 0; i < count && i < LISTED_MOST; i++) {
        struct device device = { .type = type == TYPE_CPU ? xstrdup("CPU") : NULL,
                                 .number = place,
                                 .opencl_index = first + (int)i,
                                 .has_opencl = true,
                                 .opencl = describe(platform, ids[i]) };
        if (type != TYPE_CPU)
            add_extensions(ids[i], &device);
        text_set(&device.name, device.opencl.name);
        device.memory = device.opencl.global_mem_size;
        probe_report(&device);
    }
    return (int)count;
}

void probe_opencl(void)
{
    void *platforms[LISTED_MOST];
    uint32_t count = 0;
    if (!probe_load_driver(DRIVER_OPENCL, symbols))
        return;
    int32_t status = cl.platforms(LISTED_MOST, platforms, &count);
    if (status != 0 && status != PLATFORM_NOT_FOUND)
        probe_complain(_("the platforms cannot be listed (OpenCL error %d)"), (int)status);
    for (uint32_t i = 0; status == 0 && i < count && i < LISTED_MOST; i++) {
        /* An app's index counts GPUs alone, and some drivers refuse a query for two types. */
        int gpus = report_devices(platforms[i], (int)i, TYPE_GPU, 0);
        report_devices(platforms[i], (int)i, TYPE_ACCELERATOR, gpus);
        report_devices(platforms[i], (int)i, TYPE_CPU, 0);
    }
}

/* The device at an index as probe_opencl counts them, or NULL. */
static void *device_at(void *platform, int index)
{
    static const uint64_t types[] = { TYPE_GPU, TYPE_ACCELERATOR };
    for (size_t i = 0; i < COUNT(types) && index >= 0 && index < LISTED_MOST; i++) {
        void *ids[LISTED_MOST];
        uint32_t count = 0;
        if (cl.devices(platform, types[i], LISTED_MOST, ids, &count) != 0)
            continue;
        if ((uint32_t)index < count)
            return ids[index];
        index -= (int)count;
    }
    return NULL;
}

void *probe_opencl_card(int index, const char *word)
{
    void *platforms[LISTED_MOST], *found = NULL;
    uint32_t count = 0;
    if (!probe_load_driver(DRIVER_OPENCL, symbols) ||
        cl.platforms(LISTED_MOST, platforms, &count) != 0)
        return NULL;
    for (uint32_t i = 0; !found && i < count && i < LISTED_MOST; i++) {
        void *id = device_at(platforms[i], index);
        char *vendor = id ? ask_text(cl.device_info, id, VENDOR) : NULL;
        char *its_word = probe_opencl_word(index, vendor);
        found = text_equal(its_word, word) ? id : NULL;
        free(its_word);
        free(vendor);
    }
    return found;
}
