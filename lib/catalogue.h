/* One language's translations, from a gettext .mo file. The C library's reader is not used, since
 * it serves one language a process, and only if that locale has been generated. */
#pragma once

#include "lib/buf.h"

struct catalogue {
    char name[8]; /* such as "de" or "pt_BR" */
    struct buf file;
    size_t count;
    const char *plural_rule;
};

/* A message with a plural has its forms one after another, each ending in NUL. */
struct catalogue_entry {
    const char *english, *english_end, *translation, *translation_end;
};

/* NULL unless the file is there and sound. */
struct catalogue *catalogue_read(const char *path, const char *name);
void catalogue_free(struct catalogue *);

/* The entries are sorted by their English. The first is the file's header. */
struct catalogue_entry catalogue_at(const struct catalogue *, size_t index);
/* The index of the first entry that does not sort before the text. */
size_t catalogue_seek(const struct catalogue *, const char *english);

/* The number of the plural form that goes with a count. */
size_t catalogue_form(const struct catalogue *, uint64_t count);
/* That form of an entry's translation, or its last if it has fewer. */
const char *catalogue_text(const struct catalogue_entry *, size_t form);
