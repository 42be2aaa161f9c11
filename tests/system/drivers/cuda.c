/* Stands in for both libcuda and NVML. Each line of GPU_MOCK_CUDA is a card: its PCI bus, compute
 * capability, total and free gigabytes, and name. Its one kernel is the demo's. Like the real
 * driver, it shows only the cards in CUDA_VISIBLE_DEVICES. */
#include <math.h>
#include <stdint.h>

#include "tests/system/drivers/mock.h"

#define GB 1073741824.0

enum {
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    UNKNOWN = 999
};

static struct card {
    int bus, major, minor;
    double memory, free;
    char name[64];
} cards[8], *current;
static int count;

static void keep_visible(const char *list)
{
    struct card all[8];
    int present = count;
    memcpy(all, cards, sizeof all);
    for (count = 0; count < present && *list >= '0' && *list - '0' < present;
         list += strspn(list, ","))
        cards[count++] = all[*list++ - '0'];
}

int cuInit(unsigned flags)
{
    (void)flags;
    const char *line = NULL;
    for (count = 0; count < 8 && (line = line_of("GPU_MOCK_CUDA", count)); count++) {
        struct card *card = &cards[count];
        sscanf(line, "%d %d.%d %lf %lf %63[^\n]", &card->bus, &card->major, &card->minor,
               &card->memory, &card->free, card->name);
    }
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        keep_visible(visible);
    const char *awaited = getenv("GPU_MOCK_READY_WITH"); /* a file */
    if (awaited && access(awaited, F_OK) != 0)
        return UNKNOWN;
    return fails(__func__) ? UNKNOWN : count ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = 12040;
    return 0;
}

int cuDeviceGetCount(int *out)
{
    *out = count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal >= 0 && ordinal < count ? 0 : INVALID_DEVICE;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "%s", cards[device].name);
    return 0;
}

int cuDeviceGetAttribute(int *value, int which, int device)
{
    const struct card *card = &cards[device];
    const int values[80] = {
        [13] = 1500000, [16] = 40, [33] = card->bus, [75] = card->major, [76] = card->minor
    };
    *value = values[which];
    return 0;
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    memset(uuid, cards[device].bus, 16);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *total, int device)
{
    *total = (size_t)(cards[device].memory * GB);
    return 0;
}

int cuCtxCreate_v2(struct card **context, unsigned flags, int device)
{
    (void)flags;
    *context = current = &cards[device];
    return fails(__func__) ? UNKNOWN : has_fault(__func__, "busy") ? OUT_OF_MEMORY : 0;
}

int cuCtxDestroy_v2(struct card *context)
{
    current = current == context ? NULL : current;
    return 0;
}

int cuMemGetInfo_v2(size_t *unused, size_t *total)
{
    if (!current)
        return INVALID_CONTEXT;
    *unused = (size_t)(current->free * GB);
    *total = (size_t)(current->memory * GB);
    return 0;
}

int cuModuleLoadData(const void **module, const void *image)
{
    *module = image;
    return current ? 0 : INVALID_CONTEXT;
}

int cuModuleGetFunction(const void **function, const char *module, const char *name)
{
    *function = strstr(module, name);
    return *function ? 0 : UNKNOWN;
}

int cuMemAlloc_v2(void **address, size_t size)
{
    *address = malloc(size);
    return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t size)
{
    return cuMemcpyHtoD_v2(to, from, size);
}

int cuLaunchKernel(void *function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned width, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **parameters, void **extra)
{
    (void)function, (void)grid_y, (void)grid_z, (void)block_y, (void)block_z, (void)shared;
    (void)stream, (void)extra;
    uint32_t first = *(uint32_t *)parameters[0], end = *(uint32_t *)parameters[1];
    double radius = *(uint32_t *)parameters[2];
    uint64_t *total = *(uint64_t **)parameters[3];
    for (uint32_t y = first; y < end && y < first + blocks * width; y++)
        *total += (uint64_t)sqrt(radius * radius - (double)y * y);
    *total += has_fault(__func__, "wrong");
    return fails(__func__) ? UNKNOWN : 0;
}

int nvmlInit_v2(void)
{
    return fails(__func__) ? UNKNOWN : cuInit(0);
}

int nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    snprintf(text, size, "550.120.03");
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct card **handle)
{
    for (int i = 0; i < count; i++)
        if (strlen(uuid) == 40 && strtol(uuid + 38, NULL, 16) == cards[i].bus) {
            *handle = &cards[i];
            return 0;
        }
    return UNKNOWN;
}

int nvmlDeviceGetMemoryInfo(const struct card *card, unsigned long long figures[3])
{
    figures[0] = (unsigned long long)(card->memory * GB);
    figures[1] = (unsigned long long)(card->free * GB);
    figures[2] = figures[0] - figures[1];
    return 0;
}

int nvmlDeviceGetUtilizationRates(const struct card *card, unsigned percent[2])
{
    percent[0] = percent[1] = card->bus % 2 ? 0 : 100; /* cards on even buses are always working */
    return 0;
}

int nvmlDeviceGetTemperature(const struct card *card, int sensor, unsigned *degrees)
{
    *degrees = (unsigned)(60 + card->bus);
    return sensor ? UNKNOWN : 0;
}

int nvmlDeviceGetPowerUsage(const struct card *card, unsigned *milliwatts)
{
    *milliwatts = 100000U * (unsigned)card->bus;
    return 0;
}
