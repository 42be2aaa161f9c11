/* Changes a file that people edit, and keeps its comments and layout. These can block. */
#pragma once

#include "lib/error.h"
#include "lib/text.h"

/* The file as UTF-8. A missing or blank one is empty. */
bool config_load(const char *path, struct buf *text, struct error *);
bool config_store(const char *path, const struct buf *text, struct error *);
bool config_is_sound(const struct buf *text, const char *root, struct error *);
/* Where the root element begins, if it is spelt in lower case; else NULL. */
const char *config_root_in(const char *text, const char *root);
/* Appends the text as valid UTF-8 with each bare '&' escaped, and with a final line break. */
void config_mend(const char *text, struct buf *out);

/* In a sound or empty text, puts one <name> for each value in the place of those that the section
 * has. The section is a child of the root, or NULL for the root itself. */
void config_edit(struct buf *text, const char *root, const char *section, const char *name,
                 const struct strings *values);
