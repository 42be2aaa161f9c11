/* Stands in for libOpenCL. Each line of GPU_MOCK_OPENCL is a device: its platform, "gpu" or "cpu",
 * PCI bus, gigabytes, vendor, the extension that tells its address, and name. It is built on
 * OpenCL's real headers, so it checks the numbers that the daemon knows by heart. Its one
 * kernel is that of the daemon's rehearsal. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "tests/system/drivers/mock.h"

static struct device {
    int platform, bus;
    double gigabytes;
    char type[8], vendor[32], extension[64], name[64];
} devices[8];
static int count, platforms[8];

static cl_int give(const void *value, size_t size, size_t room, void *out)
{
    if (room < size)
        return CL_INVALID_VALUE;
    memcpy(out, value, size);
    return CL_SUCCESS;
}

#define GIVE(type, ...) give(&(type){ __VA_ARGS__ }, sizeof(type), room, out)
#define GIVE_TEXT(text) give(text, strlen(text) + 1, room, out)

cl_int clGetPlatformIDs(cl_uint most, cl_platform_id *ids, cl_uint *found)
{
    const char *line = NULL;
    *found = 0;
    for (count = 0; count < 8 && (line = line_of("GPU_MOCK_OPENCL", count)); count++) {
        struct device *device = &devices[count];
        sscanf(line, "%d %7s %d %lf %31s %63s %63[^\n]", &device->platform, device->type,
               &device->bus, &device->gigabytes, device->vendor, device->extension, device->name);
        *found = (cl_uint)device->platform + 1;
    }
    for (cl_uint i = 0; i < *found && i < most; i++)
        ids[i] = (cl_platform_id)&platforms[i];
    return fails(__func__) ? CL_OUT_OF_HOST_MEMORY : count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void *out,
                         size_t *needed)
{
    (void)platform, (void)needed;
    return query == CL_PLATFORM_VERSION  ? GIVE_TEXT("OpenCL 3.0 mock")
           : query == CL_PLATFORM_VENDOR ? GIVE_TEXT("Mock & Co")
                                         : CL_INVALID_VALUE;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *ids,
                      cl_uint *found)
{
    *found = 0;
    if (platform != (cl_platform_id)platforms && fails("second_platform"))
        return CL_OUT_OF_HOST_MEMORY;
    for (int i = 0; i < count && *found < most; i++)
        if (platform == (cl_platform_id)&platforms[devices[i].platform] &&
            type == (*devices[i].type == 'c' ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU))
            ids[(*found)++] = (cl_device_id)&devices[i];
    return *found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info query, size_t room, void *out,
                       size_t *needed)
{
    (void)needed;
    const struct device *device = (const struct device *)id;
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    memset(uuid, device->bus, sizeof uuid);
    switch (query) {
    case CL_DEVICE_NAME:
    case CL_DEVICE_BOARD_NAME_AMD:
        return GIVE_TEXT(device->name);
    case CL_DEVICE_VENDOR:
        return GIVE_TEXT(device->vendor);
    case CL_DEVICE_EXTENSIONS:
        return GIVE_TEXT(device->extension);
    case CL_DEVICE_VERSION:
        return GIVE_TEXT("OpenCL 1.2 mock");
    case CL_DRIVER_VERSION:
        return GIVE_TEXT("7.7");
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD:
        return GIVE(cl_uint, 1);
    case CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD:
        return GIVE(cl_uint, 4);
    case CL_DEVICE_SIMD_WIDTH_AMD:
        return GIVE(cl_uint, 16);
    case CL_DEVICE_VENDOR_ID:
        return GIVE(cl_uint, 4318);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return GIVE(cl_uint, 40);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return GIVE(cl_uint, 1500);
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return GIVE(cl_uint, 8);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return GIVE(cl_uint, 6);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return GIVE(cl_ulong, (cl_ulong)(device->gigabytes * (1 << 30)));
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return GIVE(cl_ulong, 49152);
    case CL_DEVICE_HALF_FP_CONFIG:
        return GIVE(cl_ulong, 6);
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return GIVE(cl_ulong, 191);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return GIVE(cl_ulong, 63);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return GIVE(cl_ulong, 3);
    case CL_DEVICE_UUID_KHR:
        return give(uuid, sizeof uuid, room, out);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return GIVE(cl_device_pci_bus_info_khr, .pci_bus = (cl_uint)device->bus);
    case CL_DEVICE_TOPOLOGY_AMD:
        return GIVE(cl_device_topology_amd, .pcie = { .type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD,
                                                      .bus = (cl_char)device->bus });
    default:
        return CL_INVALID_VALUE;
    }
}

static void *make(const char *call, cl_int *status)
{
    *status = fails(call)               ? CL_OUT_OF_HOST_MEMORY
              : has_fault(call, "busy") ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                        : CL_SUCCESS;
    return *status == CL_SUCCESS ? devices : NULL;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint number,
                           const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status)
{
    (void)properties, (void)number, (void)ids, (void)notify, (void)data;
    return make(__func__, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id,
                                      cl_command_queue_properties properties, cl_int *status)
{
    (void)context, (void)id, (void)properties;
    return make(__func__, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    (void)context, (void)flags, (void)size, (void)host;
    return make(__func__, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint number, const char **texts,
                                     const size_t *lengths, cl_int *status)
{
    (void)context, (void)number, (void)texts, (void)lengths;
    return make(__func__, status);
}

cl_int clBuildProgram(cl_program program, cl_uint number, const cl_device_id *ids,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    (void)program, (void)number, (void)ids, (void)options, (void)notify, (void)data;
    return fails(__func__) ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    (void)program, (void)name;
    return make(__func__, status);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    (void)kernel, (void)value;
    return index == 0 && size == sizeof(cl_mem) ? CL_SUCCESS : CL_INVALID_ARG_SIZE;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *list, cl_event *event)
{
    (void)queue, (void)kernel, (void)dimensions, (void)offset, (void)global, (void)local;
    (void)waits, (void)list, (void)event;
    return fails(__func__) ? CL_INVALID_OPERATION : CL_SUCCESS;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *out, cl_uint waits, const cl_event *list,
                           cl_event *event)
{
    (void)queue, (void)buffer, (void)blocking, (void)offset, (void)waits, (void)list, (void)event;
    for (cl_uint i = 0; i < size / sizeof i; i++)
        ((cl_uint *)out)[i] = i * i + has_fault(__func__, "wrong");
    return CL_SUCCESS;
}
