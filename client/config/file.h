/* Reads a file that people edit. A mistake in one gives one notice, with the file and the line, and
 * the last good value of the setting or the file that has it stays in force. */
#pragma once

#include "client/core/settings.h"
#include "lib/crypto.h"
#include "lib/index.h"
#include "lib/xml_read.h"

struct scribe;

/* What is remembered from one reading of the files to the next. Starts zeroed, but for the log. */
struct config {
    struct log *log;
    const char *prefix;    /* if set, goes before the name of each file */
    struct scribe *scribe; /* if set, the last good texts are also kept on disk */
    struct error refusal;  /* the first value or whole file that could not be used */
    struct index files;    /* of struct config_memory: each that has been looked for */
};

struct config_memory {
    struct entry entry;
    char *path;
    struct hex128 seen; /* the digest of what was last read */
    uint64_t stamp;
    char *good;
};

void config_free(struct config *);
/* Whether the file has been touched since it was last read or asked about. */
bool config_restamp(struct config_memory *);

/* Whether a file that a setting names is there. Its coming or going counts as a change. */
bool config_needs(struct config *, const char *path);

struct config_file {
    const char *path;
    struct config *config;
    const struct xml_node *root; /* NULL if the file is absent or empty, or was never sound */
    bool foreign;                /* set it for a file from a server, whose tags may be new */
    const char *(*home_of)(const char *name); /* may be set: where a misplaced tag belongs */

    struct config_memory *memory;
    struct buf text;
    struct xml_reader *reader, *good_reader;
    const struct xml_node *good_root;
    bool quiet, leans; /* it has not changed; something was taken from its last good text */
    int notices, borrowed;
};

/* One kind of element. A child with a guide but no field is left to the caller. */
struct section {
    const struct field *fields;
    const struct guide *guide;      /* or NULL */
    const char *const *other_names; /* NULL, or a NULL-terminated list, also left to the caller */
};

struct config_file config_file_open(struct config *, const char *path, const struct xml_dialect *);
/* For a file with a key or a password, of which no last good text is kept. */
struct config_file config_file_open_secret(struct config *, const char *path,
                                           const struct xml_dialect *);
/* Reads the children of `parent`, which may be NULL. It complains of bad values, and of unknown
 * names with the nearest known one. */
void config_file_read(struct config_file *, const struct xml_node *parent, const struct section *,
                      void *record);
void config_file_complain(struct config_file *, const struct error *);
void config_file_fault(struct config_file *, const struct xml_node *, const char *format, ...)
    PRINTF(3, 4);
void config_file_close(struct config_file *);

bool section_knows(const struct section *, const char *name);
/* Sets a field from an element, if the value suits its type and its range. */
bool section_read_value(const struct section *, const struct field *, void *record,
                        const struct xml_node *, struct error *);
