/* Keeps each project's credit for each day in statistics_PROJECT.xml, which managers draw. */
#include <math.h>

#include "client/store/store.h"
#include "lib/xml/xml.h"

enum { FILE_LIMIT = 16 << 20 };

struct day {
    double day, user_total_credit, user_expavg_credit, host_total_credit, host_expavg_credit;
};

#define DAY_FIELD(member) FIELD(struct day, member, EVERYWHERE)
static const struct field day_fields[] = {
    DAY_FIELD(day),
    DAY_FIELD(user_total_credit),
    DAY_FIELD(user_expavg_credit),
    DAY_FIELD(host_total_credit),
    DAY_FIELD(host_expavg_credit),
    { 0 },
};

/* One project's days. */
struct series {
    struct entry entry;
    char *url, *path;
    struct day *days;
    size_t count;
    double last_contact; /* the project's, when it was last reviewed */
    bool keeps_file;     /* when the project is detached */
};

static bool take_day(void *context, const struct xml_node *node, struct error *error)
{
    struct series *series = context;
    struct day day = { 0 };
    if (xml_is(node, "daily_statistics") && fields_read(day_fields, IN_FILE, &day, node, error))
        *ARRAY_ADD(series->days, series->count) = day;
    error->code = 0;
    return true;
}

/* A file that is cut short still gives the days before the cut, and a copy of it is kept. */
static struct series *open_series(struct statistics *statistics, const struct project *project)
{
    static const struct xml_dialect dialect = { .root = "project_statistics" };
    struct series *series = NEW(struct series);
    series->url = xstrdup(project->url);
    series->path = text_format("statistics_%s.xml", project->escaped);
    series->last_contact = project->last_contact;
    index_add(&statistics->projects, &series->entry, series->url);
    struct buf text = { 0 };
    struct error unused;
    if (fs_read(series->path, FILE_LIMIT, &text, &unused)) {
        struct xml_reader *reader = xml_reader_new(&dialect);
        xml_reader_stream(reader, 1, take_day, series);
        char *kept = text_format("unreadable/%s", series->path);
        if (!xml_reader_finish(reader, text.data, text.size, &unused) && text.size)
            file_writer_replace(statistics->writer, kept, &text);
        free(kept);
        xml_reader_free(reader);
    }
    buf_free(&text);
    return series;
}

static void close_series(struct statistics *statistics, struct series *series)
{
    index_remove(&statistics->projects, &series->entry);
    free(series->url);
    free(series->path);
    free(series->days);
    free(series);
}

static void write_series(const struct series *series, struct buf *out)
{
    xml_open(out, "project_statistics");
    xml_text(out, "master_url", series->url);
    for (size_t i = 0; i < series->count; i++)
        fields_write_in("daily_statistics", day_fields, EVERYWHERE, &series->days[i], out);
    xml_close(out, "project_statistics");
}

/* Replaces today's record and drops those that are too old. Returns whether anything changed. */
static bool note_day(struct series *series, const struct client *client,
                     const struct account_info *account)
{
    struct day today = { floor(client_wall_now(client) / DAY) * DAY, account->user_total_credit,
                         account->user_expavg_credit, account->host_total_credit,
                         account->host_expavg_credit };
    double oldest = today.day - DAY * client->settings.options.save_stats_days;
    bool known = false;
    size_t kept = 0, count = series->count;
    for (size_t i = 0; i < count; i++) {
        const struct day *day = &series->days[i];
        known = day->day == today.day && day->user_total_credit == today.user_total_credit &&
                day->host_total_credit == today.host_total_credit;
        if (day->day >= oldest && day->day < today.day)
            series->days[kept++] = *day;
    }
    series->count = kept;
    *ARRAY_ADD(series->days, series->count) = today;
    return !known || series->count != count;
}

void statistics_review(struct statistics *statistics, const struct client *client)
{
    EACH_PROJECT (project, client) {
        struct series *series = INDEX_FIND(&statistics->projects, project->url, struct series);
        if (!series)
            series = open_series(statistics, project);
        bool is_known = project->hostid || project->account.userid;
        bool is_news = is_known && series->last_contact != project->last_contact;
        series->keeps_file = project->keeps_files || !is_known;
        series->last_contact = project->last_contact;
        if (is_news && note_day(series, client, &project->account)) {
            struct buf text = { 0 };
            write_series(series, &text);
            file_writer_replace(statistics->writer, series->path, &text);
        }
    }
    if (index_count(&statistics->projects) == client_project_count(client))
        return;
    INDEX_EACH (series, &statistics->projects, struct series) {
        const struct project *project = client_find_project(client, series->url);
        if (!project && !series->keeps_file)
            file_writer_remove(statistics->writer, series->path);
        if (!project || !text_equal(project->url, series->url))
            close_series(statistics, series);
    }
}

void statistics_write(const struct statistics *statistics, const struct project *project,
                      struct buf *out)
{
    const struct series *series = INDEX_FIND(&statistics->projects, project->url, struct series);
    if (series && series->count)
        write_series(series, out);
}

void statistics_free(struct statistics *statistics)
{
    INDEX_EACH (series, &statistics->projects, struct series)
        close_series(statistics, series);
}
