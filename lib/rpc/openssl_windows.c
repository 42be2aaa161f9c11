/* On Windows OpenSSL is a part of each program, and costs nothing until it is used. */
#include "lib/rpc/openssl.h"

#define ADDRESS(name) name,

struct openssl openssl = { OPENSSL_FUNCTIONS(ADDRESS) };

bool openssl_load(struct error *error)
{
    (void)error;
    return true;
}
