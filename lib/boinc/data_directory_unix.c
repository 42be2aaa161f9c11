/* Where a client's data directory may be on Unix: where Debian's settings say, or in
 * /var/lib. */
#include "lib/boinc/boinc.h"

#include "lib/xml/xml.h"

#define PROPERTIES_FILE "/etc/boinc-client/config.properties"

void data_directories(struct strings *places)
{
    static const char *const usual[] = { "/var/lib/gleaner", "/var/lib/boinc",
                                         "/var/lib/boinc-client" };
    struct strings lines = { 0 };
    struct error ignored;
    text_file_read_lines(PROPERTIES_FILE, &lines, &ignored);
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts(lines.items[i], "data_dir="))
            strings_add(places, strchr(lines.items[i], '=') + 1);
    for (size_t i = 0; i < COUNT(usual); i++)
        strings_add(places, usual[i]);
    strings_free(&lines);
}
