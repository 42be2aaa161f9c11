#include "lib/util/crypto.h"

/* OpenSSL's plain MD5 functions need no providers. Setting those up takes longer than a query of
 * boinccmd, and in FIPS mode they refuse MD5, which BOINC's protocols need. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/crypto.h>
#include <openssl/md5.h>
#include <uv.h>

#include "lib/util/text.h"

struct hex128 hex128_of(const unsigned char bytes[HEX128_BYTES])
{
    struct hex128 hex = { 0 };
    for (size_t i = 0; i < HEX128_BYTES; i++) {
        hex.text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        hex.text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    return hex;
}

struct md5 *md5_new(void)
{
    MD5_CTX *context = NEW(MD5_CTX);
    MD5_Init(context);
    return (struct md5 *)context;
}

void md5_add(struct md5 *md5, const void *data, size_t size)
{
    MD5_Update((MD5_CTX *)md5, data, size);
}

struct hex128 md5_finish(struct md5 *md5)
{
    unsigned char digest[HEX128_BYTES];
    MD5_Final(digest, (MD5_CTX *)md5);
    free(md5);
    return hex128_of(digest);
}

struct hex128 md5_of(const void *data, size_t size)
{
    struct md5 *md5 = md5_new();
    md5_add(md5, data, size);
    return md5_finish(md5);
}

void random_bytes(void *out, size_t size)
{
    if (uv_random(NULL, NULL, out, size, 0, NULL) != 0)
        abort();
}

struct hex128 random_secret(void)
{
    unsigned char bytes[HEX128_BYTES];
    random_bytes(bytes, sizeof bytes);
    return hex128_of(bytes);
}

bool secret_matches(const struct hex128 *secret, const char *guess)
{
    return strlen(guess) == sizeof secret->text - 1 &&
           CRYPTO_memcmp(secret->text, guess, sizeof secret->text) == 0;
}

struct hex128 md5_of_pair(const char *first, const char *second)
{
    struct md5 *md5 = md5_new();
    md5_add(md5, first, strlen(first));
    md5_add(md5, second, strlen(second));
    return md5_finish(md5);
}

struct hex128 md5_of_account(const char *password, const char *login)
{
    char *lower = xstrdup(login);
    for (char *at = lower; *at; at++)
        *at = text_lower(*at);
    struct hex128 hash = md5_of_pair(password, lower);
    free(lower);
    return hash;
}
