#include "lib/boinc/signature.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/provider.h>
#include <openssl/rsa.h>
#include <uv.h>

enum { NUMBER_BYTES_MOST = 512 };

/* BOINC's signatures are of a kind that FIPS mode refuses. In that mode they are checked in a
 * context of OpenSSL that reads no configuration, and otherwise this stays NULL, for the usual one.
 * TLS always keeps to the system's configuration. */
static OSSL_LIB_CTX *plain_openssl;

static void open_plain_openssl(void)
{
    if (!OSSL_PROVIDER_available(NULL, "default") || EVP_default_properties_is_fips_enabled(NULL))
        plain_openssl = OSSL_LIB_CTX_new();
}

/* Reads lines of hex up to a '.'. Returns the bytes read, or 0 if the text is anything else. */
static size_t read_hex(const char *text, unsigned char *out, size_t room)
{
    size_t size = 0;
    for (; *text && *text != '.'; text++) {
        if (text_is_space(*text))
            continue;
        int high = OPENSSL_hexchar2int((unsigned char)*text);
        int low = OPENSSL_hexchar2int((unsigned char)*++text);
        if (high < 0 || low < 0 || size == room)
            return 0;
        out[size++] = (unsigned char)(high << 4 | low);
    }
    return size;
}

/* The text is a line with the bit count, then the modulus and the exponent at equal width. */
static EVP_PKEY *read_key(const char *text)
{
    unsigned char bytes[2 * NUMBER_BYTES_MOST];
    char *numbers = NULL;
    long bits = strtol(text, &numbers, 10);
    size_t size = read_hex(numbers, bytes, sizeof bytes);
    if (bits <= 0 || !size || size % 2)
        return NULL;
    BIGNUM *modulus = BN_bin2bn(bytes, (int)size / 2, NULL);
    BIGNUM *exponent = BN_bin2bn(bytes + size / 2, (int)size / 2, NULL);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus);
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(plain_openssl, "RSA", NULL);
    EVP_PKEY *key = NULL;
    if (context && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    BN_free(exponent);
    BN_free(modulus);
    return key;
}

/* What is signed is the digest's 32 hex digits, with PKCS #1 v1.5 padding and no DigestInfo. */
bool signature_check(const char *key_text, const char *signature, const struct hex128 *digest,
                     struct error *error)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, open_plain_openssl);
    EVP_PKEY *key = read_key(text_or_empty(key_text));
    if (!key)
        return error_set(error, ERR_SIGNATURE, _("the project has sent no usable signing key"));
    unsigned char signed_bytes[NUMBER_BYTES_MOST], recovered[NUMBER_BYTES_MOST];
    size_t signed_size = read_hex(text_or_empty(signature), signed_bytes, sizeof signed_bytes);
    size_t size = sizeof recovered;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(plain_openssl, key, NULL);
    bool valid =
        context && EVP_PKEY_verify_recover_init(context) > 0 &&
        EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PADDING) > 0 &&
        EVP_PKEY_verify_recover(context, recovered, &size, signed_bytes, signed_size) > 0 &&
        size == sizeof digest->text - 1 && memcmp(recovered, digest->text, size) == 0;
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(key);
    ERR_clear_error();
    return valid || error_set(error, ERR_SIGNATURE,
                              _("its signature does not match the project's signing key"));
}

bool proof_check(const struct proof *proof, const struct hex128 *digest, struct error *error)
{
    if (proof->signature)
        return signature_check(proof->key, proof->signature, digest, error);
    return !proof->md5 || text_equal(proof->md5, digest->text) ||
           error_set(error, ERR_MD5, _("its MD5 checksum is %s, and should be %.32s"), digest->text,
                     proof->md5);
}

void proof_free(struct proof *proof)
{
    free(proof->md5);
    free(proof->signature);
    free(proof->key);
}
