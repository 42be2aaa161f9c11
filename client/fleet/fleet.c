/* The list of hosts: adding and removing them, and sending them errands. */
#include "client/fleet/private.h"

enum { HOSTS_MOST = 250, PASSWORD_LONGEST = 1000 };

struct errand *errand_new(enum errand_kind kind, const char *request, struct fleet_caller caller)
{
    struct errand *errand = NEW(struct errand);
    errand->kind = kind;
    errand->caller = caller;
    text_set(&errand->request, request);
    return errand;
}

void errand_free(struct errand *errand)
{
    free(errand->request);
    buf_free(&errand->reply);
    free(errand);
}

void errand_finish(struct errand *errand)
{
    if (errand->caller.done)
        errand->caller.done(errand->caller.context, &errand->reply, &errand->error);
    errand_free(errand);
}

struct remote_host *remote_host_new(struct fleet *fleet, const struct host_login *login)
{
    struct remote_host *host = NEW(struct remote_host);
    host->fleet = fleet;
    fields_copy(host_login_fields, IN_FILE, &host->login, login);
    return host;
}

static void remote_host_free(struct remote_host *host)
{
    if (link_is_listed(&host->link))
        list_remove(&host->fleet->candidates, &host->link);
    else
        index_remove(&host->fleet->hosts, &host->entry);
    if (host->courier)
        courier_dismiss(host->courier);
    fields_free(host_login_fields, &host->login);
    buf_free(&host->summary);
    free(host);
}

/* Says what the user can do about a host that would not let this one in. */
static void add_remedy(struct error *error, bool is_new)
{
    struct error cause = *error;
    bool is_shut = cause.code == ERR_CONNECT || cause.code == ERR_READ;
    if (cause.code == ERR_KEY_CHANGED)
        error_set(error, cause.code,
                  _("%s. If you have set that host up anew, remove it here and add it again"),
                  cause.message);
    else if (cause.code == ERR_AUTHENTICATOR && !is_new)
        error_set(error, cause.code, _("%s. Add the host again, with its new password"),
                  cause.message);
    else if (is_shut && is_new)
        error_set(error, cause.code,
                  _("%s. If it runs Gleaner, run \"boinccmd --remote_control on\" there. If it "
                    "runs BOINC, name this host in its remote_hosts.cfg"),
                  cause.message);
}

static bool has_room_for(const struct fleet *fleet, const char *address, struct error *error)
{
    return index_count(&fleet->hosts) < HOSTS_MOST || index_find(&fleet->hosts, address) ||
           error_set(error, ERR_TOO_BIG, _("the list holds at most %d hosts"), HOSTS_MOST);
}

/* Puts a candidate that has been checked on the list, in place of any host with its address. */
static void take_check(struct remote_host *host, struct errand *errand)
{
    struct fleet *fleet = host->fleet;
    const char *address = host->login.address;
    if (errand->error.code || !has_room_for(fleet, address, &errand->error)) {
        if (errand->error.code == ERR_UNENCRYPTED) {
            xml_flag(&errand->reply, "needs_consent", true);
            errand->error.code = 0;
        }
        remote_host_free(host);
        errand_finish(errand);
        return;
    }
    struct remote_host *former = INDEX_FIND(&fleet->hosts, address, struct remote_host);
    if (former)
        remote_host_free(former);
    list_remove(&fleet->candidates, &host->link);
    index_add(&fleet->hosts, &host->entry, address);
    remote_host_has_answered(host);
    text_set(&host->login.key, errand->key.text);
    xml_text(&errand->reply, "address", address);
    xml_flag(&errand->reply, "encrypted", host->login.key);
    host_file_save(fleet, errand);
}

static void take_action(struct remote_host *host, const struct errand *errand)
{
    if (errand->action != host->action.number)
        return;
    host->action.is_done = true;
    host->action.error = errand->error;
}

static void on_errand_done(struct remote_host *host, struct errand *errand)
{
    if (!errand->was_answered)
        add_remedy(&errand->error, errand->kind == ERRAND_CHECK);
    if (errand->kind == ERRAND_CHECK) {
        take_check(host, errand);
        return;
    }
    if (*errand->key.text && !host->login.key) { /* Gleaner has taken BOINC's place there */
        text_set(&host->login.key, errand->key.text);
        host_file_save(host->fleet, errand_new(ERRAND_CALL, NULL, (struct fleet_caller){ 0 }));
    }
    if (errand->kind == ERRAND_POLL)
        remote_host_take_poll(host, errand);
    else if (errand->was_answered && errand_changes_host(errand))
        host->poll_due = 0;
    if (errand->kind == ERRAND_ACTION)
        take_action(host, errand);
    else if (errand->kind == ERRAND_CALL && errand->error.code && !errand->was_answered)
        error_wrap(&errand->error, "%s", host->login.address);
    errand_finish(errand);
}

void remote_host_send(struct remote_host *host, struct errand *errand)
{
    if (!host->courier)
        host->courier = courier_new(host, on_errand_done);
    courier_take(host->courier, errand);
}

/* The one spelling of a typed address, or NULL. The caller frees it. */
static char *spell_address(const char *typed, struct error *error)
{
    struct rpc_address address;
    if (!*typed)
        error_set(error, ERR_INVALID, _("the host's address is missing"));
    return *typed && rpc_address_parse(typed, &address, error) ? rpc_address_text(&address) : NULL;
}

struct remote_host *fleet_find(struct fleet *fleet, const char *typed, struct error *error)
{
    char *address = spell_address(typed, error);
    struct remote_host *host =
        address ? INDEX_FIND(&fleet->hosts, address, struct remote_host) : NULL;
    if (address && !host)
        error_set(error, ERR_NOT_FOUND, _("%.100s is not on the list of hosts"), typed);
    free(address);
    return host;
}

static bool can_change(const struct fleet *fleet, struct error *error)
{
    *error = fleet->damage;
    return !fleet->damage.code;
}

bool fleet_add(struct fleet *fleet, const struct fleet_wish *wish, struct fleet_caller caller,
               struct error *error)
{
    if (strlen(wish->password) > PASSWORD_LONGEST)
        return error_set(error, ERR_TOO_BIG, _("a password has at most %d bytes"),
                         PASSWORD_LONGEST);
    if (fleet->candidates.count >= HOSTS_MOST)
        return error_set(error, ERR_SHORTAGE, _("%d hosts are being added already"), HOSTS_MOST);
    char *address = can_change(fleet, error) ? spell_address(wish->address, error) : NULL;
    bool ok = address && has_room_for(fleet, address, error);
    if (ok) {
        /* A new password does not excuse a new key. */
        const struct remote_host *former = INDEX_FIND(&fleet->hosts, address, struct remote_host);
        struct host_login login = { address, (char *)wish->password,
                                    former ? former->login.key : NULL };
        struct remote_host *host = remote_host_new(fleet, &login);
        host->may_be_unencrypted = wish->may_be_unencrypted;
        list_append(&fleet->candidates, &host->link);
        remote_host_send(host, errand_new(ERRAND_CHECK, NULL, caller));
    }
    free(address);
    return ok;
}

bool fleet_remove(struct fleet *fleet, const char *address, struct fleet_caller caller,
                  struct error *error)
{
    struct remote_host *host = can_change(fleet, error) ? fleet_find(fleet, address, error) : NULL;
    if (!host)
        return false;
    remote_host_free(host);
    host_file_save(fleet, errand_new(ERRAND_CALL, NULL, caller));
    return true;
}

bool fleet_call(struct fleet *fleet, const char *address, const char *request,
                struct fleet_caller caller, struct error *error)
{
    struct remote_host *host = fleet_find(fleet, address, error);
    if (!host || !request_check(request, error))
        return false;
    remote_host_send(host, errand_new(ERRAND_CALL, request, caller));
    return true;
}

int64_t fleet_act(struct fleet *fleet, const struct strings *addresses, const char *request,
                  const char *language, struct error *error)
{
    for (size_t i = 0; i < addresses->count; i++)
        if (!fleet_find(fleet, addresses->items[i], error))
            return 0;
    if (!request_check(request, error))
        return 0;
    int64_t number = ++fleet->actions;
    for (size_t i = 0; i < addresses->count; i++) {
        struct remote_host *host = fleet_find(fleet, addresses->items[i], error);
        if (host->action.number == number)
            continue; /* it was named twice */
        struct errand *errand =
            errand_new(ERRAND_ACTION, request, (struct fleet_caller){ .language = language });
        errand->action = host->action.number = number;
        host->action.is_done = false;
        remote_host_send(host, errand);
    }
    return number;
}

struct fleet *fleet_open(uv_loop_t *loop, struct log *log)
{
    struct fleet *fleet = NEW(struct fleet);
    fleet->loop = loop;
    fleet->log = log;
    host_file_read(fleet);
    return fleet;
}

void fleet_close(struct fleet *fleet)
{
    LIST_EACH (host, &fleet->candidates, struct remote_host, link)
        remote_host_free(host);
    while (fleet->saving)
        uv_run(fleet->loop, UV_RUN_ONCE);
    INDEX_EACH (host, &fleet->hosts, struct remote_host)
        remote_host_free(host);
    couriers_wait(fleet);
    uv_run(fleet->loop, UV_RUN_NOWAIT); /* to free the couriers */
    free(fleet);
}
