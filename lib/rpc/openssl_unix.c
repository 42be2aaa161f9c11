#include <uv.h>

#include "lib/rpc/openssl.h"

#define LIBRARY "libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)

struct openssl openssl;

static uv_lib_t library;
static bool is_loaded;

static void load(void)
{
    static const struct {
        const char *name;
        void *place;
    } functions[] = {
#define ROW(name) { #name, (void *)&openssl.name },
        OPENSSL_FUNCTIONS(ROW)
#undef ROW
    };
    is_loaded = uv_dlopen(LIBRARY, &library) == 0;
    for (size_t i = 0; is_loaded && i < COUNT(functions); i++)
        is_loaded = uv_dlsym(&library, functions[i].name, (void **)functions[i].place) == 0;
}

bool openssl_load(struct error *error)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, load);
    return is_loaded ||
           error_set(error, ERR_OPEN, _("encryption needs OpenSSL: %s"), uv_dlerror(&library));
}
