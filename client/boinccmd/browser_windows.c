#include "client/boinccmd/browser.h"

#include "lib/os/os.h"

#include <shellapi.h> /* after windows.h */

/* Only this user and administrators can read the browser's command line. */
void browser_open(const char *url)
{
    wchar_t *wide = wide_from(url);
    ShellExecuteW(NULL, L"open", wide, NULL, NULL, SW_SHOWNORMAL); /* the link is printed anyway */
    free(wide);
}
