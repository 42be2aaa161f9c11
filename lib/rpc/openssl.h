/* The functions of OpenSSL that TLS needs, found when they are first wanted. To load that library
 * at the start would add a third to each of boinccmd's small queries, which use no TLS. */
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "lib/util/util.h"

#define OPENSSL_FUNCTIONS(EACH)      \
    EACH(BIO_new)                    \
    EACH(BIO_read)                   \
    EACH(BIO_s_mem)                  \
    EACH(BIO_write)                  \
    EACH(ERR_clear_error)            \
    EACH(ERR_get_error)              \
    EACH(ERR_reason_error_string)    \
    EACH(EVP_sha256)                 \
    EACH(SSL_CTX_ctrl)               \
    EACH(SSL_CTX_free)               \
    EACH(SSL_CTX_new)                \
    EACH(SSL_CTX_set_num_tickets)    \
    EACH(SSL_CTX_use_PrivateKey)     \
    EACH(SSL_CTX_use_certificate)    \
    EACH(SSL_export_keying_material) \
    EACH(SSL_free)                   \
    EACH(SSL_get0_peer_certificate)  \
    EACH(SSL_get_error)              \
    EACH(SSL_is_init_finished)       \
    EACH(SSL_new)                    \
    EACH(SSL_read)                   \
    EACH(SSL_set_accept_state)       \
    EACH(SSL_set_bio)                \
    EACH(SSL_set_connect_state)      \
    EACH(SSL_write_ex)               \
    EACH(TLS_method)                 \
    EACH(X509_pubkey_digest)

/* It is filled in once openssl_load has succeeded. */
extern struct openssl {
#define MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    OPENSSL_FUNCTIONS(MEMBER)
#undef MEMBER
} openssl;

bool openssl_load(struct error *); /* any thread may call it, any number of times */

/* tls.c */
SSL_CTX *tls_context_new(struct error *); /* for TLS 1.3 alone */
bool tls_fail(struct error *);            /* gives OpenSSL's reason, and returns false */
