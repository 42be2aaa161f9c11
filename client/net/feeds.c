/* Polls RSS feeds, and keeps a notice for each recent item. */
#include <curl/curl.h>
#include <math.h>

#include "client/net/net.h"

#define ITEM_LIFE (30 * DAY)
#define SHORTEST_INTERVAL HOUR

enum { FEEDS_MOST = 10, ITEMS_MOST = 50, DESCRIPTION_LONGEST = 64 << 10 };

struct feed {
    struct http_call call;
    struct feeds *feeds;
    char *url;
    char *publisher; /* the name of the project or the account manager */
    double interval, due;
    bool calling;
    bool dropped; /* it is freed when its call ends */
};

struct publisher {
    struct entry entry;
    char *url, *list; /* the <rss_feeds> that `items` were made from */
    struct feed **items;
    size_t count;
    bool present; /* the current review has met it */
};

static void raise_item(const struct feed *feed, const struct xml_node *item)
{
    struct client *client = feed->feeds->net->client;
    time_t published = curl_getdate(xml_child_text(item, "pubDate"), NULL);
    struct notice notice = { .project_name = feed->publisher,
                             .source = feed->url,
                             .create_time =
                                 published > 0 ? (double)published : client_wall_now(client),
                             .arrival_time = client_wall_now(client),
                             .is_private = xml_child_flag(item, "is_private"),
                             .is_html = true };
    static const struct field fields[] = {
        FIELD(struct notice, title, FROM_SERVER),    FIELD(struct notice, link, FROM_SERVER),
        FIELD(struct notice, guid, FROM_SERVER),     FIELD(struct notice, description, FROM_SERVER),
        FIELD(struct notice, category, FROM_SERVER), { 0 },
    };
    struct error unused;
    fields_read(fields, FROM_SERVER, &notice, item, &unused);
    if (!notice.description)
        notice.description = xstrdup(text_or_empty(notice.title));
    if (notice.create_time > client_wall_now(client) - ITEM_LIFE &&
        strlen(notice.description) < DESCRIPTION_LONGEST)
        notices_raise(&client->log->notices, &notice);
    fields_free(fields, &notice);
}

/* Raises a notice for each item, and withdraws those of items that are gone. */
static bool read_items(const struct feed *feed, const struct buf *text, struct error *error)
{
    static const char *const texts[] = { "title", "link", "guid", "description", NULL };
    static const struct xml_dialect dialect = { "rss", texts, NULL, 0 };
    static const char *const parents[] = { "channel", "item", "image", NULL };
    static const struct xml_outline outline = { .flat_depth = 3, .parents = parents };
    struct notices *notices = &feed->feeds->net->client->log->notices;
    struct xml_reader *reader = xml_reader_new(&dialect);
    xml_reader_forgive(reader, &outline);
    const struct xml_node *root = xml_reader_finish(reader, text->data, text->size, error);
    const struct xml_node *items[ITEMS_MOST];
    size_t count = 0;
    XML_EACH (node, xml_child(root, "channel"))
        if (xml_is(node, "item") && count < ITEMS_MOST)
            items[count++] = node;
    if (root) {
        notices_mark(notices, feed->publisher, feed->url);
        while (count) /* a feed has the newest first */
            raise_item(feed, items[--count]);
        notices_sweep(notices);
    }
    xml_reader_free(reader);
    return root != NULL;
}

static void feed_free(struct feed *feed)
{
    free(feed->url);
    free(feed->publisher);
    free(feed);
}

static void on_done(struct http_call *call)
{
    struct feed *feed = OWNER(call, struct feed, call);
    struct log *log = feed->feeds->net->client->log;
    bool ok = feed->dropped || (!call->error.code && read_items(feed, &call->reply, &call->error));
    if (!ok)
        feed->due += SHORTEST_INTERVAL - feed->interval;
    if (log->flags.notice_debug && !feed->dropped)
        log_say(log, LOG_INFO, feed->publisher, "[notice] feed: %s",
                ok ? "read" : call->error.message);
    http_call_reset(call);
    feed->calling = false;
    feed->feeds->calls--;
    if (feed->dropped)
        feed_free(feed);
}

static void drop_feeds(struct publisher *publisher)
{
    for (size_t i = 0; i < publisher->count; i++) {
        struct feed *feed = publisher->items[i];
        const struct net *net = feed->feeds->net;
        notices_mark(&net->client->log->notices, feed->publisher, feed->url);
        notices_sweep(&net->client->log->notices);
        if ((feed->dropped = feed->calling))
            http_cancel(net->http, &feed->call);
        else
            feed_free(feed);
    }
    free(publisher->items);
    publisher->items = NULL;
    publisher->count = 0;
}

static void list_feeds(struct feeds *feeds, struct publisher *publisher, const char *name)
{
    static const char *const texts[] = { "url", NULL };
    static const struct xml_dialect dialect = { "rss_feeds", texts, NULL, 0 };
    static const char *const records[] = { "rss_feed", NULL };
    static const struct xml_outline outline = { 2, records, records };
    struct error unused;
    struct xml_reader *reader = NULL;
    const struct xml_node *root =
        block_read(&reader, &dialect, &outline, text_or_empty(publisher->list), &unused);
    XML_EACH (node, root) {
        double interval = DAY;
        if (!*xml_child_text(node, "url") || publisher->count == FEEDS_MOST)
            continue;
        text_to_real(xml_child_text(node, "poll_interval"), &interval);
        struct feed *feed = *ARRAY_ADD(publisher->items, publisher->count) = NEW(struct feed);
        feed->feeds = feeds;
        feed->url = xstrdup(xml_child_text(node, "url"));
        feed->publisher = xstrdup(name);
        feed->interval = fmax(interval, SHORTEST_INTERVAL);
    }
    xml_reader_free(reader);
}

static double poll_feed(struct feed *feed)
{
    struct net *net = feed->feeds->net;
    const struct client *client = net->client;
    if (feed->calling || client_suspend_reason(client, ACTIVITY_NETWORK))
        return INFINITY;
    if (feed->due > client->now && feed->due <= client->now + feed->interval)
        return feed->due;
    feed->due = client->now + feed->interval;
    feed->calling = true;
    feed->feeds->calls++;
    feed->call = (struct http_call){ .url = xstrdup(feed->url),
                                     .limit = SERVER_REPLY_LIMIT,
                                     .done = on_done };
    http_start(net->http, &feed->call, &client->settings.options);
    return INFINITY;
}

static double review(struct feeds *feeds, const char *url, const char *name, const char *list)
{
    if (!list || feeds->net->client->settings.options.no_info_fetch)
        return INFINITY;
    struct publisher *publisher = INDEX_FIND(&feeds->publishers, url, struct publisher);
    if (!publisher) {
        publisher = NEW(struct publisher);
        publisher->url = xstrdup(url);
        index_add(&feeds->publishers, &publisher->entry, publisher->url);
    }
    publisher->present = true;
    if (!text_equal(publisher->list, list)) {
        drop_feeds(publisher);
        text_set(&publisher->list, list);
        list_feeds(feeds, publisher, name);
    }
    double due = INFINITY;
    for (size_t i = 0; i < publisher->count; i++)
        due = fmin(due, poll_feed(publisher->items[i]));
    return due;
}

static void drop_absent(struct feeds *feeds)
{
    INDEX_EACH (publisher, &feeds->publishers, struct publisher)
        if (publisher->present) {
            publisher->present = false;
        } else {
            drop_feeds(publisher);
            index_remove(&feeds->publishers, &publisher->entry);
            free(publisher->url);
            free(publisher->list);
            free(publisher);
        }
}

double feeds_review(struct feeds *feeds, const struct manager_login *manager)
{
    const struct client *client = feeds->net->client;
    double due = manager->url
                     ? review(feeds, manager->url, manager->name ? manager->name : manager->url,
                              manager->rss_feeds)
                     : INFINITY;
    for (size_t i = 0; !manager->no_project_notices && i < client_project_count(client); i++) {
        const struct project *project = client_project(client, i);
        due = fmin(due, review(feeds, project->url, project_title(project), project->feeds));
    }
    drop_absent(feeds);
    return due;
}

void feeds_close(struct feeds *feeds)
{
    drop_absent(feeds);
    while (feeds->calls)
        uv_run(feeds->net->loop, UV_RUN_ONCE);
}
