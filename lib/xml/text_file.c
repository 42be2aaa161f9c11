/* Files that people save, in whichever of Unicode's encodings their editor chose. */
#include <libxml/encoding.h>

#include "lib/os/os.h"
#include "lib/xml/xml.h"

enum { LINES_LIMIT = 512 << 10 };

bool text_decode(struct buf *text)
{
    const xmlChar *bytes = (const xmlChar *)buf_text(text);
    xmlCharEncodingHandler *encoding =
        xmlGetCharEncodingHandler(xmlDetectCharEncoding(bytes, (int)text->size));
    bool is_whole = true;
    if (encoding) {
        xmlBuffer *in = xmlBufferCreate(), *out = xmlBufferCreateSize(2 * text->size + 1);
        xmlBufferAdd(in, bytes, (int)text->size);
        xmlCharEncInFunc(encoding, out, in);
        /* A shell may have added one byte, a line's end, to a file of two-byte characters. */
        is_whole =
            !xmlBufferLength(in) || (xmlBufferLength(in) == 1 && *xmlBufferContent(in) <= ' ');
        buf_truncate(text, 0);
        buf_add(text, xmlBufferContent(out), (size_t)xmlBufferLength(out));
        xmlBufferFree(in);
        xmlBufferFree(out);
        xmlCharEncCloseFunc(encoding);
    }
    buf_consume(text, text_starts(buf_text(text), "\ufeff") ? strlen("\ufeff") : 0);
    while (text->size && !text->data[text->size - 1]) /* as a C program may write */
        text->size--;
    return is_whole && strlen(buf_text(text)) == text->size;
}

bool text_file_read(const char *path, size_t limit, struct buf *text, struct error *error)
{
    return fs_read(path, limit, text, error) &&
           (text_decode(text) ||
            error_set(error, ERR_INVALID, _("it is not text; save it as UTF-8")) ||
            error_wrap(error, "%s", path));
}

bool text_file_read_lines(const char *path, struct strings *lines, struct error *error)
{
    struct buf text = { 0 };
    bool ok = text_file_read(path, LINES_LIMIT, &text, error);
    if (ok)
        *lines = text_lines(buf_text(&text));
    buf_free(&text);
    return ok;
}

char *text_file_first_line(const char *path, struct error *error)
{
    struct strings lines = { 0 };
    if (!text_file_read_lines(path, &lines, error))
        return NULL;
    char *line = xstrdup(lines.count ? lines.items[0] : "");
    strings_free(&lines);
    return line;
}
