/* The rehearsal of an OpenCL card: it compiles a small kernel, runs it and checks the answers.
 * Drivers open their compilers, caches and allocators only at these steps. */
#include "client/host/probe.h"

enum {
    DEVICE_NOT_AVAILABLE = -2,
    COMPILER_NOT_AVAILABLE = -3,
    ALLOCATION_FAILURE = -4,
    OUT_OF_RESOURCES = -5
};
enum { MEMORY_WRITE_ONLY = 1 << 1, ITEMS = 64 };

static const char *source = "kernel void square(global uint *out)\n"
                            "{ uint i = get_global_id(0); out[i] = i * i; }\n";

static struct {
    void *(*context)(const intptr_t *properties, uint32_t count, void **devices, void *notify,
                     void *data, int32_t *status);
    void *(*queue)(void *context, void *device, uint64_t properties, int32_t *status);
    void *(*buffer)(void *context, uint64_t flags, size_t size, void *host, int32_t *status);
    void *(*program)(void *context, uint32_t count, const char **texts, const size_t *lengths,
                     int32_t *status);
    int32_t (*build)(void *program, uint32_t count, void **devices, const char *options,
                     void *notify, void *data);
    void *(*kernel)(void *program, const char *name, int32_t *status);
    int32_t (*argument)(void *kernel, uint32_t index, size_t size, const void *value);
    int32_t (*launch)(void *queue, void *kernel, uint32_t dimensions, const size_t *offset,
                      const size_t *global, const size_t *local, uint32_t waits, void *list,
                      void *event);
    int32_t (*read)(void *queue, void *buffer, uint32_t blocking, size_t offset, size_t size,
                    void *out, uint32_t waits, void *list, void *event);
} cl;

static const struct symbol symbols[] = {
    { "clCreateContext", &cl.context, true },  { "clCreateCommandQueue", &cl.queue, true },
    { "clCreateBuffer", &cl.buffer, true },    { "clCreateProgramWithSource", &cl.program, true },
    { "clBuildProgram", &cl.build, true },     { "clCreateKernel", &cl.kernel, true },
    { "clSetKernelArg", &cl.argument, true },  { "clEnqueueNDRangeKernel", &cl.launch, true },
    { "clEnqueueReadBuffer", &cl.read, true }, { 0 },
};

/* Whether the rehearsal can go on. It ends with no complaint if the card is busy or full, which
 * passes, or has no compiler by design, since its apps then bring binaries. */
static bool went_well(const char *call, int32_t status)
{
    if (status != 0 && status != DEVICE_NOT_AVAILABLE && status != COMPILER_NOT_AVAILABLE &&
        status != ALLOCATION_FAILURE && status != OUT_OF_RESOURCES)
        probe_complain(_("%s gave error %d"), call, (int)status);
    return status == 0;
}

static void *make_kernel(void *context, void *card)
{
    int32_t status = 0;
    void *program = cl.program(context, 1, &source, NULL, &status);
    if (!went_well("clCreateProgramWithSource", status) ||
        !went_well("clBuildProgram", cl.build(program, 1, &card, "", NULL, NULL)))
        return NULL;
    void *kernel = cl.kernel(program, "square", &status);
    return went_well("clCreateKernel", status) ? kernel : NULL;
}

static bool run_kernel(void *context, void *card, void *kernel, uint32_t answers[ITEMS])
{
    const size_t items = ITEMS, size = ITEMS * sizeof *answers;
    int32_t status = 0;
    void *queue = cl.queue(context, card, 0, &status);
    if (!went_well("clCreateCommandQueue", status))
        return false;
    void *buffer = cl.buffer(context, MEMORY_WRITE_ONLY, size, NULL, &status);
    return went_well("clCreateBuffer", status) &&
           went_well("clSetKernelArg", cl.argument(kernel, 0, sizeof buffer, &buffer)) &&
           went_well("clEnqueueNDRangeKernel",
                     cl.launch(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL)) &&
           went_well("clEnqueueReadBuffer",
                     cl.read(queue, buffer, true, 0, size, answers, 0, NULL, NULL));
}

/* Nothing is released, since the process ends. A library that lacks one of the calls is judged only
 * by whether it lists the card. */
void probe_try_opencl(int index, const char *word)
{
    void *card = probe_opencl_card(index, word);
    if (!card) {
        probe_complain(_("the driver does not list the card"));
        return;
    }
    probe_load_driver(DRIVER_OPENCL, symbols);
    if (!cl.context || !cl.queue || !cl.buffer || !cl.program || !cl.build || !cl.kernel ||
        !cl.argument || !cl.launch || !cl.read)
        return;
    int32_t status = 0;
    uint32_t answers[ITEMS] = { 0 };
    void *context = cl.context(NULL, 1, &card, NULL, NULL, &status);
    void *kernel = went_well("clCreateContext", status) ? make_kernel(context, card) : NULL;
    if (!kernel || !run_kernel(context, card, kernel, answers))
        return;
    uint32_t right = 0;
    while (right < ITEMS && answers[right] == right * right)
        right++;
    if (right < ITEMS)
        probe_complain(_("the card computes wrong answers"));
}
