/* The demo project's keys. They are made at each start, and the secret ones stay in memory. */
#pragma once

#include <openssl/types.h>

#include "lib/util/util.h"

struct keys {
    char *certificate, *tls_key; /* PEM; self-signed, for 127.0.0.1 */
    EVP_PKEY *signer;
    char *signer_public; /* in BOINC's text form */
};

bool keys_make(struct keys *, struct error *);
/* A file's signature in BOINC's text form. The caller frees it. */
char *keys_sign(const struct keys *, const struct buf *file);
void keys_free(struct keys *);
