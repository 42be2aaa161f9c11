/* Opens the web page in the user's default browser. */
#include "client/boinccmd/command.h"

#include <shellapi.h> /* after windows.h */

/* The URL can be passed as it is, since only this user and administrators can read a command line.
 */
void browser_open(const char *url)
{
    wchar_t *wide = wide_from(url);
    ShellExecuteW(NULL, L"open", wide, NULL, NULL, SW_SHOWNORMAL); /* the link is printed anyway */
    free(wide);
}
