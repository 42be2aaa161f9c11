/* One end of a TLS 1.3 connection between two Gleaners. It does no I/O: its user carries the bytes,
 * so the daemon's loop and a blocking caller share it.
 *
 * No authority vouches for a daemon's key. The caller knows the key from before, and both ends
 * prove that they have the password. docs/hosts.md describes that. */
#pragma once

#include "lib/util/util.h"

struct tls;

/* A daemon's key, with a certificate that it has signed itself. */
struct tls_identity;

/* The same secret always gives the same key. NULL on an error. */
struct tls_identity *tls_identity_new(const char *secret, struct error *);
void tls_identity_free(struct tls_identity *); /* takes NULL too */
struct tls *tls_accept(const struct tls_identity *, struct error *);

struct tls *tls_connect(struct error *);
void tls_discard(struct tls *); /* takes NULL too */

/* Takes bytes from the other end, and appends the text that they hold. With no bytes, it begins a
 * caller's handshake. Either way there may then be output. */
bool tls_receive(struct tls *, const char *data, size_t size, struct buf *text, struct error *);
bool tls_send(struct tls *, const char *text, size_t size, struct error *);
void tls_take_output(struct tls *, struct buf *); /* appends what must go to the other end */

/* The rest can be used once this is true. */
bool tls_is_ready(const struct tls *);
struct hex128 tls_peer_key(const struct tls *); /* the digest of the daemon's key */

enum tls_end { TLS_CALLER, TLS_DAEMON };

/* What one end sends to show that it has the password. It is worthless on any other connection, so
 * a machine in the middle can neither pass it on nor use it later. */
struct hex128 tls_proof(const struct tls *, enum tls_end, const char *password);
