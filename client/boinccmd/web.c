/* --web, which opens the daemon's page with a link that logs the user in. */
#include "client/boinccmd/command.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:"

static bool consists_of(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

/* The caller frees the link. It goes into HTML and a command line, so its parts are checked. */
static char *link_to(struct command_run *run, const struct xml_node *reply)
{
    const char *name = run->address, *code = xml_child_text(reply, "code");
    bool here = text_starts(name, "127.") || text_equal(name, "::1"), ipv6 = strchr(name, ':');
    if (!consists_of(code, "0123456789abcdef") || !consists_of(name, NAME_CHARACTERS))
        error_set(&run->error, ERR_XML, _("no link can be made of that host and its answer"));
    else if (!here && !xml_child_flag(reply, "tls"))
        error_set(&run->error, ERR_REFUSED,
                  _("another host serves its page only over TLS: put web_cert.pem and web_key.pem "
                    "in its data directory, or forward its port with ssh -L"));
    else
        return text_format("%s://%s%s%s:%d/#code=%s", here ? "http" : "https", ipv6 ? "[" : "",
                           name, ipv6 ? "]" : "", run->port, code);
    return NULL;
}

bool perform_web(struct command_run *run)
{
    const struct invocation *invocation = run->invocation;
    if (invocation->unix_domain)
        return error_set(&run->error, ERR_USAGE, _("a browser cannot use --unix_domain"));
    const struct xml_node *reply = run_call(run, "get_page_code", "page_code");
    char *url = reply ? link_to(run, reply) : NULL;
    if (!url)
        return false;
    run_say(run, _("This link logs you in, once, within two minutes:\n%s\n"), url);
    if (invocation->json) {
        json_open(&run->out, NULL, '{');
        json_text(&run->out, "url", url);
        json_close(&run->out, '}');
    } else if (!invocation->hosts) {
        browser_open(url);
    }
    free(url);
    return true;
}
