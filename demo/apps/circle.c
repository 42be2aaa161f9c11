/* The CUDA app: counts the points of the integer grid in a circle of radius `size`, by trying every
 * one. It loads the driver itself and hands it PTX, so it is built with no toolkit. */
#include "demo/apps/app.h"
#include "demo/apps/system.h"

enum { BLOCK = 128 };

/* A thread takes one row y, and adds to *total the number of x in 1..radius with x² + y² <= r². */
static const char kernel_text[] =
    ".version 4.0\n"
    ".target sm_30\n"
    ".address_size 64\n"
    ".visible .entry count_rows(.param .u32 first_row, .param .u32 end_row, .param .u32 radius,\n"
    "                           .param .u64 total)\n"
    "{\n"
    "    .reg .pred %yes;\n"
    "    .reg .u32 %x, %y, %r, %end, %block, %width, %thread;\n"
    "    .reg .u64 %limit, %y2, %distance, %count, %address;\n"
    "    ld.param.u32 %y, [first_row];\n"
    "    ld.param.u32 %end, [end_row];\n"
    "    ld.param.u32 %r, [radius];\n"
    "    mov.u32 %block, %ctaid.x;\n"
    "    mov.u32 %width, %ntid.x;\n"
    "    mov.u32 %thread, %tid.x;\n"
    "    mad.lo.u32 %y, %block, %width, %y;\n"
    "    add.u32 %y, %y, %thread;\n"
    "    setp.ge.u32 %yes, %y, %end;\n"
    "    @%yes ret;\n"
    "    mul.wide.u32 %limit, %r, %r;\n"
    "    mul.wide.u32 %y2, %y, %y;\n"
    "    mov.u64 %count, 0;\n"
    "    mov.u32 %x, 1;\n"
    "NEXT:\n"
    "    mad.wide.u32 %distance, %x, %x, %y2;\n"
    "    setp.le.u64 %yes, %distance, %limit;\n"
    "    @%yes add.u64 %count, %count, 1;\n"
    "    add.u32 %x, %x, 1;\n"
    "    setp.le.u32 %yes, %x, %r;\n"
    "    @%yes bra NEXT;\n"
    "    ld.param.u64 %address, [total];\n"
    "    cvta.to.global.u64 %address, %address;\n"
    "    red.global.add.u64 [%address], %count;\n"
    "    ret;\n"
    "}\n";

typedef int cuInit_type(unsigned flags);
typedef int cuDeviceGet_type(int *device, int ordinal);
typedef int cuDeviceGetName_type(char *name, int size, int device);
typedef int cuCtxCreate_v2_type(void **context, unsigned flags, int device);
typedef int cuModuleLoadData_type(void **module, const void *image);
typedef int cuModuleGetFunction_type(void **function, void *module, const char *name);
typedef int cuMemAlloc_v2_type(uint64_t *address, size_t size);
typedef int cuMemcpyHtoD_v2_type(uint64_t to, const void *from, size_t size);
typedef int cuMemcpyDtoH_v2_type(void *to, uint64_t from, size_t size);
typedef int cuLaunchKernel_type(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                unsigned block_x, unsigned block_y, unsigned block_z,
                                unsigned shared_bytes, void *stream, void **parameters,
                                void **extra);

enum { CU_CTX_SCHED_BLOCKING_SYNC = 4 }; /* waiting for the GPU takes no CPU */

static void *kernel;
static uint64_t total_address;

static void check(const char *name, int status)
{
    if (status != 0)
        app_fail("%s failed with CUDA error %d", name, status);
}

#define CALL(name, ...) check(#name, ((name##_type *)system_cuda_function(#name))(__VA_ARGS__))

static const char *open_gpu(void)
{
    static char name[256];
    int number = app_gpu_number(), device = 0;
    void *context = NULL, *module = NULL;
    if (number < 0)
        app_fail("the client assigned no GPU");
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, number);
    CALL(cuDeviceGetName, name, sizeof name, device);
    CALL(cuCtxCreate_v2, &context, CU_CTX_SCHED_BLOCKING_SYNC, device);
    CALL(cuModuleLoadData, &module, kernel_text);
    CALL(cuModuleGetFunction, &kernel, module, "count_rows");
    CALL(cuMemAlloc_v2, &total_address, sizeof(uint64_t));
    return name;
}

/* Four turns of the quarter x >= 1, y >= 0 cover all but the centre. */
static uint64_t count_points(const struct problem *problem, unsigned step)
{
    uint32_t radius = (uint32_t)problem->size;
    uint32_t first_row = (uint32_t)step_start(radius, step);
    uint32_t end_row = (uint32_t)step_start(radius, step + 1);
    uint64_t quarter = 0;
    void *parameters[] = { &first_row, &end_row, &radius, &total_address };
    CALL(cuMemcpyHtoD_v2, total_address, &quarter, sizeof quarter);
    CALL(cuLaunchKernel, kernel, (end_row - first_row) / BLOCK + 1, 1, 1, BLOCK, 1, 1, 0, NULL,
         parameters, NULL);
    CALL(cuMemcpyDtoH_v2, &quarter, total_address, sizeof quarter);
    return 4 * quarter + (step == 0);
}

int main(int argc, char **argv)
{
    return app_main(&(struct app){ open_gpu, count_points }, argc, argv);
}
