/* MD5 and secrets, on OpenSSL. */
#pragma once

#include "lib/util/error.h"

/* 128 bits as lower-case hex: a digest or a secret. */
struct hex128 {
    char text[33];
};

enum { HEX128_BYTES = 16 };

struct hex128 hex128_of(const unsigned char bytes[HEX128_BYTES]);

struct md5;
struct md5 *md5_new(void);
void md5_add(struct md5 *, const void *data, size_t size);
struct hex128 md5_finish(struct md5 *); /* also frees it */
struct hex128 md5_of(const void *data, size_t size);

/* The MD5 of two texts, one after the other, such as a nonce and a password. */
struct hex128 md5_of_pair(const char *first, const char *second);
/* What a project's web site or an account manager takes in place of a password. */
struct hex128 md5_of_account(const char *password, const char *login);

void random_bytes(void *out, size_t size);
struct hex128 random_secret(void);
/* Takes as long wherever the first difference is. */
bool secret_matches(const struct hex128 *secret, const char *guess);
