/* A daemon's key for the encrypted link. Only the daemon links this file, and it has libcrypto from
 * its start. A struct tls_identity is OpenSSL's SSL_CTX. */
#include "lib/rpc/openssl.h"
#include "lib/rpc/tls.h"

/* Any 32 bytes are a private key of Ed25519. */
static EVP_PKEY *key_from(const char *secret)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    if (EVP_Digest(secret, strlen(secret), bytes, NULL, EVP_sha256(), NULL) != 1)
        return NULL;
    return EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, bytes, sizeof bytes);
}

/* TLS carries a key only in a certificate. Callers look at nothing else in it, so it names no host
 * and never ends. */
static bool fill_certificate(X509 *certificate, EVP_PKEY *key)
{
    X509_NAME *name = X509_get_subject_name(certificate);
    return X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"Gleaner",
                                      -1, -1, 0) &&
           X509_set_issuer_name(certificate, name) &&
           ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
           ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20000101000000Z") &&
           ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") &&
           X509_set_pubkey(certificate, key) && X509_sign(certificate, key, NULL) > 0;
}

struct tls_identity *tls_identity_new(const char *secret, struct error *error)
{
    SSL_CTX *context = tls_context_new(error);
    if (!context)
        return NULL;
    EVP_PKEY *key = key_from(secret);
    X509 *certificate = X509_new();
    bool ok = key && certificate && fill_certificate(certificate, key) &&
              openssl.SSL_CTX_use_certificate(context, certificate) == 1 &&
              openssl.SSL_CTX_use_PrivateKey(context, key) == 1;
    X509_free(certificate);
    EVP_PKEY_free(key);
    if (ok)
        return (struct tls_identity *)context;
    tls_fail(error);
    openssl.SSL_CTX_free(context);
    return NULL;
}

void tls_identity_free(struct tls_identity *identity)
{
    if (identity)
        openssl.SSL_CTX_free((SSL_CTX *)identity);
}
