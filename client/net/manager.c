/* The core's manager port: calls the account manager, and saves its login and preferences. */
#include "client/net/net.h"

static void on_saved(void *context)
{
    struct manager *manager = context;
    manager->unsaved--;
    manager->settings_stale = true;
}

static void save(void *self, const struct manager_login *login)
{
    struct manager *manager = self;
    struct file_writer *writer = manager->config->writer;
    struct buf text = { 0 };
    if (login->url) {
        manager_login_file_write(login, &text);
        file_writer_replace(writer, MANAGER_LOGIN_FILE, &text);
        manager_url_file_write(login, &text);
        file_writer_replace(writer, MANAGER_URL_FILE, &text);
    } else {
        file_writer_remove(writer, MANAGER_URL_FILE);
        file_writer_remove(writer, MANAGER_LOGIN_FILE);
    }
    manager->unsaved++;
    file_writer_then(writer, on_saved, manager);
}

static void offer_prefs(void *self, const struct manager_login *login, const char *xml)
{
    const struct manager *manager = self;
    char *prefs = config_prefs_from(manager->net->client, login->url, xml, login->dynamic);
    if (prefs)
        file_writer_replace(manager->config->writer, PREFS_FILE,
                            &(struct buf){ prefs, strlen(prefs), strlen(prefs) + 1 });
}

static void on_done(struct http_call *call)
{
    struct client *client = OWNER(call, struct manager, call)->net->client;
    struct event event = { .kind = EVENT_MANAGER_REPLY,
                           .manager_reply = NEW(struct manager_reply),
                           .error = call->error };
    manager_login_copy(&event.manager_reply->login, &client->manager.attempt);
    if (!event.error.code)
        manager_reply_read(&call->reply, event.manager_reply, &event.error);
    http_call_reset(call);
    client_post(client, &event);
}

static bool add_stored_prefs(struct http_call *call)
{
    struct buf file = { 0 };
    struct error unused;
    if (fs_read(PREFS_FILE, SERVER_REPLY_LIMIT, &file, &unused))
        manager_request_add_prefs(&file, &call->body);
    buf_free(&file);
    return true;
}

static void call(void *self, const struct manager_login *login)
{
    struct manager *manager = self;
    const struct client *client = manager->net->client;
    struct error unused;
    manager->call = (struct http_call){ .url = text_format("%srpc.php", login->url),
                                        .limit = SERVER_REPLY_LIMIT,
                                        .https_only = url_is_https(login->url),
                                        .begin = add_stored_prefs,
                                        .done = on_done };
    struct buf tasks = { 0 };
    bool wants_tasks = login->send_tasks_all || login->send_tasks_active;
    if (wants_tasks)
        manager->write_tasks(manager->context, !login->send_tasks_all, &tasks);
    char *password = login->send_gui_rpc_info && manager->call.https_only
                         ? text_file_first_line(RPC_PASSWORD_FILE, &unused)
                         : NULL;
    manager_request_write(client, login,
                          (struct control_address){ manager->control_port, password },
                          wants_tasks ? buf_text(&tasks) : NULL, &manager->call.body);
    free(password);
    buf_free(&tasks);
    http_start(manager->net->http, &manager->call, &client->settings.options);
}

static void cancel(void *self)
{
    struct manager *manager = self;
    http_cancel(manager->net->http, &manager->call);
}

void manager_configure(struct manager *manager)
{
    struct manager_login login = { 0 };
    manager->settings_stale = false;
    config_take_project_init(manager->config, manager->net->client, &manager->project_init);
    if (config_read_manager(manager->config, &login) && !manager->unsaved)
        command_take_manager_login(manager->net->client, &login);
    manager_login_free(&login);
}

void manager_open(struct manager *manager, struct net *net, struct config *config, int control_port)
{
    manager->net = net;
    manager->config = config;
    manager->control_port = control_port;
    net->client->ports.manager = (struct manager_port){ manager, call, cancel, save, offer_prefs };
}

void manager_close(struct manager *manager)
{
    while (manager->unsaved)
        uv_run(manager->net->loop, UV_RUN_ONCE);
    fields_free(project_init_fields, &manager->project_init);
}
