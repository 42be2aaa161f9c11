/* What the apps need of the operating system. One file a platform implements this. */
#pragma once

#include <stdbool.h>

/* Like rename, also if `to` exists. */
bool system_replace(const char *from, const char *to);
/* A function of the CUDA driver. The app fails if there is none. */
void *system_cuda_function(const char *name);
