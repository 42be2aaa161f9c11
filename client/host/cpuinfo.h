/* Describes a Linux host's CPU from /proc/cpuinfo, and says which platforms' apps it can run. */
#pragma once

#include "client/model/model.h"

/* Sets p_vendor, p_model, p_features, m_cache and product_name from the file's text. `platforms`
 * must be set already. */
void cpuinfo_read(const char *cpuinfo, struct host_info *);

/* Adds the platform for which the daemon was built, and that of the other word size if its apps
 * would run. */
void platforms_list(struct strings *);

/* Whether the CPU itself can run the programs that a dynamic loader is for. `emulator` is the name
 * under which the kernel would know an emulator for them. It starts the loader to find out. */
bool platform_runs_natively(const char *loader, const char *emulator);
