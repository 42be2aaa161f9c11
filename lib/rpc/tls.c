#include "lib/rpc/tls.h"

#include <uv.h>

#include "lib/rpc/openssl.h"

enum { RECORD_SIZE = 16 << 10 };

struct tls {
    SSL *ssl;
    BIO *input, *output; /* they belong to `ssl` */
};

bool tls_fail(struct error *error)
{
    const char *reason = openssl.ERR_reason_error_string(openssl.ERR_get_error());
    openssl.ERR_clear_error(); /* libcurl may use this thread's errors next */
    return error_set(error, ERR_READ, _("the encrypted link failed: %s"),
                     reason ? reason : M_("the connection was closed"));
}

SSL_CTX *tls_context_new(struct error *error)
{
    if (!openssl_load(error))
        return NULL;
    SSL_CTX *context = openssl.SSL_CTX_new(openssl.TLS_method());
    if (!context) {
        tls_fail(error);
        return NULL;
    }
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, NULL);
    openssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, NULL);
    openssl.SSL_CTX_set_num_tickets(context, 0); /* no session is ever resumed */
    return context;
}

static struct tls *tls_new(SSL_CTX *context, void (*take_side)(SSL *), struct error *error)
{
    SSL *ssl = openssl.SSL_new(context);
    if (!ssl) {
        tls_fail(error);
        return NULL;
    }
    struct tls *tls = NEW(struct tls);
    tls->ssl = ssl;
    tls->input = openssl.BIO_new(openssl.BIO_s_mem());
    tls->output = openssl.BIO_new(openssl.BIO_s_mem());
    if (!tls->input || !tls->output)
        abort(); /* out of memory */
    openssl.SSL_set_bio(ssl, tls->input, tls->output);
    take_side(ssl);
    return tls;
}

struct tls *tls_accept(const struct tls_identity *identity, struct error *error)
{
    return tls_new((SSL_CTX *)identity, openssl.SSL_set_accept_state, error);
}

/* All of a program's calls share one context, which takes longer to make than a connection. */
static SSL_CTX *callers_context;
static struct error callers_error;

static void make_callers_context(void)
{
    callers_context = tls_context_new(&callers_error);
}

struct tls *tls_connect(struct error *error)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, make_callers_context);
    if (callers_context)
        return tls_new(callers_context, openssl.SSL_set_connect_state, error);
    *error = callers_error;
    return NULL;
}

void tls_discard(struct tls *tls)
{
    if (tls)
        openssl.SSL_free(tls->ssl);
    free(tls);
}

bool tls_receive(struct tls *tls, const char *data, size_t size, struct buf *text,
                 struct error *error)
{
    openssl.ERR_clear_error();
    if (size && openssl.BIO_write(tls->input, data, (int)size) != (int)size)
        return tls_fail(error);
    char record[RECORD_SIZE];
    int length = 0;
    while ((length = openssl.SSL_read(tls->ssl, record, sizeof record)) > 0)
        buf_add(text, record, (size_t)length);
    return openssl.SSL_get_error(tls->ssl, length) == SSL_ERROR_WANT_READ || tls_fail(error);
}

bool tls_send(struct tls *tls, const char *text, size_t size, struct error *error)
{
    size_t written = 0;
    return !size || openssl.SSL_write_ex(tls->ssl, text, size, &written) == 1 || tls_fail(error);
}

void tls_take_output(struct tls *tls, struct buf *out)
{
    char part[RECORD_SIZE];
    for (int length; (length = openssl.BIO_read(tls->output, part, sizeof part)) > 0;)
        buf_add(out, part, (size_t)length);
}

bool tls_is_ready(const struct tls *tls)
{
    return openssl.SSL_is_init_finished(tls->ssl) == 1;
}

struct hex128 tls_peer_key(const struct tls *tls)
{
    unsigned char digest[EVP_MAX_MD_SIZE] = { 0 };
    const X509 *certificate = openssl.SSL_get0_peer_certificate(tls->ssl);
    if (certificate)
        openssl.X509_pubkey_digest(certificate, openssl.EVP_sha256(), digest, NULL);
    return hex128_of(digest);
}

/* TLS's exporter (RFC 8446, section 7.5) derives the proof from the connection's own secret, the
 * label and the password. */
struct hex128 tls_proof(const struct tls *tls, enum tls_end end, const char *password)
{
    const char *label = end == TLS_CALLER ? "EXPORTER-Gleaner-caller" : "EXPORTER-Gleaner-daemon";
    unsigned char proof[HEX128_BYTES];
    if (openssl.SSL_export_keying_material(tls->ssl, proof, sizeof proof, label, strlen(label),
                                           (const unsigned char *)password, strlen(password),
                                           true) != 1)
        return random_secret(); /* which matches nothing */
    return hex128_of(proof);
}
