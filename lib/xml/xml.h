/* BOINC's XML: one reader, one writer, and records by their field tables. */
#pragma once

#include "lib/xml/read.h"
#include "lib/xml/write.h"

/* Like field_parse, from an element; the error names its line. */
bool field_read(const struct field *, void *record, const struct xml_node *, struct error *);

/* Reads the children of `parent` that the view knows. It goes on past a bad value, and reports
 * the first. */
bool fields_read(const struct field *, unsigned view, void *record, const struct xml_node *parent,
                 struct error *);
/* Writes the view's fields, with no element around them. */
void fields_write(const struct field *, unsigned view, const void *record, struct buf *);
/* The same for a view that has an IS_TIME field. */
void fields_write_timed(const struct field *, unsigned view, const void *record, double wall_offset,
                        struct buf *);
/* Writes them inside <element>. */
void fields_write_in(const char *element, const struct field *, unsigned view, const void *record,
                     struct buf *);

/* text_file.c */

/* Converts to UTF-8 with no byte order mark. False if the bytes are not text. */
bool text_decode(struct buf *);
/* These read and convert a file that a person saved. They can block. */
bool text_file_read(const char *path, size_t limit, struct buf *, struct error *);
bool text_file_read_lines(const char *path, struct strings *lines, struct error *);
char *text_file_first_line(const char *path, struct error *); /* or NULL; the caller frees it */
