/* The web page's files, its TLS certificate, and the checks on who may fetch it. */
#include <microhttpd.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <zlib.h>

#include "client/control/server.h"
#include "client/web/web.h"

#define PAGE_CERTIFICATE_FILE "web_cert.pem"
#define PAGE_KEY_FILE "web_key.pem"

enum { PEM_LIMIT = 1 << 20, LOOPBACK_NET = 127, GZIP_WINDOW = 16 + MAX_WBITS };

static X509 *parse_certificate(const struct buf *text)
{
    BIO *bio = BIO_new_mem_buf(buf_text(text), (int)text->size);
    X509 *certificate = PEM_read_bio_X509(bio, NULL, NULL, NULL);
    BIO_free(bio);
    return certificate;
}

static bool check_pair(const struct page *page, struct error *error)
{
    X509 *certificate = parse_certificate(&page->certificate);
    BIO *bio = BIO_new_mem_buf(buf_text(&page->key), (int)page->key.size);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(bio, NULL, NULL, "");
    const char *problem = MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES
                              ? N_("this build of Gleaner has none")
                          : !certificate ? N_("web_cert.pem holds no PEM certificate")
                          : !key         ? N_("web_key.pem holds no PEM key without a passphrase")
                          : X509_check_private_key(certificate, key) != 1
                              ? N_("web_key.pem is not the key of web_cert.pem")
                              : NULL;
    EVP_PKEY_free(key);
    BIO_free(bio);
    X509_free(certificate);
    return !problem || error_set(error, ERR_INVALID, "%s", message_of(problem).text);
}

void page_open(struct page *page, struct log *log)
{
    struct error error;
    if ((!fs_exists(PAGE_CERTIFICATE_FILE) && !fs_exists(PAGE_KEY_FILE)) ||
        (fs_read(PAGE_CERTIFICATE_FILE, PEM_LIMIT, &page->certificate, &error) &&
         fs_read(PAGE_KEY_FILE, PEM_LIMIT, &page->key, &error) && check_pair(page, &error)))
        return;
    log_say(log, LOG_ALERT, NULL, _("The control port offers no TLS: %s"), error.message);
    buf_free(&page->certificate);
    buf_free(&page->key);
}

void page_close(struct control *control)
{
    for (size_t i = 0; i < PAGE_LOGINS_MOST; i++)
        session_end(control, &control->page.logins[i].session);
    buf_free(&control->page.certificate);
    buf_free(&control->page.key);
}

static bool is_loopback_name(const char *name)
{
    unsigned char bytes[4];
    return text_compare_folded(name, "localhost") == 0 || text_equal(name, "::1") ||
           (uv_inet_pton(AF_INET, name, bytes) == 0 && bytes[0] == LOOPBACK_NET);
}

static bool is_certified_name(const struct page *page, const char *name)
{
    X509 *certificate = parse_certificate(&page->certificate);
    bool covered = X509_check_ip_asc(certificate, name, 0) == 1 ||
                   (*name != '.' && X509_check_host(certificate, name, 0, 0, NULL) == 1);
    X509_free(certificate);
    return covered;
}

/* The Host header must name loopback or a name in the certificate, since any site can point a name
 * of its own at this host (DNS rebinding). The port is not checked, since a tunnel changes it. */
static bool is_own_host(const struct page *page, const struct http_request *request)
{
    const char *host = text_or_empty(request->host);
    bool bracketed = *host == '[';
    char *name = xstrndup(host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":"));
    bool own =
        *name && (is_loopback_name(name) || (request->is_tls && is_certified_name(page, name)));
    free(name);
    return own;
}

const char *page_refusal(const struct page *page, const struct http_request *request,
                         const struct address *peer)
{
    const char *scheme = request->is_tls ? "https://" : "http://";
    if (!request->is_tls && !address_is_local(peer))
        return N_("Other hosts get this page only over HTTPS, which needs web_cert.pem and "
                  "web_key.pem in the data directory");
    if (!is_own_host(page, request))
        return N_("The Host header names neither loopback nor a name in the page's certificate");
    if (request->origin && !(text_starts(request->origin, scheme) &&
                             text_equal(request->origin + strlen(scheme), request->host)))
        return N_("The request comes from another site");
    return NULL;
}

static bool unpack(const struct asset *asset, struct buf *out)
{
    size_t end = asset->start + asset->size;
    unsigned char *bytes = xcalloc(end, 1);
    z_stream stream = { .next_in = (Bytef *)assets_packed,
                        .avail_in = (uInt)assets_packed_size,
                        .next_out = bytes,
                        .avail_out = (uInt)end };
    bool ok = inflateInit2(&stream, GZIP_WINDOW) == Z_OK &&
              inflate(&stream, Z_SYNC_FLUSH) >= Z_OK && !stream.avail_out;
    inflateEnd(&stream);
    if (ok)
        buf_add(out, bytes + asset->start, asset->size);
    free(bytes);
    return ok;
}

const char *page_file(const char *name, struct buf *out)
{
    static const char *const types[][2] = { { ".html", "text/html; charset=utf-8" },
                                            { ".js", "text/javascript; charset=utf-8" },
                                            { ".css", "text/css; charset=utf-8" },
                                            { ".svg", "image/svg+xml" } };
    const struct asset *asset = assets;
    while (asset->name && !text_equal(asset->name, name))
        asset++;
    for (size_t i = 0; asset->name && i < COUNT(types); i++)
        if (text_equal(strrchr(name, '.'), types[i][0]))
            return unpack(asset, out) ? types[i][1] : NULL;
    return NULL;
}

void page_write_words(const char *language, struct buf *out)
{
    enum { COUNTS = 200 }; /* plural rules repeat with each hundred after the first */
    buf_truncate(out, 0);
    buf_puts(out, "export default {");
    json_text(out, "language", language_name(language));
    json_open(out, "texts", '[');
    for (const char *one = page_texts, *many; *one; one = many + strlen(many) + 1) {
        many = one + strlen(one) + 1;
        json_open(out, NULL, '[');
        json_text(out, NULL, one);
        for (uint64_t count = 0; count < (*many ? COUNTS : 1); count++)
            json_text(out, NULL, translator.look_up(language, one, *many ? many : NULL, count));
        json_close(out, ']');
    }
    buf_puts(out, "]};\n");
}
