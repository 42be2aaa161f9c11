/* Windows fetches a root when a chain first needs it, so a copy of its store would lack most of
 * them. It is asked about each chain instead. libcurl checks the host's name either way. */
#include "client/net/route.h"

#include <wincrypt.h> /* before OpenSSL, which removes the macros that clash */

#include <openssl/ssl.h>

enum { NO_ISSUER_DOWNLOADS = 0x2000 }; /* CERT_CHAIN_DISABLE_AIA, which mingw lacks */

static const CERT_CONTEXT *add_certificate(HCERTSTORE store, const X509 *certificate)
{
    const CERT_CONTEXT *added = NULL;
    unsigned char *bytes = NULL;
    int size = i2d_X509(certificate, &bytes);
    if (size > 0)
        CertAddEncodedCertificateToStore(store, X509_ASN_ENCODING, bytes, (DWORD)size,
                                         CERT_STORE_ADD_ALWAYS, &added);
    OPENSSL_free(bytes);
    return added;
}

static bool suits_a_server(const CERT_CHAIN_CONTEXT *chain)
{
    SSL_EXTRA_CERT_CHAIN_POLICY_PARA role = { .cbSize = sizeof role,
                                              .dwAuthType = AUTHTYPE_SERVER };
    CERT_CHAIN_POLICY_PARA policy = { .cbSize = sizeof policy, .pvExtraPolicyPara = &role };
    CERT_CHAIN_POLICY_STATUS verdict = { .cbSize = sizeof verdict };
    return chain->TrustStatus.dwErrorStatus == CERT_TRUST_NO_ERROR &&
           CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &verdict) &&
           !verdict.dwError;
}

static bool windows_trusts(const X509 *server, const STACK_OF(X509) * others)
{
    char *usage = szOID_PKIX_KP_SERVER_AUTH;
    CERT_CHAIN_PARA wishes = { .cbSize = sizeof wishes,
                               .RequestedUsage = { USAGE_MATCH_TYPE_AND, { 1, &usage } } };
    HCERTSTORE store = CertOpenStore(CERT_STORE_PROV_MEMORY, 0, 0, 0, NULL);
    if (!store)
        return false;
    const CERT_CONTEXT *leaf = add_certificate(store, server);
    for (int i = 0; i < sk_X509_num(others); i++)
        CertFreeCertificateContext(add_certificate(store, sk_X509_value(others, i)));
    const CERT_CHAIN_CONTEXT *chain = NULL;
    bool trusted = leaf &&
                   CertGetCertificateChain(NULL, leaf, NULL, store, &wishes, NO_ISSUER_DOWNLOADS,
                                           NULL, &chain) &&
                   suits_a_server(chain);
    if (chain)
        CertFreeCertificateChain(chain);
    CertFreeCertificateContext(leaf);
    CertCloseStore(store, 0);
    return trusted;
}

/* OpenSSL knows only the extra file. If neither trusts the chain, its reason stands. */
static int verify(X509_STORE_CTX *check, void *unused)
{
    (void)unused;
    if (X509_verify_cert(check) > 0)
        return 1;
    if (!windows_trusts(X509_STORE_CTX_get0_cert(check), X509_STORE_CTX_get0_untrusted(check)))
        return 0;
    X509_STORE_CTX_set_error(check, X509_V_OK);
    return 1;
}

static CURLcode on_connection(CURL *easy, void *context, void *unused)
{
    (void)easy, (void)unused;
    SSL_CTX_set_cert_verify_callback(context, verify, NULL);
    return CURLE_OK;
}

void trust_apply(CURL *easy, const char *extra_file)
{
    curl_easy_setopt(easy, CURLOPT_CAINFO, extra_file);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_connection);
}
