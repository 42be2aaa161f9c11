/* MD5, BOINC's RSA signatures and secrets, on OpenSSL. */
#pragma once

#include "lib/error.h"

/* 128 bits as lower-case hex: a digest or a secret. */
struct hex128 {
    char text[33];
};

struct md5;
struct md5 *md5_new(void);
void md5_add(struct md5 *, const void *data, size_t size);
struct hex128 md5_finish(struct md5 *); /* also frees it */
struct hex128 md5_of(const void *data, size_t size);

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

void random_bytes(void *out, size_t size);
struct hex128 random_secret(void);
/* Takes as long wherever the first difference is. */
bool secret_matches(const struct hex128 *secret, const char *guess);
