/* Turns BOINC's XML dialect into well-formed XML, as a stream. docs/protocol.md lists the repairs.
 * Each input byte above 127 comes out as the character of that number, whatever the encoding. */
#pragma once

#include "lib/buf.h"

struct xml_dialect {
    const char *root; /* everything outside this element is cut */
    /* NULL-terminated lists, or NULL. Markup inside these elements is content. */
    const char *const *text_elements; /* references and CDATA are still decoded */
    const char *const *raw_elements;  /* every byte is kept, white space too */
    bool fold_case;                   /* for files that people type: tags become lower case */
};

enum { XML_NAME_LONGEST = 100 };

enum xml_repair_mode {
    REPAIR_BEFORE_ROOT,
    REPAIR_MARKUP,
    REPAIR_TEXT,
    REPAIR_RAW,
    REPAIR_CDATA,
    REPAIR_COMMENT,
    REPAIR_AFTER_ROOT,
};

/* Starts zeroed, but for the dialect. */
struct xml_repair {
    const struct xml_dialect *dialect;
    enum xml_repair_mode mode, outer_mode;
    int depth;
    char awaited[XML_NAME_LONGEST + 1]; /* the text or raw element that is open */
};

/* Appends the repair of a prefix of the input and returns its length. The caller offers the rest
 * again with what follows it; with `last`, all is taken. Line numbers are preserved. */
size_t xml_repair(struct xml_repair *, const char *input, size_t size, bool last, struct buf *out);

bool xml_name_is_listed(const char *const *names, const char *name);
