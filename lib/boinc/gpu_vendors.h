/* The makers of GPUs, by the names that BOINC's messages and files give them. */
#pragma once

#include "lib/util/util.h"

#define NVIDIA "NVIDIA" /* whose cards have CUDA and NVML beside OpenCL */

/* Any member but `type` may be left out. A card whose maker has no row works too: its type is its
 * driver's name for the maker. */
struct gpu_vendor {
    const char *type;             /* the resource, as schedulers spell it */
    const char *old_type;         /* as old apps and files spell it */
    const char *title;            /* as people call it */
    const char *driver_names[2];  /* in lower case; OpenCL's vendor holds one of them */
    const char *element;          /* of its <coprocs>; else <coproc> with a <type> */
    const char *barred, *no_apps; /* the tags by which preferences and replies rule it out */
    const char *ignore_option;    /* of cc_config.xml */
    const char *visible[3];       /* the environment's variables that choose among its cards */
    double operations;            /* of a compute unit in a cycle, unless the driver says */
};

extern const struct gpu_vendor gpu_vendors[]; /* ends with a zeroed row */

#define EACH_GPU_VENDOR(vendor) \
    for (const struct gpu_vendor *vendor = gpu_vendors; (vendor)->type; (vendor)++)

/* By any of its names, in any case. A row that is all zero if there is none. */
const struct gpu_vendor *gpu_vendor_named(const char *name);
void gpu_type_modernise(char **type); /* replaces an `old_type` */
