/* The machine: its CPU, memory and disk, and each GPU. */
#pragma once

#include "lib/util/util.h"

/* The members are named as on the wire. */
struct host_info {
    int timezone;
    char *domain_name, *ip_addr, *host_cpid;
    int p_ncpus;
    char *p_vendor, *p_model, *p_features;
    double p_fpops, p_iops, p_membw, p_calculated;
    bool on_boinc_scale; /* those speeds are; if not, they are measured again at the start */
    double m_nbytes, m_cache, m_swap, d_total, d_free;
    char *os_name, *os_version, *product_name;

    struct strings platforms; /* the native one first */
};

/* A device as the CUDA driver describes it. */
struct cuda_info {
    int version, driver_version; /* 12040 is 12.4; major x 100 + minor, the minor at most 99 */
    int major, minor, multiprocessors, clock_khz;
    bool exclusive; /* its compute mode admits one process at a time */
    int registers_per_block, warp_size, threads_per_block, overlap;
    double shared_memory_per_block, memory_pitch, constant_memory, texture_alignment;
    char *threads_dim, *grid_size; /* three numbers each */
};

/* A device as OpenCL describes it. The members are named as on the wire. */
struct opencl_info {
    char *name, *vendor, *extensions;
    int vendor_id, available, endian_little, execution_capabilities;
    int half_fp_config, single_fp_config, double_fp_config;
    double global_mem_size, local_mem_size;
    int max_clock_frequency, max_compute_units;
    int nv_compute_capability_major, nv_compute_capability_minor;
    int amd_simd_per_compute_unit, amd_simd_width, amd_simd_instruction_width;
    char *opencl_platform_version, *opencl_device_version, *opencl_driver_version;
    char *platform_vendor;
};

/* The conditions under which projects' apps run, the strictest first. */
enum app_conditions {
    APPS_CONFINED,
    APPS_GRANTED_DEVICES,
    APPS_UNCONFINED,
};

/* What came of trying a card as a task would use it. */
enum rehearsal_result { REHEARSAL_NOT_MADE, REHEARSAL_PASSED, REHEARSAL_FAILED };

/* One card, or one CPU that OpenCL can use. */
struct device {
    char *type; /* its resource: "NVIDIA", "ATI", "intel_gpu", another's name, or "CPU" */
    char *name;
    char *pci_address, *uuid;
    int number;       /* as apps and users know it: the CUDA ordinal, or its place in its type */
    int opencl_index; /* its place within its OpenCL platform, or -1 */
    double peak_flops, memory, free_memory;
    bool has_cuda, has_opencl;
    bool usable;
    enum rehearsal_result rehearsal;
    enum app_conditions needs; /* the strictest under which it passed */
    bool failed_a_test;      /* through some API or under some conditions, even if it then passed */
    bool non_gpu;            /* declared as such by the user */
    const char *withheld_by; /* the environment variable that hides it; not owned */
    struct cuda_info cuda;
    struct opencl_info opencl;
};

/* Within a type, the best card comes first. */
struct devices {
    struct device *items;
    size_t count;
};

extern const struct field host_info_fields[], device_fields[], cuda_fields[], opencl_fields[];

void host_info_free(struct host_info *);
void device_free(struct device *);
void devices_free(struct devices *);
/* Whether two searches have found one card. False if either is NULL. */
bool devices_are_same_card(const struct device *, const struct device *);
/* The usable card of a type that the policy knows as `instance`, or NULL. */
const struct device *devices_instance(const struct devices *, const char *type, int instance);
