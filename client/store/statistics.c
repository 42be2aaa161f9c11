#include <math.h>

#include "client/store/store.h"
#include "lib/xml/xml.h"

enum { FILE_LIMIT = 16 << 20 };

struct day {
    double day, user_total_credit, user_expavg_credit, host_total_credit, host_expavg_credit;
};

#define FIGURE(member) FIELD(struct day, member, EVERYWHERE)
static const struct field day_fields[] = {
    FIGURE(day),
    FIGURE(user_total_credit),
    FIGURE(user_expavg_credit),
    FIGURE(host_total_credit),
    FIGURE(host_expavg_credit),
    { 0 },
};

struct ledger {
    struct entry entry;
    char *url, *path;
    struct day *days;
    size_t count;
    double contact; /* the project's last, as noted */
    bool stays;     /* the file does, when the project goes */
};

static bool take_day(void *context, const struct xml_node *node, struct error *error)
{
    struct ledger *ledger = context;
    struct day day = { 0 };
    if (xml_is(node, "daily_statistics") && fields_read(day_fields, IN_FILE, &day, node, error))
        *ARRAY_ADD(ledger->days, ledger->count) = day;
    error->code = 0;
    return true;
}

/* A file that is cut short still gives the days before the cut, and a copy of it is kept. */
static struct ledger *open_ledger(struct statistics *statistics, const struct project *project)
{
    static const struct xml_dialect dialect = { .root = "project_statistics" };
    struct ledger *ledger = NEW(struct ledger);
    ledger->url = xstrdup(project->url);
    ledger->path = text_format("statistics_%s.xml", project->escaped);
    ledger->contact = project->last_contact;
    index_add(&statistics->ledgers, &ledger->entry, ledger->url);
    struct buf text = { 0 };
    struct error unused;
    if (fs_read(ledger->path, FILE_LIMIT, &text, &unused)) {
        struct xml_reader *reader = xml_reader_new(&dialect);
        xml_reader_stream(reader, 1, take_day, ledger);
        char *kept = text_format("unreadable/%s", ledger->path);
        if (!xml_reader_finish(reader, text.data, text.size, &unused) && text.size)
            file_writer_replace(statistics->writer, kept, &text);
        free(kept);
        xml_reader_free(reader);
    }
    buf_free(&text);
    return ledger;
}

static void close_ledger(struct statistics *statistics, struct ledger *ledger)
{
    index_remove(&statistics->ledgers, &ledger->entry);
    free(ledger->url);
    free(ledger->path);
    free(ledger->days);
    free(ledger);
}

static void write_ledger(const struct ledger *ledger, struct buf *out)
{
    xml_open(out, "project_statistics");
    xml_text(out, "master_url", ledger->url);
    for (size_t i = 0; i < ledger->count; i++)
        fields_write_in("daily_statistics", day_fields, EVERYWHERE, &ledger->days[i], out);
    xml_close(out, "project_statistics");
}

/* Says whether anything has changed. */
static bool note_day(struct ledger *ledger, const struct client *client,
                     const struct account_info *account)
{
    struct day today = { floor(client_wall_now(client) / DAY) * DAY, account->user_total_credit,
                         account->user_expavg_credit, account->host_total_credit,
                         account->host_expavg_credit };
    double oldest = today.day - DAY * client->settings.options.save_stats_days;
    bool known = false;
    size_t kept = 0, count = ledger->count;
    for (size_t i = 0; i < count; i++) {
        const struct day *day = &ledger->days[i];
        known = day->day == today.day && day->user_total_credit == today.user_total_credit &&
                day->host_total_credit == today.host_total_credit;
        if (day->day >= oldest && day->day < today.day)
            ledger->days[kept++] = *day;
    }
    ledger->count = kept;
    *ARRAY_ADD(ledger->days, ledger->count) = today;
    return !known || ledger->count != count;
}

void statistics_review(struct statistics *statistics, const struct client *client)
{
    for (size_t i = 0; i < client_project_count(client); i++) {
        const struct project *project = client_project(client, i);
        struct ledger *ledger = INDEX_FIND(&statistics->ledgers, project->url, struct ledger);
        if (!ledger)
            ledger = open_ledger(statistics, project);
        bool is_known = project->hostid || project->account.userid;
        bool is_news = is_known && ledger->contact != project->last_contact;
        ledger->stays = project->keeps_files || !is_known;
        ledger->contact = project->last_contact;
        if (is_news && note_day(ledger, client, &project->account)) {
            struct buf text = { 0 };
            write_ledger(ledger, &text);
            file_writer_replace(statistics->writer, ledger->path, &text);
        }
    }
    if (index_count(&statistics->ledgers) == client_project_count(client))
        return;
    INDEX_EACH (ledger, &statistics->ledgers, struct ledger) {
        const struct project *project = client_find_project(client, ledger->url);
        if (!project && !ledger->stays)
            file_writer_remove(statistics->writer, ledger->path);
        if (!project || !text_equal(project->url, ledger->url))
            close_ledger(statistics, ledger);
    }
}

void statistics_write(const struct statistics *statistics, const struct project *project,
                      struct buf *out)
{
    const struct ledger *ledger = INDEX_FIND(&statistics->ledgers, project->url, struct ledger);
    if (ledger && ledger->count)
        write_ledger(ledger, out);
}

void statistics_free(struct statistics *statistics)
{
    INDEX_EACH (ledger, &statistics->ledgers, struct ledger)
        close_ledger(statistics, ledger);
}
