/* The OpenCL app. Step s adds two vectors of `size` doubles, a[i] = i² and b[i] = (first + s) i,
 * and weighs each sum by i + 1, so that a wrong or misplaced element changes the answer. The values
 * are whole numbers that only double precision holds exactly. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "demo/apps/app.h"

enum { GROUP_MOST = 64, PLATFORMS_MOST = 16 };

/* Each work-item adds what another one loaded, so the result depends on the barrier. Those past the
 * end must reach it too: a group that only partly arrives at a barrier can wait for ever. */
static const char *kernel_text =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void add(global const double *a, global const double *b, global double *sum,\n"
    "                local double *shared, uint size)\n"
    "{\n"
    "    size_t own = get_local_id(0), other = get_local_size(0) - 1 - own;\n"
    "    size_t base = get_global_id(0) - own;\n"
    "    shared[own] = base + own < size ? a[base + own] : 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (base + other < size)\n"
    "        sum[base + other] = shared[other] + b[base + other];\n"
    "}\n";

/* The API's way to find the assigned GPU. Its header is C++, so it is named as the linker has it.
 */
int boinc_get_opencl_ids(cl_device_id *, cl_platform_id *) __asm__(
    "_Z20boinc_get_opencl_idsPP13_cl_device_idPP15_cl_platform_id");

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static size_t group;

static void check(const char *what, cl_int status)
{
    if (status != CL_SUCCESS)
        app_fail("%s failed with OpenCL error %d", what, status);
}

#define CALL(name, ...) check(#name, name(__VA_ARGS__))

static cl_device_id find_device(void)
{
    cl_platform_id platforms[PLATFORMS_MOST];
    cl_device_id device = NULL;
    cl_uint count = 0;
    if (app_gpu_number() >= 0) {
        CALL(boinc_get_opencl_ids, &device, platforms);
        return device;
    }
    CALL(clGetPlatformIDs, PLATFORMS_MOST, platforms, &count);
    for (cl_uint i = 0; i < count && i < PLATFORMS_MOST; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    app_fail("no OpenCL platform runs on the CPU");
}

static void build_kernel(cl_device_id device)
{
    static char log[8192];
    cl_int status = 0;
    cl_program program = clCreateProgramWithSource(context, 1, &kernel_text, NULL, &status);
    check("clCreateProgramWithSource", status);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        app_fail("the kernel does not compile: %s", log);
    }
    kernel = clCreateKernel(program, "add", &status);
    check("clCreateKernel", status);
    CALL(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group,
         NULL);
    group = group < GROUP_MOST ? group : GROUP_MOST;
}

static const char *open_device(void)
{
    static char name[256];
    cl_int status = 0;
    /* PoCL would take every core, and this task was given one. */
    setenv("POCL_MAX_PTHREAD_COUNT", "1", 0);
    cl_device_id device = find_device();
    CALL(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof name, name, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check("clCreateContext", status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    check("clCreateCommandQueue", status);
    build_kernel(device);
    return name;
}

/* Makes a copy of `values` on the device, as the kernel's argument at `place`. */
static cl_mem pass_vector(cl_uint place, double *values, size_t size)
{
    cl_int status = 0;
    cl_mem vector =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size * sizeof *values, values, &status);
    check("clCreateBuffer", status);
    CALL(clSetKernelArg, kernel, place, sizeof vector, &vector);
    return vector;
}

static uint64_t add_vectors(const struct problem *problem, unsigned step)
{
    cl_uint size = (cl_uint)problem->size;
    size_t items = (size / group + 1) * group;
    double *values = calloc(size, sizeof *values);
    if (!values)
        app_fail("out of memory");
    cl_mem sum = pass_vector(2, values, size);
    for (size_t i = 0; i < size; i++)
        values[i] = (double)i * (double)i;
    cl_mem a = pass_vector(0, values, size);
    for (size_t i = 0; i < size; i++)
        values[i] = (double)(problem->first + step) * (double)i;
    cl_mem b = pass_vector(1, values, size);
    CALL(clSetKernelArg, kernel, 3, group * sizeof *values, NULL);
    CALL(clSetKernelArg, kernel, 4, sizeof size, &size);
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer, queue, sum, CL_TRUE, 0, size * sizeof *values, values, 0, NULL, NULL);

    uint64_t weighed = 0;
    for (size_t i = 0; i < size; i++)
        weighed += (i + 1) * (uint64_t)values[i];
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    clReleaseMemObject(sum);
    free(values);
    return weighed;
}

int main(int argc, char **argv)
{
    return app_main(&(struct app){ open_device, add_vectors }, argc, argv);
}
