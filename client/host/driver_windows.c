/* The paths of the GPU drivers' libraries on Windows. They are absolute, and in directories that
 * only an administrator can write to. */
#include "client/host/probe.h"

#include "lib/os/os.h"

bool probe_load_driver(enum driver driver, const struct symbol *symbols)
{
    static const char *const files[] = {
        [DRIVER_CUDA] = "nvcuda.dll", [DRIVER_NVML] = "nvml.dll", [DRIVER_OPENCL] = "OpenCL.dll"
    };
    /* What a driver loads in turn must not come from the current directory, where apps can write.
     */
    SetDllDirectoryW(L"");
    wchar_t wide[MAX_PATH] = L"";
    GetSystemDirectoryW(wide, COUNT(wide));
    char *system = text_from_wide(wide);
    char *names[3] = { text_format("%s\\%s", system, files[driver]) };
    char *programs =
        registry_text(L"SOFTWARE\\Microsoft\\Windows\\CurrentVersion", L"ProgramFilesDir");
    if (programs && driver == DRIVER_NVML) /* where older drivers have it */
        names[1] = text_format("%s\\NVIDIA Corporation\\NVSMI\\%s", programs, files[driver]);
    bool loaded = probe_load((const char *const *)names, symbols);
    free(names[0]);
    free(names[1]);
    free(programs);
    free(system);
    return loaded;
}
