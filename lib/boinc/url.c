#include "lib/boinc/url.h"

#include "lib/os/os.h"

enum { URL_LONGEST = 230, NAME_LONGEST = 1000 }; /* "sched_request_URL.xml" must fit in 255 */

static const char *after_scheme(const char *url)
{
    const char *separator = strstr(url, "://");
    return separator ? separator + 3 : url;
}

size_t url_origin_length(const char *url)
{
    const char *host = after_scheme(url);
    return (size_t)(host - url) + strcspn(host, "/");
}

bool url_is_https(const char *url)
{
    return strncasecmp(url, "https://", strlen("https://")) == 0;
}

static const char *fault_in(const char *url)
{
    const char *rest = after_scheme(url);
    if (rest != url && !url_is_https(url) && strncasecmp(url, "http://", strlen("http://")) != 0)
        return N_("it must begin with https:// or http://");
    if (!*rest || strchr("/.:", *rest))
        return N_("it names no host");
    if (strlen(rest) + (rest[strlen(rest) - 1] != '/') > URL_LONGEST)
        return N_("it is too long");
    for (; *rest; rest++)
        if ((unsigned char)*rest <= ' ' || strchr("<>\"", *rest))
            return N_("it holds a space or another character that no URL has");
    return NULL;
}

char *url_canonical(const char *given, struct error *error)
{
    char *copy = xstrdup(text_or_empty(given));
    const char *url = text_trim(copy);
    const char *fault = fault_in(url);
    if (fault) {
        error_set(error, ERR_URL, _("\"%.200s\" is not a project URL: %s"), url,
                  message_of(fault).text);
        free(copy);
        return NULL;
    }
    struct buf out = { 0 };
    buf_puts(&out, url_is_https(url) ? "https://" : "http://");
    for (url = after_scheme(url); *url && *url != '/'; url++)
        buf_putc(&out, text_lower(*url));
    for (; *url; url++)
        if (*url != '/' || out.data[out.size - 1] != '/')
            buf_putc(&out, *url);
    if (out.data[out.size - 1] != '/')
        buf_putc(&out, '/');
    free(copy);
    return buf_take(&out);
}

char *url_escaped(const char *canonical)
{
    char *name = xstrdup(after_scheme(canonical));
    for (char *at = name; *at; at++) {
        if (*at == '/' && !at[1]) {
            *at = '\0';
            break;
        }
        if (!text_is_letter(*at) && !strchr(DIGITS ".-", *at))
            *at = '_';
    }
    return name;
}

static const char *without_scheme_and_www(const char *url)
{
    url = after_scheme(url);
    return text_starts(url, "www.") ? url + 4 : url;
}

bool url_same_project(const char *a, const char *b)
{
    return text_compare_folded(without_scheme_and_www(a), without_scheme_and_www(b)) == 0;
}

bool file_name_is_safe(const char *name)
{
    size_t length = strlen(text_or_empty(name));
    if (!length || length > NAME_LONGEST || name[0] == '/' || strchr("/.", name[length - 1]))
        return false;
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("%\\<>", *at))
            return false;
    /* With an app_info.xml of its own, a server could run programs that it has not signed. */
    const char *slash = strrchr(name, '/');
    return !strstr(name, "..") && platform_takes_name(name) &&
           text_compare_folded(slash ? slash + 1 : name, "app_info.xml") != 0;
}
