/* stage_input now|never: notes the last input as Windows' kernel does. Wine leaves that field of
 * the page that all its processes share at 0, and lets them write to it. */
#include <string.h>
#include <windows.h>
#include <winternl.h>

enum { LAST_INPUT_AT = 0x2e4 };

NTSTATUS NTAPI NtOpenSection(HANDLE *, ACCESS_MASK, OBJECT_ATTRIBUTES *);

int main(int argc, char **argv)
{
    UNICODE_STRING name;
    RtlInitUnicodeString(&name, L"\\KernelObjects\\__wine_user_shared_data");
    OBJECT_ATTRIBUTES object = { .Length = sizeof object, .ObjectName = &name };
    HANDLE section = NULL;
    NtOpenSection(&section, SECTION_MAP_WRITE | SECTION_MAP_READ, &object);
    DWORD *page = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
    if (argc != 2 || !page)
        return 1;
    page[LAST_INPUT_AT / sizeof *page] = strcmp(argv[1], "now") == 0 ? GetTickCount() : 0;
    return 0;
}
