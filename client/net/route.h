/* How HTTP calls leave the host: the proxy, the version of HTTP, the certificates that are trusted,
 * and the limits on speed. */
#pragma once

#include <curl/curl.h>

#include "client/model/model.h"

struct route {
    struct proxy proxy;
    char *auth_scheme;
    bool http_1_0;
};

/* A proxy's URL with no credentials, or NULL for none. The caller frees it. */
char *proxy_url(const struct proxy *);

void route_set(struct route *, const struct options *, const struct proxy *);
void route_apply(const struct route *, CURL *);
void route_free(struct route *);

/* Allows only HTTPS, or that and HTTP, also after a redirection. */
void route_limit_protocols(CURL *, bool https_only);

/* Trusts the system's certificates, and those in `extra_file` unless that is NULL. */
void trust_apply(CURL *, const char *extra_file);

/* A limit on the bytes a second of all the transfers in one direction. */
struct pace {
    double rate;    /* or 0 for none */
    double free_at; /* when more bytes may go, on the monotonic clock */
};

/* Whether the bytes may go now. If so, they move `free_at` on. */
bool pace_admit(struct pace *, size_t bytes, double now);

/* url_parse takes a URL or a bare host. url_take_part frees the parsed URL and returns one part of
 * it, which is empty if it has none. The caller frees the part. */
CURLU *url_parse(const char *text);
char *url_take_part(CURLU *, CURLUPart);
