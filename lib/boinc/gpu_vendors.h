/* The makers of GPUs, by the names that BOINC's messages and files give them. */
#pragma once

#include "lib/util/util.h"

#define NVIDIA "NVIDIA" /* whose cards have CUDA and NVML beside OpenCL */

/* Any member but `type` may be left out. A card whose vendor has no row works too, and its type
 * is then its own name as its driver gives it, such as "Mali-G610 r0p0". */
struct gpu_vendor {
    const char *type;             /* the resource, as schedulers spell it */
    const char *old_type;         /* as old apps and files spell it */
    const char *title;            /* as people call it */
    const char *driver_names[2];  /* in lower case; OpenCL's vendor holds one of them */
    const char *element;          /* its tag in <coprocs>; NULL for <coproc> with a <type> */
    const char *barred, *no_apps; /* the tags by which preferences and replies rule it out */
    const char *ignore_option;    /* the option of cc_config.xml that ignores a card */
    const char *visible[3];       /* environment variables that select among its cards */
    double operations;            /* per compute unit and cycle, unless the driver says */
};

extern const struct gpu_vendor gpu_vendors[]; /* ends with a zeroed row */

#define EACH_GPU_VENDOR(vendor) \
    for (const struct gpu_vendor *vendor = gpu_vendors; (vendor)->type; (vendor)++)

/* By any of its names, in any case. A row that is all zero if there is none. */
const struct gpu_vendor *gpu_vendor_named(const char *name);
void gpu_type_modernise(char **type); /* replaces an `old_type` */
