/* The functions that posix_windows.h declares. */
#include "lib/util/util.h"

#undef strftime

/* The C library knows only the conversions of C89. */
size_t posix_strftime(char *out, size_t room, const char *format, const struct tm *time)
{
    static const char newer[] = "FTR", *const meanings[] = { "%Y-%m-%d", "%H:%M:%S", "%H:%M" };
    struct buf old = { 0 };
    for (const char *at = format; *at; at++) {
        bool converts = *at == '%' && at[1];
        const char *found = converts ? strchr(newer, at[1]) : NULL;
        if (found)
            buf_puts(&old, meanings[found - newer]);
        else if (converts && at[1] == 'e')
            buf_printf(&old, "%2d", time->tm_mday);
        else
            buf_add(&old, at, converts ? 2 : 1);
        at += converts;
    }
    size_t length = strftime(out, room, buf_text(&old), time);
    buf_free(&old);
    return length;
}

char *strcasestr(const char *text, const char *part)
{
    for (size_t length = strlen(part); _strnicmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}
