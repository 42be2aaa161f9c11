/* When the account manager is called, and what follows from its reply. */
#include <math.h>

#include "client/core/projects/projects.h"

#define SHORTEST_WAIT 600.0 /* after a failure, or before an idle device makes it call */
#define SHORTEST_REPEAT 60.0

static const char *title(const struct manager_login *login)
{
    return login->name ? login->name : login->url;
}

static void save(struct client *client)
{
    client->ports.manager.save(client->ports.manager.self, &client->manager.login);
}

/* The first signing key that the manager sends is kept, and a reply with any other is refused. */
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

static void set_venue(struct client *client, const char *venue)
{
    text_set(&client->machine.venue, venue);
    record_changed(client, &client->machine.record);
}

bool account_manager_sets_prefs(const struct client *client)
{
    const struct account_manager *manager = &client->manager;
    const char *source = client->settings.prefs.source_project;
    return manager_login_is_usable(&manager->login) &&
           (manager->gave_prefs || (source && url_same_project(source, manager->login.url)));
}

/* The port saves them. A project that the same reply attaches may answer before they are read. */
static void take_prefs(struct client *client, const struct manager_reply *reply)
{
    const struct manager_login *login = &reply->login;
    if (login->dynamic || reply->prefs_time > client->settings.prefs.mod_time)
        client->manager.gave_prefs =
            !reply->prefs_source || url_same_project(reply->prefs_source, login->url);
    client->ports.manager.offer_prefs(client->ports.manager.self, login, reply->global_preferences);
}

static void take_reply(struct client *client, struct manager_reply *reply)
{
    struct account_manager *manager = &client->manager;
    struct manager_login *login = &reply->login;
    if (!text_equal(login->url, manager->login.url))
        managed_release_all(client);
    for (size_t i = 0; i < reply->messages.count; i++)
        say(client, NULL, LOG_ALERT, "%s: %s", title(login), reply->messages.items[i]);
    for (size_t i = 0; i < reply->problems.count; i++)
        say(client, NULL, LOG_FAULT, "%s", reply->problems.items[i]);
    managed_take_accounts(client, reply);
    /* A manager gets totals only once it has said that it is dynamic. */
    if (manager->attempt.dynamic || !login->dynamic)
        managed_detach_finished(client);
    if (reply->global_preferences)
        take_prefs(client, reply);
    if (reply->host_venue)
        set_venue(client, reply->host_venue);
    if (login->authenticator)
        text_set(&login->password_hash, NULL);
    text_set(&login->previous_host_cpid, client->machine.info.host_cpid);
    login->next_rpc_time = client_wall_now(client) + fmax(reply->repeat_sec, SHORTEST_REPEAT);
    manager->due = login->next_rpc_time - client->wall_offset;
    manager->failures = 0;
    manager_login_copy(&manager->login, login);
    save(client);
    say(client, NULL, LOG_INFO, _("Synchronized with account manager %s"), title(login));
}

static void back_off(struct client *client)
{
    struct account_manager *manager = &client->manager;
    say(client, NULL, manager->failures ? LOG_INFO : LOG_ALERT, _("Account manager %s: %s"),
        title(&manager->attempt), manager->outcome.message);
    if (!text_equal(manager->attempt.url, manager->login.url))
        return;
    manager->due =
        client->now + backoff_doubling(&client->rng, ++manager->failures, SHORTEST_WAIT, DAY);
}

void account_manager_on_reply(struct client *client, struct manager_reply *reply,
                              const struct error *error)
{
    struct account_manager *manager = &client->manager;
    operation_end(client, NULL);
    manager->outcome = manager->state == MANAGER_CALLING ? *error : (struct error){ 0 };
    if (manager->state == MANAGER_CALLING && !error->code && check_key(reply, &manager->outcome))
        take_reply(client, reply);
    else if (manager->state == MANAGER_CALLING)
        back_off(client);
    manager_login_free(&manager->attempt);
    manager->state = MANAGER_IDLE;
}

static void call(struct client *client, const struct manager_login *login)
{
    manager_login_copy(&client->manager.attempt, login);
    client->manager.state = MANAGER_CALLING;
    managed_prepare_totals(client);
    operation_begin(client, NULL);
    client->ports.manager.call(client->ports.manager.self, &client->manager.attempt);
}

void account_manager_hang_up(struct client *client)
{
    manager_login_free(&client->manager.asked);
    if (client->manager.state != MANAGER_CALLING)
        return;
    client->manager.state = MANAGER_CANCELLING;
    client->ports.manager.cancel(client->ports.manager.self);
}

/* When to call early because a device is idle: a dynamic manager may have another project for
 * it. */
static double starved_at(struct client *client)
{
    struct account_manager *manager = &client->manager;
    if (!manager->login.dynamic || manager->failures || !client->plan.idle) {
        manager->idle_since = 0;
        manager->idle_calls = 0;
        return INFINITY;
    }
    if (manager->idle_since <= 0)
        manager->idle_since = client->now;
    return manager->idle_since + fmin(SHORTEST_WAIT * exp2(manager->idle_calls), DAY);
}

double account_manager_review(struct client *client)
{
    struct account_manager *manager = &client->manager;
    /* A manager chooses projects by the host's devices. */
    if (manager->state != MANAGER_IDLE || client->finding_devices || client->quitting)
        return INFINITY;
    if (manager->asked.url) {
        call(client, &manager->asked);
        manager_login_free(&manager->asked);
        return INFINITY;
    }
    if (!manager_login_is_usable(&manager->login) ||
        client_suspend_reason(client, ACTIVITY_NETWORK))
        return INFINITY;
    double starved = starved_at(client), due = fmin(manager->due, starved);
    if (due > client->now)
        return due;
    manager->idle_calls += starved <= client->now;
    manager->idle_since = 0;
    call(client, &manager->login);
    return INFINITY;
}

void account_manager_note_clock_step(struct client *client, double seconds)
{
    if (client->manager.login.next_rpc_time <= 0)
        return;
    client->manager.login.next_rpc_time += seconds;
    save(client);
}

void command_take_manager_login(struct client *client, const struct manager_login *login)
{
    struct account_manager *manager = &client->manager;
    bool is_same = text_equal(login->url, manager->login.url);
    if (!is_same ||
        (!manager->failures && fabs(login->next_rpc_time - manager->login.next_rpc_time) > SLACK))
        manager->due = login->next_rpc_time - client->wall_offset;
    if (login->url && !manager->login.url && !manager_login_is_usable(login))
        say(client, NULL, LOG_ALERT,
            _("The account manager %s needs your login: boinccmd --acct_mgr attach"), title(login));
    if (!login->url)
        managed_release_all(client);
    manager_login_copy(&manager->login, login);
}

static void set_password(struct manager_login *login, const char *password)
{
    struct hex128 hash = md5_of_account(password, login->login);
    text_set(&login->password_hash,
             text_starts(password, "hash:") ? password + strlen("hash:") : hash.text);
    text_set(&login->authenticator, NULL);
}

bool command_join_manager(struct client *client, const char *url, const char *name,
                          const char *password, struct error *error)
{
    struct manager_login *asked = &client->manager.asked;
    if (!*name || !*password)
        return error_set(error, ERR_INVALID, _("an account manager needs a name and a password"));
    char *canonical = url_canonical(url, error);
    if (!canonical)
        return false;
    manager_login_free(asked);
    if (text_equal(canonical, client->manager.login.url))
        manager_login_copy(asked, &client->manager.login);
    text_set(&asked->url, canonical);
    text_set(&asked->login, name);
    set_password(asked, password);
    free(canonical);
    return true;
}

bool command_sync_manager(struct client *client, struct error *error)
{
    if (!manager_login_is_usable(&client->manager.login))
        return error_set(error, ERR_NOT_FOUND, _("no account manager is joined"));
    manager_login_copy(&client->manager.asked, &client->manager.login);
    return true;
}

void command_cancel_manager_call(struct client *client)
{
    account_manager_hang_up(client);
}

void command_leave_manager(struct client *client)
{
    struct account_manager *manager = &client->manager;
    account_manager_hang_up(client);
    if (manager->login.url)
        say(client, NULL, LOG_INFO, _("Left account manager %s"), title(&manager->login));
    manager_login_free(&manager->login);
    manager->outcome.code = manager->failures = 0;
    managed_release_all(client);
    set_venue(client, NULL);
    save(client);
}

void command_enrol_manager(struct client *client, const char *url, const char *name,
                           const char *password)
{
    struct account_manager *manager = &client->manager;
    struct manager_login *login = &manager->login, wanted = { 0 };
    if (login->url && !text_equal(url, login->url))
        command_leave_manager(client);
    manager_login_copy(&wanted, login);
    text_set(&wanted.url, url);
    text_set(&wanted.login, name);
    set_password(&wanted, password);
    if (manager->failures || !text_equal(name, login->login) ||
        !text_equal(wanted.password_hash, login->password_hash)) {
        account_manager_hang_up(client);
        manager->due = wanted.next_rpc_time = manager->failures = 0;
        manager_login_copy(login, &wanted);
        save(client);
    }
    manager_login_free(&wanted);
}
