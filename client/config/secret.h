/* The file of --attach_file, which names accounts and is only ever read. No error quotes it. */
#pragma once

#include "lib/error.h"
#include "lib/text.h"

enum secret_kind { SECRET_PROJECT, SECRET_DETACH, SECRET_MANAGER };

struct secret_entry {
    enum secret_kind kind;
    char *url;        /* canonical */
    char *name, *key; /* a manager's key is its password */
};

struct secret {
    struct secret_entry *entries;
    size_t count;
};

/* Errors name the file and the line. Free the secret either way. */
bool secret_read(const char *path, struct secret *, struct error *);
/* `text` is as it was saved, and is used up. */
bool secret_parse(struct buf *text, struct secret *, struct error *);
bool secret_equal(const struct secret *, const struct secret *);
void secret_free(struct secret *);
