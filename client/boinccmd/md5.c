/* The MD5 of lib/crypto.h on libmd. Loading OpenSSL would take longer than a whole query. */
#include <md5.h>

#include "lib/crypto.h"

struct md5 {
    MD5_CTX context;
};

struct md5 *md5_new(void)
{
    struct md5 *md5 = NEW(struct md5);
    MD5Init(&md5->context);
    return md5;
}

void md5_add(struct md5 *md5, const void *data, size_t size)
{
    MD5Update(&md5->context, data, size);
}

struct hex128 md5_finish(struct md5 *md5)
{
    struct hex128 digest;
    MD5End(&md5->context, digest.text);
    free(md5);
    return digest;
}
