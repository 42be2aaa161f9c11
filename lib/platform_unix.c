#include "lib/platform.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include "lib/rpc.h"

#define PROPERTIES_FILE "/etc/boinc-client/config.properties"

/* A standard descriptor that was left closed would go to the next file or socket. Messages would
 * then be written there, and libuv aborts rather than close it. */
void platform_init(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

bool platform_output_has_room(void)
{
    return poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, 0) != 0;
}

void platform_data_directories(struct strings *places)
{
    static const char *const usual[] = { "/var/lib/gleaner", "/var/lib/boinc",
                                         "/var/lib/boinc-client" };
    struct strings lines = { 0 };
    struct error ignored;
    rpc_read_lines(PROPERTIES_FILE, &lines, &ignored);
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts(lines.items[i], "data_dir="))
            strings_add(places, strchr(lines.items[i], '=') + 1);
    for (size_t i = 0; i < COUNT(usual); i++)
        strings_add(places, usual[i]);
    strings_free(&lines);
}

bool platform_takes_name(const char *name)
{
    (void)name;
    return true;
}

bool platform_decode_utf16(const char *bytes, size_t size, struct buf *out)
{
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1)
        return false;
    size_t room = 2 * size;
    char *from = (char *)bytes, *to = buf_reserve(out, room);
    bool ok = iconv(decoder, &from, &size, &to, &room) == 0;
    out->size = (size_t)(to - out->data);
    *to = '\0';
    iconv_close(decoder);
    return ok;
}
