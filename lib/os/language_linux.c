/* gettext and the terminal's character set, with the GNU C library. */
#include "lib/os/language.h"

#include "config.h"

#include <errno.h>
#include <iconv.h>
#include <langinfo.h>
#include <libintl.h>
#include <locale.h>
#include <unistd.h>

char *language_of_system(void)
{
    return NULL; /* the environment says all */
}

#ifdef __GLIBC__
struct terminal {
    FILE *stream;
    iconv_t converter;
    struct buf waiting; /* the first bytes of a character */
};

/* The daemon may since have sent its output to a file, which stays UTF-8. */
static ssize_t write_converted(void *context, const char *text, size_t size)
{
    struct terminal *terminal = context;
    buf_add(&terminal->waiting, text, size);
    char *from = terminal->waiting.data;
    size_t left = terminal->waiting.size;
    for (bool more = isatty(fileno(terminal->stream)); more && left;) {
        char block[BUFSIZ], *to = block;
        size_t room = sizeof block;
        int fault = iconv(terminal->converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
        fwrite(block, 1, (size_t)(to - block), terminal->stream);
        from += fault == EILSEQ;
        left -= fault == EILSEQ;
        more = fault != EINVAL;
    }
    if (!isatty(fileno(terminal->stream)))
        left -= fwrite(from, 1, left, terminal->stream);
    buf_consume(&terminal->waiting, terminal->waiting.size - left);
    return fflush(terminal->stream) == 0 ? (ssize_t)size : 0;
}

static void fit(FILE **stream, int buffering, const char *character_set)
{
    iconv_t converter = iconv_open(character_set, "UTF-8");
    if ((intptr_t)converter == -1)
        return;
    struct terminal *terminal = NEW(struct terminal);
    *terminal = (struct terminal){ .stream = *stream, .converter = converter };
    *stream = fopencookie(terminal, "w", (cookie_io_functions_t){ .write = write_converted });
    setvbuf(*stream, NULL, buffering, 0);
}
#endif

/* A locale that has not been generated names no character set, and the terminal gets UTF-8. */
void language_fit_terminal(void)
{
#ifdef __GLIBC__
    bool out = isatty(STDOUT_FILENO), error = isatty(STDERR_FILENO);
    locale_t locale = out || error ? newlocale(LC_CTYPE_MASK, "", NULL) : NULL;
    if (!locale)
        return;
    char *character_set = text_format("%s//TRANSLIT", nl_langinfo_l(CODESET, locale));
    if (out)
        fit(&stdout, _IOLBF, character_set);
    if (error)
        fit(&stderr, _IONBF, character_set);
    free(character_set);
    freelocale(locale);
#endif
}

/* gettext translates nothing in a locale named C or C.UTF-8, and the host may have no other. The
 * C library loads C.UTF-8 for the name "C_ZZ.UTF-8" too, and gettext does translate in that. */
const char *language_gettext(const char *directory, const char *one, const char *many,
                             unsigned long count)
{
    static locale_t messages;
    messages =
        messages ? messages : newlocale(LC_MESSAGES_MASK | LC_CTYPE_MASK, "C_ZZ.UTF-8", NULL);
    locale_t before = uselocale(messages);
    bindtextdomain(PACKAGE_TARNAME, directory);
    const char *text =
        many ? dngettext(PACKAGE_TARNAME, one, many, count) : dgettext(PACKAGE_TARNAME, one);
    uselocale(before);
    return text;
}

void language_thread_uses_utf8(void)
{
    static locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (utf8)
        uselocale(utf8);
}
