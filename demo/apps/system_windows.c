#include "demo/apps/system.h"

#include <windows.h>

#include "demo/apps/app.h"

bool system_replace(const char *from, const char *to)
{
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
}

void *system_cuda_function(const char *name)
{
    static HMODULE driver;
    if (!driver)
        driver = LoadLibraryExA("nvcuda.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    FARPROC function = driver ? GetProcAddress(driver, name) : NULL;
    if (!function)
        app_fail("nvcuda.dll gives no %s (error %lu)", name, GetLastError());
    return (void *)function;
}
