/* Turns BOINC's XML dialect into well-formed XML, as a stream. docs/protocol.md lists the repairs.
 * Each input byte above 127 comes out as the character of that number, whatever the encoding. */
#pragma once

#include "lib/util/util.h"

struct xml_dialect {
    const char *root; /* everything outside this element is cut; NULL is the first, of any name */
    /* NULL-terminated lists, or NULL. Markup inside these elements is content. */
    const char *const *text_elements; /* references and CDATA are still decoded */
    const char *const *raw_elements;  /* every byte is kept, white space too */
    unsigned options;
};

enum xml_option {
    XML_FOLD_CASE = 1,  /* for files that people type: tags become lower case */
    XML_CLOSE_OPEN = 2, /* for GUI RPC: an element that is left open ends with its parent */
    XML_LARGE = 4,      /* its tree may take 16 times XML_MEMORY_LIMIT */
};

/* The shape of a document whose tags may be unbalanced, as they are in text that a server has
 * pasted together. An end tag that closes nothing is dropped, and an element that is left open ends
 * with its parent at the latest. The root must still be closed, or the document is cut short. The
 * lists end with NULL, or are NULL. */
struct xml_outline {
    /* Down to this depth (1 is a child of the root), an element ends at the next start tag unless
     * it is one of the `parents`. So what an unknown element holds counts as standing beside it. */
    int flat_depth;
    const char *const *parents;
    /* These are only ever children of the root, so each ends whatever is open. */
    const char *const *outermost;
};

/* The repair puts this processing instruction at the end of an element that it had to close. */
#define XML_UNCLOSED "<?unclosed?>"

enum { XML_NAME_LONGEST = 100, XML_DEPTH_LIMIT = 64 };

enum xml_repair_mode {
    REPAIR_BEFORE_ROOT,
    REPAIR_MARKUP,
    REPAIR_TEXT,
    REPAIR_RAW,
    REPAIR_CDATA,
    REPAIR_COMMENT,
    REPAIR_AFTER_ROOT,
    REPAIR_TOO_DEEP, /* it has given up */
};

/* Starts zeroed, but for the dialect and the outline. */
struct xml_repair {
    const struct xml_dialect *dialect;
    const struct xml_outline *outline; /* or NULL */
    enum xml_repair_mode mode, outer_mode;
    int depth;
    int given_depth; /* with what the outline has closed since the last end tag still counted */
    char open[XML_DEPTH_LIMIT + 1][XML_NAME_LONGEST + 1]; /* the names, from the root */
    bool has_closed;                                      /* an element that was left open */
    bool starts_line;                                     /* what comes next does */
};

/* Appends the repair of a prefix of the input and returns its length. The caller offers the rest
 * again with what follows it; with `last`, all is taken. Line numbers are preserved. */
size_t xml_repair(struct xml_repair *, const char *input, size_t size, bool last, struct buf *out);

struct xml_tag {
    char name[XML_NAME_LONGEST + 1];
    const char *start, *attributes, *attributes_end, *end;
    bool closes, empty;
};

/* Whether a tag begins at `at`, which is a '<'. */
bool xml_tag_read(const char *at, const char *end, bool fold_case, struct xml_tag *);
/* The length of the reference, such as "&amp;", that begins at `at`; 0 for a bare '&'. */
size_t xml_reference_read(const char *at, const char *end, unsigned *code);

bool xml_name_is_listed(const char *const *names, const char *name);
