/* Sets up the core's net port. */
#include "client/net/private.h"

#include "config.h"

static void start_transfer(void *self, struct transfer *transfer)
{
    (transfer_is_upload(transfer) ? net_upload : net_download)(self, transfer);
}

static void cancel(const struct net *net, struct http_call *call)
{
    if (call)
        http_cancel(net->http, call);
}

static void cancel_transfer(void *self, struct transfer *transfer)
{
    cancel(self, transfer->call);
}

static void cancel_contact(void *self, struct project *project)
{
    cancel(self, project->contact.call);
}

struct net_progress net_progress(const struct transfer *transfer)
{
    const struct http_call *call = transfer->call;
    double moved = call ? (double)call->moved : 0;
    return (struct net_progress){ .done = moved + (call ? (double)call->offset : 0),
                                  .moved = moved };
}

static const char bundle[] = "ca-bundle.crt";

void net_check_files(struct config *config)
{
    enum { BUNDLE_LIMIT = 16 << 20 };
    struct buf text = { 0 };
    struct error error;
    if (!config_needs(config, bundle))
        return;
    if (!fs_read(bundle, BUNDLE_LIMIT, &text, &error))
        log_say(config->log, LOG_ALERT, NULL, "%s", error.message);
    else if (!strstr(buf_text(&text), "CERTIFICATE-----"))
        log_say(config->log, LOG_ALERT, NULL, _("%s holds no PEM certificate"), bundle);
    buf_free(&text);
}

struct net *net_open(uv_loop_t *loop, struct client *client, struct file_writer *writer)
{
    const struct strings *platforms = &client->machine.info.platforms;
    /* Some projects' firewalls let in only a user agent of BOINC's form. */
    char *agent =
        text_format("BOINC client (%s " BOINC_VERSION ") " PACKAGE_NAME "/" PACKAGE_VERSION,
                    platforms->count ? platforms->items[0] : "");
    struct net *net = NEW(struct net);
    struct http_observer observer = { net, traffic_count, traffic_note };
    *net =
        (struct net){ .loop = loop,
                      .client = client,
                      .writer = writer,
                      .traffic_saved = client->now,
                      .http = http_new(loop, agent, fs_exists(bundle) ? bundle : NULL, observer) };
    traffic_load(client);
    net_configure(net);
    free(agent);
    client->ports.net = (struct net_port){ .self = net,
                                           .read_master = net_read_master,
                                           .call_scheduler = net_call_scheduler,
                                           .cancel_contact = cancel_contact,
                                           .transfer = start_transfer,
                                           .cancel_transfer = cancel_transfer };
    return net;
}

void net_configure(struct net *net)
{
    const struct client *client = net->client;
    http_configure(net->http, &client->settings,
                   proxy_choose(&client->settings.options, &client->machine.proxy));
}

void net_close(struct net *net)
{
    trickle_copies_close(net);
    traffic_save(net);
    strings_free(&net->distrusted);
    http_free(net->http);
    free(net);
}
