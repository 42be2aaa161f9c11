/* Where a client's data directory may be on Windows: where the registry says, or in
 * ProgramData. */
#include "lib/boinc/boinc.h"

#include "lib/os/os.h"

void data_directories(struct strings *places)
{
    const wchar_t *shared = _wgetenv(L"ProgramData");
    char *root = text_from_wide(shared ? shared : L"C:\\ProgramData");
    char *found[] = { registry_text(GLEANER_KEY, L"DATADIR"), registry_text(BOINC_KEY, L"DATADIR"),
                      text_format("%s\\BOINC", root) };
    for (size_t i = 0; i < COUNT(found); i++) {
        if (!text_is_empty(found[i]))
            strings_add(places, found[i]);
        free(found[i]);
    }
    free(root);
}
