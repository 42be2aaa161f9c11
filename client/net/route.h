/* How HTTP calls leave the host: the proxy, the version of HTTP, and the pace. */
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
void route_apply(const struct route *, void *easy);
void route_free(struct route *);

/* A limit on the bytes a second of all the transfers in one direction. */
struct pace {
    double rate;    /* or 0 for none */
    double free_at; /* on the monotonic clock */
};

/* Books the bytes, unless those before them are not paid for yet. */
bool pace_admit(struct pace *, size_t bytes, double now);

/* libcurl's parser, for a URL or a bare host. The second function frees it, and its caller the
 * part, which is empty if the URL has none. */
CURLU *url_parse(const char *text);
char *url_take_part(CURLU *, CURLUPart);
