/* A daemon's address as people type it. */
#include "lib/rpc/rpc.h"

/* Splits "NAME", "NAME:PORT", "IPV6" or "[IPV6]:PORT" in place. */
static bool split(char **host, int *port)
{
    char *colon = strrchr(*host, ':');
    if (**host == '[') {
        char *end = strchr(++*host, ']');
        if (!end || (end[1] && end[1] != ':'))
            return false;
        colon = end[1] ? end + 1 : NULL;
        *end = '\0';
    } else if (colon != strchr(*host, ':')) {
        colon = NULL;
    }
    if (colon)
        *colon = '\0';
    return !colon || (text_to_int(colon + 1, port) && *port > 0 && *port <= UINT16_MAX);
}

static bool could_be_name(const char *host)
{
    for (const char *at = host; *at; at++)
        if ((unsigned char)*at <= ' ' || *at == '/')
            return false;
    return true;
}

bool rpc_address_parse(const char *given, struct rpc_address *address, struct error *error)
{
    char *whole = xstrdup(given), *host = whole;
    *address = (struct rpc_address){ .port = CONTROL_PORT };
    bool ok =
        split(&host, &address->port) && could_be_name(host) && strlen(host) < sizeof address->host;
    /* "localhost" is not looked up, since it might give ::1, where BOINC's daemon does not listen.
     */
    bool is_here = !*host || text_compare_folded(host, "localhost") == 0;
    snprintf(address->host, sizeof address->host, "%s", is_here ? "127.0.0.1" : host);
    free(whole);
    return ok || error_set(error, ERR_INVALID,
                           _("\"%.200s\" is not HOST, HOST:PORT or [IPV6]:PORT"), given);
}

char *rpc_address_text(const struct rpc_address *address)
{
    char *text = address->port == CONTROL_PORT ? xstrdup(address->host)
                 : strchr(address->host, ':') ? text_format("[%s]:%d", address->host, address->port)
                                              : text_format("%s:%d", address->host, address->port);
    /* What follows a percent sign is the name of an interface, in which case matters. */
    for (char *at = text; *at && *at != '%'; at++)
        *at = text_lower(*at);
    return text;
}

bool rpc_address_is_here(const struct rpc_address *address)
{
    return text_equal(address->host, "127.0.0.1") || text_equal(address->host, "::1");
}
