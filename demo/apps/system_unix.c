#include "demo/apps/system.h"

#include <dlfcn.h>
#include <stdio.h>

#include "demo/apps/app.h"

bool system_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

void *system_cuda_function(const char *name)
{
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver ? dlsym(driver, name) : NULL;
    if (!function)
        app_fail("%s", dlerror());
    return function;
}
