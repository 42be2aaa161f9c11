/* BOINC's RSA signatures, by which a project vouches for its apps. */
#pragma once

#include "lib/util/util.h"

/* Checks a signature, in BOINC's text form, of the data whose MD5 is `digest`. */
bool signature_check(const char *key, const char *signature, const struct hex128 *digest,
                     struct error *);

/* What a file's content must agree with: a signature if there is one, else a checksum, else
 * nothing. */
struct proof {
    char *md5, *signature, *key;
};
bool proof_check(const struct proof *, const struct hex128 *digest, struct error *);
void proof_free(struct proof *);
