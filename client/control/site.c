/* The operations that ask a project's web site for its terms or an account, and the one that lists
 * BOINC's projects. A manager starts a call with one operation and polls it with another. */
#include <curl/curl.h>

#include "client/control/server.h"
#include "client/net/net.h"

#define CATALOGUE_FILE "all_projects_list.xml"
#define CATALOGUE_URL "https://boinc.berkeley.edu/project_list.php"
#define CATALOGUE_LIFE (14 * DAY)
#define CATALOGUE_PATIENCE 10.0 /* BOINC Manager's window is frozen while it waits */
#define CATALOGUE_POLL 0.1

enum { REPLY_LIMIT = 16 << 20 };

static const struct {
    const char *script, *root;
} kinds[SITE_CALL_KINDS] = {
    [SITE_CONFIG] = { "get_project_config.php", "project_config" },
    [SITE_LOOKUP] = { "lookup_account.php", "account_out" },
    [SITE_CREATE] = { "create_account.php", "account_out" },
};

struct site_call {
    struct http_call http;
    struct control *control;
    struct link link; /* listed while it is in flight */
    bool abandoned;
    const char *root;
    struct buf answer; /* what the poll returns */
    char *explanation; /* of a failure, in a volunteer's words, as a message */
};

static void site_call_free(struct site_call *site)
{
    buf_free(&site->answer);
    free(site->explanation);
    free(site);
}

void site_call_abandon(struct control *control, struct site_call **place)
{
    struct site_call *site = *place;
    *place = NULL;
    if (site && link_is_listed(&site->link)) {
        site->abandoned = true;
        http_cancel(control->hooks.net->http, &site->http);
    } else if (site) {
        site_call_free(site);
    }
}

/* Parses a server's XML and writes it anew, since a manager would lose all that follows a fault. */
static bool relay(const struct buf *text, const char *root, struct buf *out, struct error *error)
{
    static const char *const texts[] = { "terms_of_use", "error_msg", "description", "summary",
                                         NULL };
    struct xml_dialect dialect = { .root = root, .text_elements = texts };
    struct xml_reader *reader = xml_reader_new(&dialect);
    xml_reader_forgive(reader, &(struct xml_outline){ 0 });
    const struct xml_node *tree = xml_reader_finish(reader, buf_text(text), text->size, error);
    if (tree)
        xml_tree(out, tree);
    xml_reader_free(reader);
    return tree != NULL;
}

static void write_outcome(const char *root, int code, const char *text, struct buf *out)
{
    xml_open(out, root);
    xml_int(out, "error_num", code);
    if (text)
        xml_text(out, "error_msg", text);
    xml_close(out, root);
}

/* The call itself has failed, or brought something that no BOINC server sends. */
static char *explain_failure(const struct error *error)
{
    if (error->code == ERR_XML || error->code == ERR_HTTP_PERMANENT)
        return xstrdup(
            M_("No BOINC project answers at this address. A project's web site gives the address "
               "to use, and an account manager is added as such"));
    return xstrdup(M_("The server cannot be reached: %s", error->message));
}

/* The server has answered, perhaps with an error number. Its own text for that is meant for its
 * staff, as "Not found" is, but may have details. */
static char *explain_answer(const struct buf *answer)
{
    struct xml_reader *reader = NULL;
    const struct xml_node *list = xml_read_children(&reader, buf_text(answer)),
                          *root = list ? list->child : NULL;
    const char *said = xml_child_text(root, "error_msg");
    int number = 0;
    text_to_int(xml_child_text(root, "error_num"), &number);
    struct message words = message_of(server_error_text(number));
    char *explanation = !server_error_text(number) ? NULL
                        : *said                    ? text_format("%s (%.200s)", words.text, said)
                                                   : xstrdup(words.text);
    xml_reader_free(reader);
    return explanation;
}

static void on_site_done(struct http_call *http)
{
    struct site_call *site = OWNER(http, struct site_call, http);
    struct error error = http->error, unused;
    list_remove(&site->control->site_calls, &site->link);
    if (error.code || (!relay(&http->reply, site->root, &site->answer, &error) &&
                       !relay(&http->reply, "error", &site->answer, &unused))) {
        write_outcome(site->root, error.code, error.text, &site->answer);
        site->explanation = explain_failure(&error);
    } else if (strstr(site->answer.data, "<error_num>")) {
        site->explanation = explain_answer(&site->answer);
    }
    curl_slist_free_all(http->get_headers);
    http_call_reset(http);
    if (site->abandoned)
        site_call_free(site);
}

static void start(struct control *control, struct site_call **place, const char *root, char *url)
{
    site_call_abandon(control, place);
    struct site_call *site = *place = NEW(struct site_call);
    site->control = control;
    site->root = root;
    site->http.url = url;
    site->http.limit = REPLY_LIMIT;
    site->http.https_only = url_is_https(url);
    char *header = text_format("Accept-Language: %s", control->language);
    site->http.get_headers = *control->language ? curl_slist_append(NULL, header) : NULL;
    free(header);
    site->http.done = on_site_done;
    list_append(&control->site_calls, &site->link);
    http_start(control->hooks.net->http, &site->http, &control->client->settings.options);
}

static void add_parameter(struct buf *url, const char *name, const char *value)
{
    char *escaped = curl_easy_escape(NULL, value, 0);
    buf_printf(url, "%c%s=%s", strchr(url->data, '?') ? '&' : '?', name, text_or_empty(escaped));
    curl_free(escaped);
}

static bool uses_ldap(const struct call *call)
{
    return call->variant != SITE_CONFIG && xml_child_flag(call->request, "ldap_auth") &&
           !strchr(xml_child_text(call->request, "email_addr"), '@');
}

static void add_login(struct buf *url, const struct call *call)
{
    const struct xml_node *request = call->request;
    const char *login = xml_child_text(request, "email_addr"),
               *hash = xml_child_text(request, "passwd_hash");
    if (uses_ldap(call)) {
        add_parameter(url, "ldap_auth", "1");
        add_parameter(url, "ldap_uid", login);
        add_parameter(url, "passwd", hash); /* managers put the password itself there */
        return;
    }
    add_parameter(url, "email_addr", login);
    /* Browsers have no MD5, so the page sends the password, percent-encoded to keep its spaces. */
    char *password = curl_easy_unescape(NULL, xml_child_text(request, "password"), 0, NULL);
    struct hex128 own = md5_of_account(text_or_empty(password), login);
    curl_free(password);
    add_parameter(url, "passwd_hash", xml_child(request, "password") ? own.text : hash);
    if (call->variant != SITE_CREATE)
        return;
    add_parameter(url, "user_name", xml_child_text(request, "user_name"));
    if (*xml_child_text(request, "team_name"))
        add_parameter(url, "team_name", xml_child_text(request, "team_name"));
    if (xml_child_flag(request, "consented_to_terms")) {
        add_parameter(url, "consent_flag", "1");
        add_parameter(url, "source", call->session->program ? call->session->program : "Gleaner");
    }
}

bool handle_site_call(struct call *call)
{
    const char *given = xml_child_text(call->request, "url");
    if (!*given)
        return error_set(&call->error, ERR_URL, "Missing URL");
    char *base = url_canonical(given, &call->error);
    if (!base)
        return false;
    struct buf url = { 0 };
    buf_printf(&url, "%s%s", base, kinds[call->variant].script);
    free(base);
    if (uses_ldap(call) && !url_is_https(url.data)) {
        buf_free(&url);
        return error_set(&call->error, ERR_URL,
                         _("an LDAP password is sent only to an https:// URL"));
    }
    if (call->variant != SITE_CONFIG)
        add_login(&url, call);
    start(call->control, &call->session->site_calls[call->variant], kinds[call->variant].root,
          buf_take(&url));
    return true;
}

/* The explanation goes before the end of the answer's one element. */
static void write_answer(const struct call *call, const struct site_call *site)
{
    const char *answer = site->answer.data, *end = strrchr(answer, '<');
    buf_add(call->out, answer, (size_t)(end - answer));
    if (site->explanation && call->viewer.extended)
        call_write_message(call, call->out, "explanation", site->explanation);
    buf_puts(call->out, end);
}

bool handle_site_poll(struct call *call)
{
    const struct site_call *site = call->session->site_calls[call->variant];
    const char *root = kinds[call->variant].root;
    if (!site)
        write_outcome(root, ERR_NOT_FOUND, _("nothing has been asked on this connection"),
                      call->out);
    else if (link_is_listed(&site->link))
        write_outcome(root, ERR_IN_PROGRESS, NULL, call->out);
    else
        write_answer(call, site);
    return true;
}

static bool read_catalogue(struct async_op *async_op)
{
    if (!config_load(CATALOGUE_FILE, &async_op->text, &async_op->error) ||
        !relay(&async_op->text, "projects", &async_op->reply, &async_op->error))
        buf_puts(&async_op->reply, "<projects>\n</projects>\n");
    return true;
}

static bool catalogue_is_due(const struct call *call)
{
    const struct client *client = call->client;
    return !client->settings.options.no_info_fetch &&
           !client_suspend_reason(client, ACTIVITY_NETWORK) &&
           client->now >= call->control->catalogue_tried + HOUR &&
           client_wall_now(client) >= fs_time(CATALOGUE_FILE) + CATALOGUE_LIFE;
}

/* The list of projects is fetched only when a manager asks for it and the stored one is old. */
bool handle_get_catalogue(struct call *call)
{
    struct control *control = call->control;
    if (catalogue_is_due(call)) {
        control->catalogue_tried = call->client->now;
        start(control, &control->catalogue_call, "projects", xstrdup(CATALOGUE_URL));
    }
    struct site_call *site = control->catalogue_call;
    if (site && link_is_listed(&site->link) &&
        call->client->now < control->catalogue_tried + CATALOGUE_PATIENCE) {
        call->retry_after = CATALOGUE_POLL;
    } else if (site && strstr(buf_text(&site->answer), "<project>")) {
        buf_puts(call->out, site->answer.data);
        file_writer_replace(call->hooks->config->writer, CATALOGUE_FILE, &site->answer);
    } else {
        call_async_op(call, read_catalogue);
    }
    return true;
}
