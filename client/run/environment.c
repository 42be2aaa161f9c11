/* Chooses which of the daemon's environment variables an app gets. */
#include "client/run/child.h"

/* clang-format off */
static const char *const for_all[] = {
    /* The locale and paths. */
    "LANG", "LANGUAGE", "LC_*", "TZ", "PATH", "USER", "LOGNAME", "SSL_CERT_FILE", "SSL_CERT_DIR",
    /* GPUs. */
    "CUDA_*", "NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES", "GPU_*", "OCL_*", "OPENCL_*",
    "POCL_*", "ROC_*", "ROCM_*", "ROCR_*", "HIP_*", "HSA_*", "AMD_OCL_*", "RUSTICL_*", "MESA_*",
    "ZE_*", "ZES_*", "ONEAPI_*",
    /* The allotment. */
    "OMP_*", "GOMP_*", "KMP_*", "MKL_*", "OPENBLAS_*", "SLURM_CPUS_*", "SLURM_MEM_*", "SLURM_GPUS*",
    "SLURM_JOB_ID", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "NCPUS", "NSLOTS",
#ifdef _WIN32
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "OS", "TEMP", "TMP", "PROGRAM*",
    "COMMONPROGRAM*", "PROCESSOR_*", "NUMBER_OF_PROCESSORS", "ALLUSERSPROFILE", "USERPROFILE",
    "USERNAME", "COMPUTERNAME", "APPDATA", "LOCALAPPDATA", "WINE*",
#endif
    NULL
};
/* These point into the user's session and home, which a confined app cannot use. */
static const char *const for_unconfined[] = {
    "HOME", "TMPDIR", "XDG_*", "DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST",
    "CONTAINER_HOST", NULL
};
/* clang-format on */
static const char *const secret_words[] = { "key", "token", "secret", "passw", "credential", NULL };

static bool matches(const char *pattern, const char *name)
{
    for (; *name && text_lower(*pattern) == text_lower(*name); name++)
        pattern++;
    return *pattern == '*' || (!*pattern && !*name);
}

static bool is_listed(const char *const *patterns, const char *name)
{
    while (*patterns && !matches(*patterns, name))
        patterns++;
    return *patterns;
}

static bool sounds_secret(const char *name)
{
    const char *const *word = secret_words;
    while (*word && !strcasestr(name, *word))
        word++;
    return *word;
}

struct strings environment_for_app(const struct launch *launch)
{
    struct strings entries = { 0 };
    uv_env_item_t *items = NULL;
    int count = 0;
    uv_os_environ(&items, &count);
    for (int i = 0; i < count; i++) {
        const char *name = items[i].name;
        bool wanted =
            (is_listed(for_all, name) || (!launch->sandbox && is_listed(for_unconfined, name))) &&
            !sounds_secret(name);
        for (size_t p = 0; p < launch->passed.count; p++)
            wanted |= matches(launch->passed.items[p], name);
        const char *value = text_equal(name, "LANGUAGE") ? language_variable() : items[i].value;
        if (wanted && value)
            *ARRAY_ADD(entries.items, entries.count) = text_format("%s=%s", name, value);
    }
    uv_os_free_environ(items, count);
    return entries;
}
