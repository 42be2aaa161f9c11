/* The web page's logins, by the password or by the one-time code of boinccmd --web. Each gives a
 * token, which the page sends in a header. A browser would send a cookie to every other port of the
 * host too, and with other sites' requests. */
#include "client/control/server.h"

#define CODE_LIFE 120.0
#define LOGIN_LIFE (12 * HOUR) /* since its last use */

void page_resume_login(struct call *call, const char *token)
{
    double now = monotonic_now();
    for (size_t i = 0; i < PAGE_LOGINS_MOST; i++) {
        struct page_login *login = &call->control->page.logins[i];
        if (*login->token.text && secret_matches(&login->token, text_or_empty(token)) &&
            now < login->used + LOGIN_LIFE) {
            login->used = now;
            call->session = &login->session;
        }
    }
}

bool handle_get_page_code(struct call *call)
{
    struct page *page = &call->control->page;
    page->code = random_secret();
    page->code_until = monotonic_now() + CODE_LIFE;
    xml_text(call->out, "code", page->code.text);
    xml_flag(call->out, "tls", page->key.size);
    return true;
}

/* A new login replaces the least recently used. */
bool handle_page_log_in(struct call *call)
{
    struct page *page = &call->control->page;
    const struct signature *signature = call->exchange->signature;
    const char *code = xml_child_text(call->request, "code");
    if (!signature || !signature->by_page)
        return error_set(&call->error, ERR_INVALID, _("Only the web page logs in this way"));
    if (*code && (monotonic_now() >= page->code_until || !secret_matches(&page->code, code)))
        return error_set(&call->error, ERR_AUTHENTICATOR,
                         _("That link is used up or too old. Run boinccmd --web again"));
    if (*code)
        page->code_until = 0;
    else if (!login_by_password(call, xml_child_text(call->request, "password")))
        return call->retry_after > 0 ||
               error_set(&call->error, ERR_AUTHENTICATOR, _("That is not the password"));
    struct page_login *logins = page->logins, *login = logins;
    for (struct page_login *other = logins; other < logins + PAGE_LOGINS_MOST; other++)
        login = other->used < login->used ? other : login;
    session_end(call->control, &login->session);
    *login = (struct page_login){ random_secret(), monotonic_now(), { .authorized = true } };
    xml_text(call->out, "token", login->token.text);
    return true;
}

bool handle_page_log_out(struct call *call)
{
    for (size_t i = 0; i < PAGE_LOGINS_MOST; i++) {
        struct page_login *login = &call->control->page.logins[i];
        if (call->session == &login->session) {
            session_end(call->control, &login->session);
            *login = (struct page_login){ 0 };
        }
    }
    return true;
}
