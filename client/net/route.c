#include "client/net/route.h"

#include "client/net/net.h"

#include <math.h>

#define PACE_BURST 0.1 /* seconds of idleness that a transfer may make up for */

static bool uses_http(const struct proxy *proxy)
{
    return proxy->use_http_proxy && proxy->http_server_name;
}

CURLU *url_parse(const char *text)
{
    CURLU *url = curl_url();
    char *bracketed = text_format("[%s]", text);
    if (curl_url_set(url, CURLUPART_URL, text, CURLU_DEFAULT_SCHEME | CURLU_NON_SUPPORT_SCHEME))
        curl_url_set(url, CURLUPART_URL, bracketed, CURLU_DEFAULT_SCHEME);
    free(bracketed);
    return url;
}

char *url_take_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    char *copy = xstrdup(text_or_empty(text));
    curl_free(text);
    curl_url_cleanup(url);
    return copy;
}

/* A name that cannot be parsed is passed on as it is, so that calls fail and do not bypass the
 * proxy. */
static char *make_url(const char *scheme, const char *server, int port)
{
    CURLU *url = url_parse(server);
    char *own_port = url_take_part(curl_url_dup(url), CURLUPART_PORT),
         *usual = text_format("%d", port);
    curl_url_set(url, CURLUPART_SCHEME, url_is_https(server) ? "https" : scheme,
                 CURLU_NON_SUPPORT_SCHEME);
    if (!*own_port && port > 0)
        curl_url_set(url, CURLUPART_PORT, usual, 0);
    char *text = url_take_part(url, CURLUPART_URL);
    text[url_origin_length(text)] = '\0';
    if (!*text)
        text_set(&text, server);
    free(own_port);
    free(usual);
    return text;
}

char *proxy_url(const struct proxy *proxy)
{
    if (uses_http(proxy))
        return make_url("http", proxy->http_server_name,
                        proxy->http_server_port > 0 ? proxy->http_server_port : 80);
    if (!proxy->use_socks_proxy || !proxy->socks_server_name)
        return NULL;
    return make_url(proxy->socks5_remote_dns ? "socks5h" : "socks5", proxy->socks_server_name,
                    proxy->socks_server_port);
}

static char *url_with_login(const struct proxy *proxy)
{
    char *plain = proxy_url(proxy);
    bool http = uses_http(proxy);
    const char *user = http ? proxy->http_user_name : proxy->socks5_user_name;
    if (!plain || !user)
        return plain;
    CURLU *url = url_parse(plain);
    curl_url_set(url, CURLUPART_USER, user, CURLU_URLENCODE);
    curl_url_set(url, CURLUPART_PASSWORD,
                 http ? proxy->http_user_passwd : proxy->socks5_user_passwd, CURLU_URLENCODE);
    free(plain);
    return url_take_part(url, CURLUPART_URL);
}

/* With no proxy in the settings, the daemon follows its own environment, and so do they. */
void proxy_add_variables(const struct proxy *proxy, struct strings *variables)
{
    static const char *const names[] = { "http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy",
                                         "NO_PROXY" };
    char *url = url_with_login(proxy);
    for (size_t i = 0; i < COUNT(names); i++) {
        bool is_exception = text_lower(*names[i]) == 'n';
        const char *value = url                    ? is_exception ? proxy->no_proxy : url
                            : proxy->no_autodetect ? NULL
                                                   : getenv(names[i]);
        if (!text_is_empty(value))
            *ARRAY_ADD(variables->items, variables->count) = text_format("%s=%s", names[i], value);
    }
    free(url);
}

void route_set(struct route *route, const struct options *options, const struct proxy *proxy)
{
    fields_copy(proxy_fields, EVERYWHERE, &route->proxy, proxy);
    text_set(&route->auth_scheme, options->force_auth);
    route->http_1_0 = options->http_1_0;
}

static unsigned long auth_for(const char *scheme)
{
    static const struct {
        const char *name;
        unsigned long bits;
    } schemes[] = { { "basic", CURLAUTH_BASIC },
                    { "digest", CURLAUTH_DIGEST },
                    { "gss-negotiate", CURLAUTH_NEGOTIATE },
                    { "ntlm", CURLAUTH_NTLM } };
    for (size_t i = 0; i < COUNT(schemes); i++)
        if (text_compare_folded(text_or_empty(scheme), schemes[i].name) == 0)
            return schemes[i].bits;
    return CURLAUTH_ANY;
}

/* BOINC's users list URLs as well as hosts; libcurl takes only hosts. */
static void set_no_proxy(CURL *easy, const char *list)
{
    struct buf hosts = { 0 };
    for (const char *at = list; *(at += strspn(at, ",; \t\r\n"));) {
        char *entry = xstrndup(at, strcspn(at, ",; \t\r\n"));
        char *host = url_take_part(url_parse(entry), CURLUPART_HOST);
        bool is_plain = !*host || *host == '[' ||
                        (strchr(entry, '/') && !strstr(entry, "://")); /* or a subnet */
        buf_printf(&hosts, "%s%s", hosts.size ? "," : "", is_plain ? entry : host);
        at += strlen(entry);
        free(entry);
        free(host);
    }
    curl_easy_setopt(easy, CURLOPT_NOPROXY, buf_text(&hosts));
    buf_free(&hosts);
}

void route_apply(const struct route *route, CURL *easy)
{
    const struct proxy *proxy = &route->proxy;
    bool http = uses_http(proxy);
    const char *user = http ? proxy->http_user_name : proxy->socks5_user_name;
    char *url = proxy_url(proxy);
    if (route->http_1_0)
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_0);
    if (url || proxy->no_autodetect) /* otherwise libcurl follows the environment */
        curl_easy_setopt(easy, CURLOPT_PROXY, text_or_empty(url));
    if (url || proxy->no_proxy)
        set_no_proxy(easy, text_or_empty(proxy->no_proxy));
    if (url && user) {
        curl_easy_setopt(easy, CURLOPT_PROXYUSERNAME, user);
        curl_easy_setopt(easy, CURLOPT_PROXYPASSWORD,
                         text_or_empty(http ? proxy->http_user_passwd : proxy->socks5_user_passwd));
        curl_easy_setopt(easy, CURLOPT_PROXYAUTH, auth_for(route->auth_scheme));
    }
    free(url);
}

/* RHEL 9 and Ubuntu 22.04 have only the older options, which later versions deprecate. */
void route_limit_protocols(CURL *easy, bool https_only)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    const char *protocols = https_only ? "https" : "http,https";
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, protocols);
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS_STR, protocols);
#else
    long protocols = CURLPROTO_HTTPS | (https_only ? 0 : CURLPROTO_HTTP);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, protocols);
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS, protocols);
#endif
}

void route_free(struct route *route)
{
    fields_free(proxy_fields, &route->proxy);
    free(route->auth_scheme);
}

bool pace_admit(struct pace *pace, size_t bytes, double now)
{
    if (pace->rate <= 0)
        return true;
    if (now < pace->free_at)
        return false;
    pace->free_at = fmax(pace->free_at, now - PACE_BURST) + (double)bytes / pace->rate;
    return true;
}
