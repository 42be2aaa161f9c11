/* Finds the system's certificates on Unix. libcurl knows where they were on the system that it was
 * built for: in a directory, which is read on demand, or in a bundle, which is parsed whole at each
 * connect. */
#include "client/net/route.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/os/os.h"

enum { BUNDLE_MOST = 16 << 20 };

static const char *const usual_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Arch, Alpine, NixOS */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora, RHEL */
    "/etc/ssl/ca-bundle.pem",                            /* openSUSE */
    "/etc/ssl/cert.pem",
};

/* Either may be NULL. */
static struct {
    const char *directory, *bundle;
    char joined[32]; /* the path of a bundle that is kept in memory */
} store;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return text_is_empty(value) ? NULL : value;
}

/* OpenSSL finds a certificate by a name such as 3513523f.0. A small image of Alpine has the
 * directory with only a bundle in it. */
static bool has_hashed_names(const char *directory)
{
    struct error ignored;
    struct strings names = { 0 };
    bool found = false;
    fs_list(directory, &names, &ignored);
    for (size_t i = 0; i < names.count; i++)
        found |= text_equal(strrchr(names.items[i], '.'), ".0");
    strings_free(&names);
    return found;
}

static const char *find_bundle(const char *known)
{
    if (known && fs_exists(known))
        return known;
    for (size_t i = 0; i < COUNT(usual_bundles); i++)
        if (fs_exists(usual_bundles[i]))
            return usual_bundles[i];
    return NULL;
}

/* The variables are OpenSSL's, and each replaces only its own kind of store. libcurl's paths are
 * constants. */
static void find_store(void)
{
    char *directory = NULL, *bundle = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    CURL *easy = curl_easy_init();
    curl_easy_getinfo(easy, CURLINFO_CAPATH, &directory);
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
    curl_easy_cleanup(easy);
#endif
    store.directory = variable("SSL_CERT_DIR");
    store.bundle = variable("SSL_CERT_FILE");
    if (!store.directory && directory && has_hashed_names(directory))
        store.directory = directory;
    else if (!store.bundle)
        store.bundle = find_bundle(bundle);
}

/* libcurl takes one bundle, so the two are joined. If that fails, it is tried at the next call. */
static void join_bundles(const char *extra_file)
{
    struct error ignored;
    struct buf system = { 0 }, extra = { 0 };
    int fd = memfd_create("certificates", MFD_CLOEXEC);
    if (fd >= 0 && fs_read(store.bundle, BUNDLE_MOST, &system, &ignored) &&
        fs_read(extra_file, BUNDLE_MOST, &extra, &ignored) &&
        dprintf(fd, "%s\n%s", buf_text(&system), buf_text(&extra)) > 0)
        snprintf(store.joined, sizeof store.joined, "/proc/self/fd/%d", fd);
    else if (fd >= 0)
        close(fd);
    buf_free(&extra);
    buf_free(&system);
}

/* It is called only on the thread of HTTP. */
void trust_apply(CURL *easy, const char *extra_file)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, find_store);
    if (store.bundle && extra_file && !*store.joined)
        join_bundles(extra_file);
    const char *file = store.bundle ? store.bundle : extra_file;
    curl_easy_setopt(easy, CURLOPT_CAPATH, store.directory);
    curl_easy_setopt(easy, CURLOPT_CAINFO, *store.joined ? store.joined : file);
}
