/* The processor, from the CPUID instruction. */
#pragma once

#include "client/model/model.h"

/* Sets p_vendor, p_model, p_features and m_cache. */
void cpu_describe(struct host_info *);
