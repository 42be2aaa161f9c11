/* Reads BOINC's XML: repairs it, then has libxml2 parse it strictly. Text comes out as the bytes
 * that the writer meant. No DTD, entity or network resource is ever loaded. */
#pragma once

#include "lib/xml/repair.h"

enum {
    XML_NAMES_LIMIT = 10000,     /* libxml2's table of them stops growing, and then gets slow */
    XML_MEMORY_LIMIT = 64 << 20, /* for the elements held at one time */
};

struct xml_node {
    const char *name;
    const char *text;      /* trimmed unless the element is raw; "" if it has children */
    const char *attribute; /* the value of the first one, or "": BOINC never uses two */
    struct xml_node *child, *next;
    int line;
    bool unclosed; /* it lacked its end tag, or an element inside it did */
};

/* Over the children of `parent`, which may be NULL. */
#define XML_EACH(node, parent)                                                  \
    for (const struct xml_node *node = (parent) ? (parent)->child : NULL; node; \
         (node) = (node)->next)

bool xml_is(const struct xml_node *, const char *name);
/* The first child of that name, or NULL. `parent` may be NULL. */
const struct xml_node *xml_child(const struct xml_node *parent, const char *name);
const char *xml_child_text(const struct xml_node *parent, const char *name); /* "" if absent */
double xml_child_number(const struct xml_node *parent, const char *name); /* 0 unless it is one */
/* Whether the child is there and is empty or says yes. */
bool xml_child_flag(const struct xml_node *parent, const char *name);

void xml_init(void); /* before a program has a second thread */

/* Nodes belong to their reader. */
struct xml_reader;

struct xml_reader *xml_reader_new(const struct xml_dialect *);
void xml_reader_free(struct xml_reader *);

/* Makes the reader hand over each element at `depth` (1 is a child of the root) as it ends and
 * then drop it, so that memory does not grow with the document. False stops the reading. */
typedef bool xml_handler(void *context, const struct xml_node *, struct error *);
void xml_reader_stream(struct xml_reader *, int depth, xml_handler *, void *context);

/* Makes the reader take unbalanced tags. It borrows the outline. */
void xml_reader_forgive(struct xml_reader *, const struct xml_outline *);

bool xml_reader_feed(struct xml_reader *, const char *data, size_t size, struct error *);
/* Feeds the last bytes and returns the root, or NULL. Errors name the line. */
const struct xml_node *xml_reader_finish(struct xml_reader *, const char *data, size_t size,
                                         struct error *);

/* Whether XML_CLOSE_OPEN was needed. */
bool xml_reader_has_closed(const struct xml_reader *);

/* Makes a reader, which the caller frees, and reads a text that has no root as one element's
 * children. NULL if it cannot be read. */
const struct xml_node *xml_read_children(struct xml_reader **, const char *text);

/* Whether a text that begins with its root element needs no repair. */
bool xml_is_well_formed(const struct buf *);
