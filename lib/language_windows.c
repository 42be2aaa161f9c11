#include <windows.h>

#include "lib/language.h"

enum { PATH_LONGEST = 4096 };

static char *narrow(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *result = xcalloc((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, NULL, NULL);
    return result;
}

char *language_wishes_of_system(void)
{
    wchar_t name[LOCALE_NAME_MAX_LENGTH];
    LCID display = MAKELCID(GetUserDefaultUILanguage(), SORT_DEFAULT);
    return LCIDToLocaleName(display, name, COUNT(name), 0) ? narrow(name) : NULL;
}

char *language_program_path(void)
{
    wchar_t wide[PATH_LONGEST];
    if (!GetModuleFileNameW(NULL, wide, COUNT(wide)))
        return NULL;
    char *path = narrow(wide);
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}
