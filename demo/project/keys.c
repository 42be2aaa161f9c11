#include "demo/project/keys.h"

#include "lib/boinc/boinc.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/x509v3.h>

enum { SIGNER_BITS = 1024, SIGNER_BYTES = SIGNER_BITS / 8, HOUR = 3600, YEAR = 365 * 24 * HOUR };

static char *hex_lines(const char *heading, const unsigned char *bytes, size_t size)
{
    struct buf text = { 0 };
    buf_puts(&text, heading);
    for (size_t i = 0; i < size; i++)
        buf_printf(&text, i % 32 == 31 ? "%02x\n" : "%02x", bytes[i]);
    buf_puts(&text, ".\n");
    return buf_take(&text);
}

static bool export_number(const EVP_PKEY *key, const char *name, unsigned char *out)
{
    BIGNUM *number = NULL;
    bool ok =
        EVP_PKEY_get_bn_param(key, name, &number) && BN_bn2binpad(number, out, SIGNER_BYTES) > 0;
    BN_free(number);
    return ok;
}

static bool make_signer(struct keys *keys)
{
    unsigned char numbers[2 * SIGNER_BYTES];
    keys->signer = EVP_RSA_gen(SIGNER_BITS);
    if (!keys->signer || !export_number(keys->signer, OSSL_PKEY_PARAM_RSA_N, numbers) ||
        !export_number(keys->signer, OSSL_PKEY_PARAM_RSA_E, numbers + SIGNER_BYTES))
        return false;
    keys->signer_public = hex_lines("1024\n", numbers, sizeof numbers);
    return true;
}

/* The subject is random, so that several projects' certificates can share a bundle. */
static bool fill_certificate(X509 *certificate, EVP_PKEY *key)
{
    struct hex128 subject = random_secret();
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_EXTENSION *address = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "IP:127.0.0.1");
    bool ok = address && X509_set_version(certificate, X509_VERSION_3) &&
              ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
              X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (unsigned char *)subject.text,
                                         -1, -1, 0) &&
              X509_set_issuer_name(certificate, name) &&
              X509_gmtime_adj(X509_getm_notBefore(certificate), -HOUR) &&
              X509_gmtime_adj(X509_getm_notAfter(certificate), YEAR) &&
              X509_set_pubkey(certificate, key) && X509_add_ext(certificate, address, -1) &&
              X509_sign(certificate, key, EVP_sha256());
    X509_EXTENSION_free(address);
    return ok;
}

static char *take_text(BIO *memory)
{
    char *data = NULL;
    size_t size = (size_t)BIO_get_mem_data(memory, &data);
    char *text = xstrndup(data, size);
    (void)BIO_reset(memory);
    return text;
}

static bool make_certificate(struct keys *keys)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    BIO *memory = BIO_new(BIO_s_mem());
    if (key && certificate && memory && fill_certificate(certificate, key)) {
        if (PEM_write_bio_X509(memory, certificate))
            keys->certificate = take_text(memory);
        if (PEM_write_bio_PrivateKey(memory, key, NULL, NULL, 0, NULL, NULL))
            keys->tls_key = take_text(memory);
    }
    BIO_free(memory);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return keys->certificate && keys->tls_key;
}

bool keys_make(struct keys *keys, struct error *error)
{
    return (make_signer(keys) && make_certificate(keys)) ||
           error_set(error, ERR_SIGNATURE, _("cannot make the project's keys: %s"),
                     ERR_error_string(ERR_get_error(), NULL));
}

char *keys_sign(const struct keys *keys, const struct buf *file)
{
    struct hex128 digest = md5_of(file->data, file->size);
    unsigned char sealed[SIGNER_BYTES];
    size_t size = sizeof sealed;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(keys->signer, NULL);
    if (!context || EVP_PKEY_sign_init(context) <= 0 ||
        EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PADDING) <= 0 ||
        EVP_PKEY_sign(context, sealed, &size, (unsigned char *)digest.text, strlen(digest.text)) <=
            0)
        abort();
    EVP_PKEY_CTX_free(context);
    return hex_lines("", sealed, size);
}

void keys_free(struct keys *keys)
{
    free(keys->certificate);
    free(keys->tls_key);
    free(keys->signer_public);
    EVP_PKEY_free(keys->signer);
}
