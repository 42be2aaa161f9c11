/* The operations on the account manager, the proxy, project_init.xml and the transfer history. */
#include "client/control/operations.h"
#include "client/net/net.h"

bool handle_acct_mgr_info(struct call *call)
{
    const struct manager_login *login = &call->client->manager.login;
    xml_text(call->out, "acct_mgr_url", login->url);
    xml_text(call->out, "acct_mgr_name", login->name);
    xml_flag(call->out, "have_credentials", manager_login_is_usable(login));
    xml_flag(call->out, "cookie_required", login->cookie_required);
    if (login->cookie_required)
        xml_text(call->out, "cookie_failure_url", login->cookie_failure_url);
    return true;
}

bool handle_acct_mgr_rpc(struct call *call)
{
    const char *url = xml_child_text(call->request, "url");
    if (xml_child_flag(call->request, "use_config_file"))
        return command_sync_manager(call->client, &call->error);
    if (*url)
        return command_join_manager(call->client, url, xml_child_text(call->request, "name"),
                                    xml_child_text(call->request, "password"), &call->error);
    if (!xml_child(call->request, "url"))
        return error_set(&call->error, ERR_URL, "bad arg");
    command_leave_manager(call->client);
    return true;
}

/* What went wrong in a volunteer's words, as a message. */
static struct message explain(const struct error *error)
{
    const char *known = server_error_text(error->code);
    if (error->code == ERR_HTTP_PERMANENT || error->code == ERR_XML)
        return message_format(_("No account manager answers at this address (%s)"), error->message);
    bool is_bare = strstr(error->text, "it answered with error");
    return message_format("%s", known && is_bare ? message_of(known).text : error->message);
}

bool handle_acct_mgr_rpc_poll(struct call *call)
{
    const struct account_manager *manager = &call->client->manager;
    bool calling = manager->state != MANAGER_IDLE || manager->asked.url;
    if (!calling && manager->outcome.code)
        call_write_message(call, call->out, "message", manager->outcome.message);
    if (!calling && manager->outcome.code && call->viewer.extended)
        call_write_message(call, call->out, "explanation", explain(&manager->outcome).text);
    xml_int(call->out, "error_num", calling ? ERR_IN_PROGRESS : manager->outcome.code);
    return true;
}

bool handle_acct_mgr_rpc_cancel(struct call *call)
{
    command_cancel_manager_call(call->client);
    return true;
}

bool handle_get_project_init_status(struct call *call)
{
    const struct project_init *init = &call->hooks->manager->project_init;
    fields_write(project_init_fields, IN_GUI, init, call->out);
    xml_flag(call->out, "has_account_key", init->account_key);
    return true;
}

bool handle_get_proxy_settings(struct call *call)
{
    const struct client *client = call->client;
    fields_write_in("proxy_info", proxy_fields, IN_GUI,
                    proxy_choose(&client->settings.options, &client->machine.proxy), call->out);
    return true;
}

bool handle_set_proxy_settings(struct call *call)
{
    struct client *client = call->client;
    struct proxy proxy = { 0 };
    const struct xml_node *info = xml_child(call->request, "proxy_info");
    bool ok = info ? fields_read(proxy_fields, IN_GUI, &proxy, info, &call->error)
                   : error_set(&call->error, ERR_INVALID, "Missing proxy_info");
    if (ok) {
        command_set_proxy(client, &proxy);
        call->hooks->reconfigure(call->hooks->context);
    }
    if (ok && proxy_choose(&client->settings.options, &proxy) != &proxy)
        log_say(client->log, LOG_ALERT, NULL,
                _("The proxy in cc_config.xml wins over the one that was just set"));
    fields_free(proxy_fields, &proxy);
    return ok;
}

bool handle_get_daily_xfer_history(struct call *call)
{
    traffic_write(&call->client->traffic, call->out);
    return true;
}
