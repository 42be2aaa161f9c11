/* What the mock drivers share. The environment describes their devices, and can give a call a
 * fault: GPU_MOCK_FAULTS="cuInit:crash clGetDeviceIDs:hang nvmlInit_v2:fail cuLaunchKernel:wrong".
 * The fault "busy" is that of a full card. With "shy", a call fails unless it can read the file
 * that GPU_MOCK_NEEDS names.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
static inline void crash(void)
{
    __builtin_trap();
}
#else
#include <sys/resource.h>

static inline void crash(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    abort();
}
#endif

static inline bool has_fault(const char *call, const char *fault)
{
    char word[100];
    const char *faults = getenv("GPU_MOCK_FAULTS");
    snprintf(word, sizeof word, "%s:%s", call, fault);
    return faults && strstr(faults, word);
}

static inline bool fails(const char *call)
{
    if (has_fault(call, "crash"))
        crash();
    while (has_fault(call, "hang"))
        sleep(1);
    if (has_fault(call, "chatter"))
        fwrite("<oops> & \0\xff\n", 1, 12, stdout);
    if (has_fault(call, "shy")) {
        const char *path = getenv("GPU_MOCK_NEEDS");
        FILE *file = path ? fopen(path, "r") : NULL;
        return !file || fclose(file) != 0;
    }
    return has_fault(call, "fail");
}

/* The text from the start of a variable's line `place`, or NULL. */
static inline const char *line_of(const char *variable, int place)
{
    const char *line = getenv(variable);
    for (; line && *line && place > 0; place--)
        line = strchr(line, '\n') + 1;
    return line && *line && place == 0 ? line : NULL;
}
