/* What needs the user's attention, the most pressing first. */
#include <math.h>

#include "client/control/operations.h"

/* Within one rank, the newest comes first. */
enum rank {
    RANK_HOLDS_UP_WORK, /* a failing server, or a suspended network */
    RANK_LASTING,       /* a mistake in a file or a trouble of the host, until it is mended */
    RANK_EVENT,         /* something that happened in the last day */
    RANK_FROM_PROJECT,  /* what a scheduler said */
};

struct alert {
    enum rank rank;
    size_t place;
    double time, next_try; /* wall times, or 0 */
    const char *project, *project_url, *task;
    const char *command; /* boinccmd's arguments for a remedy, if one needs no project's name */
    char *text;          /* in the call's language */
};

struct alerts {
    const struct call *call;
    struct alert *items;
    size_t count;
};

static void add(struct alerts *alerts, struct alert alert, const char *message)
{
    struct buf text = { 0 };
    message_show_line(&text, alerts->call->language, message);
    alert.text = buf_take(&text);
    alert.place = alerts->count;
    *ARRAY_ADD(alerts->items, alerts->count) = alert;
}

static void add_transfers(struct alerts *alerts, const struct client *client)
{
    const struct file *latest = NULL;
    size_t count = 0;
    double next_try = INFINITY;
    LIST_EACH (transfer, &client->transfers, struct transfer, link) {
        const struct file *file = transfer->file;
        if (transfer->state != TRANSFER_WAITING)
            continue;
        count++;
        next_try = fmin(next_try, transfer->retry.key);
        if (file->failure && (!latest || file->failure_time > latest->failure_time))
            latest = file;
    }
    if (!count)
        return;
    struct message failed =
        message_plural("%zu transfer has failed, and waits to be tried again",
                       "%zu transfers have failed, and wait to be tried again", count, count);
    char *text = latest ? text_format("%s: %s: %s", failed.text, latest->name, latest->failure)
                        : xstrdup(failed.text);
    add(alerts,
        (struct alert){ .rank = RANK_HOLDS_UP_WORK,
                        .time = latest ? latest->failure_time : 0,
                        .next_try = client_wall_time(client, next_try),
                        .command = "--network_available" },
        text);
    free(text);
}

static void add_contact(struct alerts *alerts, const struct client *client,
                        const struct project *project)
{
    double next_try = project->sched.contact_after;
    add(alerts,
        (struct alert){ .rank = RANK_HOLDS_UP_WORK,
                        .time = project->failure_time,
                        .next_try = next_try > client->now ? client_wall_time(client, next_try) : 0,
                        .project = project_title(project),
                        .project_url = project->url,
                        .command = project->key_refused ? ATTACH_COMMAND : NULL },
        project->failure);
}

/* Whether the notice tells of a failed contact, which has an alert of its own. */
static bool is_of_contact(const struct client *client, const struct notice *notice)
{
    EACH_PROJECT (project, client)
        if (project->failure && notice->arrival_time > project->last_contact - 1 &&
            (text_equal(notice->project_name, project_title(project)) ||
             text_equal(notice->project_name, project->url)))
            return true;
    return false;
}

/* A notice with a source lasts until that withdraws it. Any other is an alert for a day, but after
 * a restart only if it is of a task, since the restart may have been the cure. */
static void add_notice(struct alerts *alerts, const struct client *client,
                       const struct notice *notice)
{
    bool from_project = text_equal(notice->source, NOTICE_SCHEDULER);
    bool is_past = notice->arrival_time <= client_wall_now(client) - DAY ||
                   (notice->is_restored && !notice->task);
    if (notice->is_html || (!notice->source && is_past) ||
        (from_project && is_of_contact(client, notice)))
        return;
    char *text = notice_text(notice, alerts->call->language);
    add(alerts,
        (struct alert){ .rank = from_project     ? RANK_FROM_PROJECT
                                : notice->source ? RANK_LASTING
                                                 : RANK_EVENT,
                        .time = notice->arrival_time,
                        .project = notice->project_name,
                        .task = notice->task },
        text);
    free(text);
}

static int compare_alerts(const void *one, const void *other)
{
    const struct alert *a = one, *b = other;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->time != b->time)
        return a->time > b->time ? -1 : 1;
    return (a->place < b->place) - (a->place > b->place);
}

static void write_alert(const struct alert *alert, struct buf *out)
{
    xml_open(out, "alert");
    xml_text(out, "project", alert->project);
    xml_text(out, "text", alert->text);
    if (alert->time > 0)
        xml_real(out, "time", alert->time);
    if (alert->next_try > 0)
        xml_real(out, "next_try", alert->next_try);
    if (alert->project_url)
        xml_text(out, "project_url", alert->project_url);
    if (alert->task)
        xml_text(out, "task", alert->task);
    if (alert->command)
        xml_text(out, "command", alert->command);
    xml_close(out, "alert");
}

void alerts_write(const struct call *call)
{
    const struct client *client = call->client;
    const struct cause *offline = client->limits.verdict.of[ACTIVITY_NETWORK].cause;
    struct alerts alerts = { .call = call };
    add_transfers(&alerts, client);
    if (offline)
        add(&alerts, (struct alert){ .rank = RANK_HOLDS_UP_WORK, .command = offline->remedy },
            M_("The network is suspended"));
    EACH_PROJECT (project, client)
        if (project->failure)
            add_contact(&alerts, client, project);
    INDEX_EACH (notice, &client->log->notices.all, struct notice)
        add_notice(&alerts, client, notice);
    if (alerts.count)
        qsort(alerts.items, alerts.count, sizeof *alerts.items, compare_alerts);
    for (size_t i = 0; i < alerts.count; i++) {
        write_alert(&alerts.items[i], call->out);
        free(alerts.items[i].text);
    }
    free(alerts.items);
}
