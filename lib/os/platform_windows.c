#include "lib/os/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>

#include "lib/os/windows.h"

static UINT former_code_page;

static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(former_code_page);
}

/* In text mode the C library may recode what goes to a console, which ends lines by itself.
 * With no buffer it would send parts of characters. */
static void prepare_if_console(FILE *stream)
{
    DWORD mode = 0;
    if (_fileno(stream) < 0 || !GetConsoleMode(handle_of(stream), &mode))
        return;
    SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    _setmode(_fileno(stream), _O_BINARY);
    setvbuf(stream, NULL, _IOFBF, 16 << 10);
}

/* The manifest makes UTF-8 the code page of arguments and paths, but a console has its own. */
void platform_init(void)
{
    former_code_page = GetConsoleOutputCP();
    if (former_code_page && former_code_page != CP_UTF8 && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    prepare_if_console(stdout);
    prepare_if_console(stderr);
}

bool platform_output_has_room(void)
{
    return true;
}

/* Names such as "nul" and "com1.txt" are devices, in every directory and with any extension. */
static bool is_device(const char *name)
{
    static const char *const plain[] = { "con", "prn", "aux", "nul", "conin$", "conout$" };
    static const char *const superscripts[] = { "\xc2\xb9", "\xc2\xb2", "\xc2\xb3" };
    size_t length = strcspn(name, "./");
    while (length && name[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < COUNT(plain); i++)
        if (length == strlen(plain[i]) && _strnicmp(name, plain[i], length) == 0)
            return true;
    if (_strnicmp(name, "com", 3) != 0 && _strnicmp(name, "lpt", 3) != 0)
        return false;
    for (size_t i = 0; length == 5 && i < COUNT(superscripts); i++)
        if (text_starts(name + 3, superscripts[i]))
            return true;
    return length == 4 && name[3] >= '0' && name[3] <= '9';
}

/* A colon leads to a drive or a file's hidden stream, and dots and spaces at the end are dropped.
 */
bool platform_takes_name(const char *name)
{
    for (const char *part = name; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (is_device(part) ||
            (length && !text_starts(part, "./") && strchr(". ", part[length - 1])))
            return false;
        part += length;
    }
    return !strpbrk(name, "\\:*?\"<>|");
}
