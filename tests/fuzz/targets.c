#include "tests/fuzz/targets.h"

#include <libxml/parser.h>

#include "lib/os/os.h"

void require_well_formed(const struct buf *text)
{
    xmlDoc *document = xmlReadMemory(buf_text(text), (int)text->size, NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    ck_assert_msg(document, "line %d: %s%s\n", xmlGetLastError()->line, xmlGetLastError()->message,
                  buf_text(text));
    xmlFreeDoc(document);
}

void put_file(const char *path, const struct buf *content)
{
    struct error error;
    ck_assert_msg(fs_write(path, buf_text(content), content->size, &error), "%s", error.text);
}
