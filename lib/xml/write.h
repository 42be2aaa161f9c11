/* Writes the XML that every BOINC program reads: one element a line, no indentation, no
 * attributes, raw UTF-8. General libraries cannot; docs/protocol.md says why. */
#pragma once

#include "lib/util/util.h"

void xml_open(struct buf *, const char *name);
void xml_close(struct buf *, const char *name);

void xml_text(struct buf *, const char *name, const char *text);
void xml_int(struct buf *, const char *name, int64_t);
void xml_real(struct buf *, const char *name, double);
void xml_flag(struct buf *, const char *name, bool); /* <name/> if true, else nothing */

/* Text whose line breaks matter, such as a key: it starts on a line of its own. */
void xml_lines(struct buf *, const char *name, const char *text);
/* A block that was read as a raw element of the same name, byte for byte. */
void xml_raw(struct buf *, const char *name, const char *markup);

struct xml_node;
/* An element that has been read, with all inside it. An attribute is taken to be a `name`. */
void xml_tree(struct buf *, const struct xml_node *);

/* Appends text as valid UTF-8 that cannot be taken for markup. */
void xml_escape(struct buf *, const char *text);
