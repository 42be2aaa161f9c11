#include "client/net/manager.h"

#include <math.h>

#include "client/config/files.h"
#include "client/core/command.h"
#include "client/proto/scheduler.h"
#include "lib/fs.h"
#include "lib/scribe.h"
#include "lib/url.h"

#define SHORTEST_WAIT 600.0 /* after a failure, or before an idle device makes it call */
#define SHORTEST_REPEAT 60.0

enum { PASSWORD_LIMIT = 4096 };

static const char *title(const struct manager_login *login)
{
    return login->name ? login->name : login->url;
}

static void on_saved(void *context)
{
    struct manager *manager = context;
    manager->unsaved--;
    manager->settings_stale = true;
}

static void save(struct manager *manager)
{
    struct scribe *scribe = manager->config->scribe;
    struct buf text = { 0 };
    if (manager->login.url) {
        manager_login_file_write(&manager->login, &text);
        scribe_replace(scribe, MANAGER_LOGIN_FILE, &text);
        manager_url_file_write(&manager->login, &text);
        scribe_replace(scribe, MANAGER_URL_FILE, &text);
    } else {
        scribe_remove(scribe, MANAGER_URL_FILE);
        scribe_remove(scribe, MANAGER_LOGIN_FILE);
    }
    manager->unsaved++;
    scribe_then(scribe, on_saved, manager);
}

void manager_configure(struct manager *manager)
{
    struct client *client = manager->net->client;
    struct manager_login login = { 0 };
    manager->settings_stale = false;
    config_take_project_init(manager->config, client, &manager->project_init);
    if (config_read_manager(manager->config, &login) && !manager->unsaved) {
        if (text_equal(login.url, manager->login.url) && manager->failures)
            login.next_rpc_time = fmax(login.next_rpc_time, manager->login.next_rpc_time);
        if (login.url && !manager->login.url && !manager_login_is_usable(&login))
            log_say(client->log, LOG_ALERT, NULL,
                    _("The account manager %s needs your login: boinccmd --acct_mgr attach"),
                    title(&login));
        if (!login.url)
            command_unmanage(client);
        manager_login_copy(&manager->login, &login);
    }
    manager_login_free(&login);
}

static void take_prefs(struct manager *manager, const struct manager_reply *reply)
{
    struct client *client = manager->net->client;
    char *prefs = reply->global_preferences
                      ? config_prefs_from(client, reply->login.url, reply->global_preferences,
                                          reply->login.dynamic)
                      : NULL;
    if (reply->host_venue)
        command_set_venue(client, reply->host_venue);
    if (prefs)
        scribe_replace(manager->config->scribe, PREFS_FILE,
                       &(struct buf){ prefs, strlen(prefs), strlen(prefs) + 1 });
}

/* The first key is pinned. A reply with another is not the manager's. */
static bool check_key(struct manager_reply *reply, struct error *error)
{
    if (!reply->signing_key)
        return error_set(error, ERR_SIGNATURE, _("its reply has no signing key"));
    if (reply->login.signing_key && !text_equal(reply->login.signing_key, reply->signing_key))
        return error_set(error, ERR_SIGNATURE,
                         _("its signing key has changed. If you trust the new one, leave the "
                           "manager and join it again"));
    text_set(&reply->login.signing_key, reply->signing_key);
    return true;
}

static const struct project *project_of(const struct client *client,
                                        const struct managed_account *account)
{
    struct error unused;
    char *url = url_canonical(account->url, &unused);
    const struct project *project = url ? client_find_project(client, url) : NULL;
    free(url);
    return project;
}

static bool is_parting(const struct managed_account *account)
{
    return account->detach || account->detach_when_done;
}

/* A manager moves a project by dropping its old URL and adding the new, which here are one. */
static void take_accounts(struct client *client, const struct manager_reply *reply)
{
    struct strings staying = { 0 };
    for (int parting = 0; parting < 2; parting++)
        for (size_t i = 0; i < reply->account_count; i++) {
            const struct managed_account *account = &reply->accounts[i];
            const struct project *project = project_of(client, account);
            if (is_parting(account) != parting ||
                (parting && project && strings_contain(&staying, project->url)))
                continue;
            if (project && !parting)
                strings_add(&staying, project->url);
            command_manage(client, account, reply->login.signing_key);
        }
    strings_free(&staying);
}

static void obey(struct manager *manager, struct manager_reply *reply)
{
    struct client *client = manager->net->client;
    struct manager_login *login = &reply->login;
    if (!text_equal(login->url, manager->login.url))
        command_unmanage(client);
    for (size_t i = 0; i < reply->messages.count; i++)
        log_say(client->log, LOG_ALERT, NULL, "%s: %s", title(login), reply->messages.items[i]);
    take_accounts(client, reply);
    take_prefs(manager, reply);
    if (login->authenticator)
        text_set(&login->password_hash, NULL);
    text_set(&login->previous_host_cpid, client->machine.info.host_cpid);
    login->next_rpc_time = client->now + fmax(reply->repeat_sec, SHORTEST_REPEAT);
    manager_login_copy(&manager->login, login);
    manager->failures = 0;
    save(manager);
    log_say(client->log, LOG_INFO, NULL, _("Synchronized with account manager %s"), title(login));
}

static void back_off(struct manager *manager)
{
    struct client *client = manager->net->client;
    log_say(client->log, manager->failures ? LOG_INFO : LOG_ALERT, NULL,
            _("Account manager %s: %s"), title(&manager->attempt), manager->outcome.text);
    if (!text_equal(manager->attempt.url, manager->login.url))
        return;
    double most = fmin(SHORTEST_WAIT * exp2(++manager->failures), DAY);
    manager->login.next_rpc_time = client->now + rng_between(&client->rng, most / 2, most);
}

static void conclude(struct manager *manager)
{
    struct manager_reply reply = { 0 };
    struct error *error = &manager->call.error;
    manager_login_copy(&reply.login, &manager->attempt);
    bool ok = !error->code && manager_reply_read(&manager->call.reply, &reply, error) &&
              check_key(&reply, error);
    manager->outcome = ok || manager->disowned ? (struct error){ 0 } : *error;
    if (!manager->disowned && ok)
        obey(manager, &reply);
    else if (!manager->disowned)
        back_off(manager);
    manager_reply_free(&reply);
    manager_login_free(&manager->attempt);
    http_call_reset(&manager->call);
    manager->ended = manager->disowned = false;
    manager->calling = manager->wish.url;
}

static void on_done(struct http_call *call)
{
    OWNER(call, struct manager, call)->ended = true;
}

static void call(struct manager *manager, const struct manager_login *login)
{
    struct client *client = manager->net->client;
    struct buf password = { 0 };
    struct error unused;
    manager_login_copy(&manager->attempt, login);
    manager->call = (struct http_call){ .url = text_format("%srpc.php", login->url),
                                        .limit = SERVER_REPLY_LIMIT,
                                        .https_only = url_is_https(login->url),
                                        .done = on_done };
    if (login->send_gui_rpc_info && manager->call.https_only &&
        fs_read("gui_rpc_auth.cfg", PASSWORD_LIMIT, &password, &unused))
        buf_truncate(&password, strcspn(buf_text(&password), "\r\n"));
    manager_request_write(client, login,
                          (struct control_address){ manager->control_port, password.data },
                          &manager->call.body);
    buf_free(&password);
    manager->calling = true;
    http_start(manager->net->http, &manager->call, &client->settings.options);
}

/* A dynamic manager may have another project for a device that has nothing to do. */
static double starved_at(struct manager *manager)
{
    const struct client *client = manager->net->client;
    if (!manager->login.dynamic || manager->failures || !client->plan.idle) {
        manager->idle_since = 0;
        manager->idle_calls = 0;
        return INFINITY;
    }
    if (manager->idle_since <= 0 || manager->idle_since > client->now)
        manager->idle_since = client->now;
    return manager->idle_since + fmin(SHORTEST_WAIT * exp2(manager->idle_calls), DAY);
}

void manager_take_reply(struct manager *manager)
{
    if (manager->ended)
        conclude(manager);
}

double manager_review(struct manager *manager)
{
    const struct client *client = manager->net->client;
    /* A manager chooses projects by the host's devices. */
    if (manager->attempt.url || client->finding_devices || client->quitting)
        return INFINITY;
    if (manager->wish.url) {
        call(manager, &manager->wish);
        manager_login_free(&manager->wish);
        return INFINITY;
    }
    if (!manager_login_is_usable(&manager->login) ||
        client_suspend_reason(client, ACTIVITY_NETWORK))
        return INFINITY;
    double starved = starved_at(manager), due = fmin(manager->login.next_rpc_time, starved);
    if (due > client->now)
        return due;
    manager->idle_calls += starved <= client->now;
    manager->idle_since = 0;
    call(manager, &manager->login);
    return INFINITY;
}

static void set_password(struct manager_login *login, const char *password)
{
    struct buf secret = { 0 };
    buf_puts(&secret, password);
    for (const char *at = login->login; *at; at++)
        buf_putc(&secret, text_lower(*at));
    text_set(&login->password_hash, text_starts(password, "hash:")
                                        ? password + strlen("hash:")
                                        : md5_of(secret.data, secret.size).text);
    text_set(&login->authenticator, NULL);
    buf_free(&secret);
}

bool manager_join(struct manager *manager, const char *url, const char *name, const char *password,
                  struct error *error)
{
    if (!*name || !*password)
        return error_set(error, ERR_INVALID, _("an account manager needs a name and a password"));
    char *canonical = url_canonical(url, error);
    if (!canonical)
        return false;
    manager_login_free(&manager->wish);
    if (text_equal(canonical, manager->login.url))
        manager_login_copy(&manager->wish, &manager->login);
    text_set(&manager->wish.url, canonical);
    text_set(&manager->wish.login, name);
    set_password(&manager->wish, password);
    free(canonical);
    manager->calling = true;
    return true;
}

bool manager_sync(struct manager *manager, struct error *error)
{
    if (!manager_login_is_usable(&manager->login))
        return error_set(error, ERR_NOT_FOUND, _("no account manager is joined"));
    manager_login_copy(&manager->wish, &manager->login);
    manager->calling = true;
    return true;
}

static void hang_up(struct manager *manager)
{
    manager_login_free(&manager->wish);
    manager->disowned = manager->calling = manager->attempt.url;
    if (manager->attempt.url)
        http_cancel(manager->net->http, &manager->call);
}

void manager_leave(struct manager *manager)
{
    struct client *client = manager->net->client;
    hang_up(manager);
    if (manager->login.url)
        log_say(client->log, LOG_INFO, NULL, _("Left account manager %s"), title(&manager->login));
    manager_login_free(&manager->login);
    manager->outcome.code = manager->failures = 0;
    command_unmanage(client);
    command_set_venue(client, NULL);
    save(manager);
}

void manager_enrol(struct manager *manager, const char *url, const char *name, const char *password)
{
    struct manager_login *login = &manager->login, wanted = { 0 };
    if (login->url && !text_equal(url, login->url))
        manager_leave(manager);
    manager_login_copy(&wanted, login);
    text_set(&wanted.url, url);
    text_set(&wanted.login, name);
    set_password(&wanted, password);
    if (manager->failures || !text_equal(name, login->login) ||
        !text_equal(wanted.password_hash, login->password_hash)) {
        hang_up(manager);
        wanted.next_rpc_time = manager->failures = 0;
        manager_login_copy(login, &wanted);
        save(manager);
    }
    manager_login_free(&wanted);
}

void manager_open(struct manager *manager, struct net *net, struct config *config, int control_port)
{
    manager->net = net;
    manager->config = config;
    manager->control_port = control_port;
    manager_configure(manager);
}

void manager_close(struct manager *manager)
{
    hang_up(manager);
    while (manager->unsaved || (manager->attempt.url && !manager->ended))
        uv_run(manager->net->loop, UV_RUN_ONCE);
    manager_take_reply(manager);
    manager_login_free(&manager->login);
    fields_free(project_init_fields, &manager->project_init);
}
