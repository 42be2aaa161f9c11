#include <limits.h>
#include <unistd.h>

#include "lib/language.h"

char *language_wishes_of_system(void)
{
    return NULL; /* the environment says all */
}

char *language_program_path(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return length > 0 ? xstrndup(path, (size_t)length) : NULL;
}
