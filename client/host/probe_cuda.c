/* NVIDIA's cards, through the CUDA driver API and NVML. The memory calls without _v2 count in 32
 * bits, and are never used. */
#include "client/host/probe.h"

enum {
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_STUB_LIBRARY = 34,
    CUDA_ERROR_DEVICE_UNAVAILABLE = 46,
    CUDA_ERROR_NO_DEVICE = 100
};

enum attribute {
    THREADS_PER_BLOCK = 1,
    BLOCK_DIM_X = 2,
    GRID_DIM_X = 5,
    SHARED_MEMORY_PER_BLOCK = 8,
    CONSTANT_MEMORY = 9,
    WARP_SIZE = 10,
    MEMORY_PITCH = 11,
    REGISTERS_PER_BLOCK = 12,
    CLOCK_KHZ = 13,
    TEXTURE_ALIGNMENT = 14,
    OVERLAP = 15,
    MULTIPROCESSORS = 16,
    COMPUTE_MODE = 20,
    PCI_BUS = 33,
    PCI_DEVICE = 34,
    PCI_DOMAIN = 50,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
};

static struct {
    int (*init)(unsigned flags);
    int (*version)(int *);
    int (*count)(int *);
    int (*device)(int *, int ordinal);
    int (*name)(char *, int size, int device);
    int (*attribute)(int *, enum attribute, int device);
    int (*total_memory)(size_t *, int device);
    int (*uuid)(unsigned char *, int device);
    int (*partition_uuid)(unsigned char *, int device);
    int (*create_context)(void **, unsigned flags, int device);
    int (*destroy_context)(void *);
    int (*memory)(size_t *free, size_t *total);
} cuda;

struct nvml nvml;
static bool has_nvml;

static const struct symbol cuda_symbols[] = {
    { "cuInit", &cuda.init, false },
    { "cuDriverGetVersion", &cuda.version, false },
    { "cuDeviceGetCount", &cuda.count, false },
    { "cuDeviceGet", &cuda.device, false },
    { "cuDeviceGetName", &cuda.name, false },
    { "cuDeviceGetAttribute", &cuda.attribute, false },
    { "cuDeviceTotalMem_v2", &cuda.total_memory, false },
    { "cuDeviceGetUuid", &cuda.uuid, true },
    { "cuDeviceGetUuid_v2", &cuda.partition_uuid, true },
    { "cuCtxCreate_v2", &cuda.create_context, false },
    { "cuCtxDestroy_v2", &cuda.destroy_context, false },
    { "cuMemGetInfo_v2", &cuda.memory, false },
    { 0 },
};

static const struct symbol nvml_symbols[] = {
    { "nvmlInit_v2", &nvml.init, false },
    { "nvmlSystemGetDriverVersion", &nvml.driver_version, false },
    { "nvmlDeviceGetHandleByUUID", &nvml.find, false },
    { "nvmlDeviceGetMemoryInfo", &nvml.memory, false },
    { "nvmlDeviceGetUtilizationRates", &nvml.utilization, false },
    { "nvmlDeviceGetDisplayActive", &nvml.display, true },
    { "nvmlDeviceGetTemperature", &nvml.temperature, false },
    { "nvmlDeviceGetPowerUsage", &nvml.power, false },
    { "nvmlDeviceGetTotalEnergyConsumption", &nvml.energy, true },
    { 0 },
};

bool nvml_load(void)
{
    return has_nvml = probe_load_driver(DRIVER_NVML, nvml_symbols) && nvml.init() == 0;
}

void *nvml_card(const char *uuid)
{
    void *card = NULL;
    char *name = text_format("GPU-%s", text_or_empty(uuid));
    bool found = has_nvml && nvml.find(name, &card) == 0;
    free(name);
    return found ? card : NULL;
}

static int attribute(int handle, enum attribute which)
{
    int value = 0;
    return cuda.attribute(&value, which, handle) == 0 ? value : 0;
}

static char *three_attributes(int handle, enum attribute first)
{
    return text_format("%d %d %d", attribute(handle, first), attribute(handle, first + 1),
                       attribute(handle, first + 2));
}

static int driver_version(void)
{
    char text[80] = "", *rest = NULL;
    if (!has_nvml || nvml.driver_version(text, sizeof text - 1) != 0)
        return 0;
    long major = strtol(text, &rest, 10), minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return (int)(major * 100 + (minor < 99 ? minor : 99));
}

static struct cuda_info describe(int handle)
{
    struct cuda_info info = {
        .driver_version = driver_version(),
        .major = attribute(handle, CAPABILITY_MAJOR),
        .minor = attribute(handle, CAPABILITY_MINOR),
        .multiprocessors = attribute(handle, MULTIPROCESSORS),
        .exclusive = attribute(handle, COMPUTE_MODE) != 0,
        .clock_khz = attribute(handle, CLOCK_KHZ),
        .registers_per_block = attribute(handle, REGISTERS_PER_BLOCK),
        .warp_size = attribute(handle, WARP_SIZE),
        .threads_per_block = attribute(handle, THREADS_PER_BLOCK),
        .overlap = attribute(handle, OVERLAP),
        .shared_memory_per_block = attribute(handle, SHARED_MEMORY_PER_BLOCK),
        .memory_pitch = attribute(handle, MEMORY_PITCH),
        .constant_memory = attribute(handle, CONSTANT_MEMORY),
        .texture_alignment = attribute(handle, TEXTURE_ALIGNMENT),
        .threads_dim = three_attributes(handle, BLOCK_DIM_X),
        .grid_size = three_attributes(handle, GRID_DIM_X),
    };
    cuda.version(&info.version);
    return info;
}

/* NVML is tried first, because a CUDA context takes a tenth of a second and half a gigabyte of
 * the memory being measured. NVML cannot find a partition of a card by its UUID, so that does need
 * a context. */
static double free_memory(int handle, const char *uuid)
{
    struct nvml_memory figures = { 0 };
    void *card = nvml_card(uuid), *context = NULL;
    if (card && nvml.memory(card, &figures) == 0)
        return (double)figures.free;
    size_t unused = 0, total = 0;
    if (cuda.create_context(&context, 0, handle) == 0) {
        cuda.memory(&unused, &total);
        cuda.destroy_context(context);
    }
    return (double)unused;
}

static void report_card(int ordinal)
{
    int handle = 0, status = cuda.device(&handle, ordinal);
    char name[256] = "";
    unsigned char uuid[UUID_BYTES] = { 0 };
    size_t memory = 0;
    if (status != 0) {
        probe_complain(_("cuDeviceGet gave error %d for card %d"), status, ordinal);
        return;
    }
    cuda.name(name, sizeof name - 1, handle);
    cuda.total_memory(&memory, handle);
    if (cuda.partition_uuid || cuda.uuid)
        (cuda.partition_uuid ? cuda.partition_uuid : cuda.uuid)(uuid, handle);
    struct device device = {
        .type = xstrdup(NVIDIA),
        .name = xstrdup(name),
        .pci_address = probe_pci_address((unsigned)attribute(handle, PCI_DOMAIN),
                                         (unsigned)attribute(handle, PCI_BUS),
                                         (unsigned)attribute(handle, PCI_DEVICE)),
        .uuid = probe_uuid(uuid),
        .number = ordinal,
        .opencl_index = -1,
        .memory = (double)memory,
        .has_cuda = true,
        .cuda = describe(handle),
    };
    device.free_memory = free_memory(handle, device.uuid);
    probe_report(&device);
}

void probe_cuda(void)
{
    if (!probe_load_driver(DRIVER_CUDA, cuda_symbols))
        return;
    int count = 0, status = cuda.init(0);
    if (status == 0)
        status = cuda.count(&count);
    if (status != 0 && status != CUDA_ERROR_NO_DEVICE && status != CUDA_ERROR_STUB_LIBRARY)
        probe_complain(_("the driver does not start (CUDA error %d)"), status);
    if (count > 0)
        nvml_load();
    for (int ordinal = 0; ordinal < count; ordinal++)
        report_card(ordinal);
}

/* Making a context opens every device file that the driver needs. */
void probe_try_cuda(int ordinal)
{
    if (!probe_load_driver(DRIVER_CUDA, cuda_symbols)) {
        probe_complain(_("the driver cannot be loaded"));
        return;
    }
    int handle = 0, status = cuda.init(0);
    void *context = NULL;
    if (status == 0)
        status = cuda.device(&handle, ordinal);
    if (status == 0)
        status = cuda.create_context(&context, 0, handle);
    if (status != 0 && status != CUDA_ERROR_OUT_OF_MEMORY &&
        status != CUDA_ERROR_DEVICE_UNAVAILABLE)
        probe_complain(_("the driver does not start (CUDA error %d)"), status);
}
