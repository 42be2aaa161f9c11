/* gettext and the user's display language, on Windows. */
#include <libintl.h>

#include "config.h"
#include "lib/os/language.h"
#include "lib/os/windows.h"

char *language_of_system(void)
{
    wchar_t name[LOCALE_NAME_MAX_LENGTH];
    LCID display = MAKELCID(GetUserDefaultUILanguage(), SORT_DEFAULT);
    return LCIDToLocaleName(display, name, COUNT(name), 0) ? text_from_wide(name) : NULL;
}

const char *language_gettext(const char *directory, const char *one, const char *many,
                             unsigned long count)
{
    wchar_t *wide = wide_from(directory);
    wbindtextdomain(PACKAGE_TARNAME, wide);
    free(wide);
    return many ? dngettext(PACKAGE_TARNAME, one, many, count) : dgettext(PACKAGE_TARNAME, one);
}

/* The console and libcurl take UTF-8 as it is. */
void language_fit_terminal(void)
{
}

void language_thread_uses_utf8(void)
{
}
