#include "client/config/prices.h"

#include <math.h>

#include "client/config/moment.h"
#include "lib/fs.h"
#include "lib/xml_read.h"

#define DIGITS "0123456789"
#define THOUSANDS " '\xc2\xa0\xe2\x80\xaf\x99"
#define GAPS THOUSANDS "-/:" /* what may part two runs of digits */
#define MINUS_SIGN "\xe2\x88\x92"
#define FULL_WIDTH "\xef\xbc" /* begins each such digit */

enum { FILE_LIMIT = 4 << 20, CELLS_MOST = 100 };
enum { REPEATS_MOST = 12 }; /* the hour that comes twice when the clocks go back */

struct reading {
    int column;
    bool month_first;                  /* in a date such as 01/02/2027 */
    struct zone zones[CELLS_MOST + 1]; /* that the headings name */
    bool has_ranges;
    size_t leaps;         /* of a day or more, within a row or from one to the next */
    struct prices prices; /* until they are arranged, an `end` is the row's other time, or NAN */
};

struct row {
    struct moment start, end;
    double value;
    int values;
    const char *unreadable;
};

/* A date and a clock may be in one cell or in two. False if the moment has such a part already. */
static bool complete(struct moment *moment, const struct moment *part)
{
    bool whole = part->has_date && part->has_clock;
    if (whole ? moment->has_date && moment->has_clock
              : (part->has_date ? moment->has_date : moment->has_clock))
        return false;
    moment->wall = part->wall + (whole ? 0 : moment->wall);
    moment->has_date |= part->has_date;
    moment->has_clock |= part->has_clock;
    moment->zone = whole || part->zone.kind != ZONE_LOCAL ? part->zone : moment->zone;
    return true;
}

static bool take_time(struct reading *reading, struct row *row, const char *cell, int column)
{
    struct moment found[2];
    size_t count = moments_read(cell, reading->month_first, found);
    for (size_t i = 0; i < count; i++) {
        found[i].zone = found[i].zone.kind == ZONE_LOCAL ? reading->zones[column] : found[i].zone;
        if (i > 0 || !complete(&row->start, &found[i]))
            complete(&row->end, &found[i]);
    }
    reading->has_ranges |= count > 1;
    return count > 0;
}

/* From the row's first time to its second, or NAN. One in another zone is the first over again. */
static double length_of(const struct row *row)
{
    const struct moment *start = &row->start, *end = &row->end;
    if (!end->has_clock || (end->has_date && end->zone.kind != start->zone.kind))
        return NAN;
    if (end->has_date)
        return end->wall - end->zone.east - (start->wall - start->zone.east);
    return DAY - fmod(start->wall - end->wall + DAY, DAY);
}

/* With both marks, the last is the decimal one. Between semicolons, a lone comma is. */
static char *plain_number(const char *text, size_t length, char separator)
{
    char *number = xstrndup(text, length), *to = number;
    const char *comma = strrchr(number, ','), *point = strrchr(number, '.');
    char thousands = (char)(!comma || !point ? '\0' : comma < point ? ',' : '.');
    for (const char *at = number; *at; at++)
        if (*at != thousands)
            *to++ = (char)(*at == ',' && (thousands || separator == ';') ? '.' : *at);
    *to = '\0';
    return number;
}

/* Takes the spaces or apostrophes out of "1 234 567,8". */
static void join_thousands(char *number)
{
    char *end = number + strspn(number, DIGITS);
    const char *rest = end;
    for (size_t gap; (gap = strspn(rest, THOUSANDS)) && strspn(rest + gap, DIGITS) == 3; end += 3) {
        memmove(end, rest + gap, 3);
        rest += gap + 3;
    }
    memmove(end, rest, strlen(rest) + 1);
}

/* A currency or a unit may stand beside the number. A name such as SE3, or #DIV/0!, is none. */
static void take_value(struct row *row, char *cell, char separator)
{
    char *number = cell + strcspn(cell, DIGITS ".,"), lead = text_lower(*cell);
    bool is_name = ((lead >= 'a' && lead <= 'z') || lead == '#') && number[-1] != ' ';
    if (strstr(cell, FULL_WIDTH))
        row->unreadable = cell;
    if (is_name || !strspn(number + (*number == '.'), DIGITS))
        return;
    join_thousands(number);
    char *end = number + strspn(number, DIGITS ".,");
    if (text_lower(*end) == 'e' && strspn(end + 1, "+-" DIGITS))
        end += 1 + strspn(end + 1, "+-" DIGITS);
    bool negative = strcspn(cell, "-(") < (size_t)(number - cell) || strstr(cell, MINUS_SIGN) ||
                    text_equal(end, "-");
    char *digits = plain_number(number, (size_t)(end - number), separator);
    if (strspn(end + strspn(end, GAPS), DIGITS) || !text_to_real(digits, &row->value))
        row->unreadable = cell;
    row->value *= negative ? -1 : 1;
    row->values++;
    free(digits);
}

/* Cuts the next cell off the line, in place and without its quotes. */
static char *take_cell(char **line, char separator)
{
    char *cell = *line, *to = cell, *at = cell;
    for (bool quoted = false; *at && (quoted || *at != separator); at++)
        if (*at == '"')
            quoted = !quoted;
        else
            *to++ = *at;
    *line = *at ? at + 1 : NULL;
    *to = '\0';
    return text_trim(cell);
}

/* A tab or a semicolon within quotes is text, and a tab at an end or after a comma is padding. */
static char separator_of(const char *line)
{
    bool quoted = false;
    const char *end = line + strlen(line);
    while (end > line && strchr(" \t", end[-1]))
        end--;
    for (const char *at = line + strspn(line, " \t"); at < end; at++) {
        quoted ^= *at == '"';
        if (!quoted && (*at == ';' || (*at == '\t' && at[-1] != ',')))
            return *at;
    }
    return ',';
}

static void add_price(struct reading *reading, const struct row *row)
{
    struct prices *prices = &reading->prices;
    size_t count = prices->count;
    double last = count ? prices->items[count - 1].start : 0, length = length_of(row);
    double step = count > 1 ? last - prices->items[count - 2].start : 0;
    double start = fmod(row->start.wall, DAY);
    if (row->start.has_date)
        start = moment_instant(&row->start, last + step);
    if ((count && fabs(start - last) >= DAY - HOUR) || fabs(length) >= DAY - HOUR)
        reading->leaps++;
    *ARRAY_ADD(prices->items, prices->count) = (struct price){ start, start + length, row->value };
}

static bool read_row(struct reading *reading, char *line, struct error *error)
{
    struct prices *prices = &reading->prices;
    struct row row = { .value = NAN };
    char separator = separator_of(line);
    const char *first = "";
    for (int column = 1; line && column <= CELLS_MOST; column++) {
        char *cell = take_cell(&line, separator);
        first = *first ? first : cell;
        if (take_time(reading, &row, cell, column))
            continue;
        if (!prices->count && zone_in_heading(cell).kind != ZONE_LOCAL)
            reading->zones[column] = zone_in_heading(cell);
        if (!reading->column || column == reading->column)
            take_value(&row, cell, separator);
    }
    bool dated = row.start.has_date;
    if (!dated && !row.start.has_clock) /* a title, a header or a total */
        return !strspn(first, DIGITS) || (!prices->count && !row.unreadable) ||
               error_set(error, ERR_INVALID, _("\"%.40s\" is not a time such as 2027-01-31 18:00"),
                         first);
    if (!row.values && !row.unreadable && !prices->count)
        return true;
    if (row.values > 1)
        return error_set(error, ERR_INVALID,
                         _("it has several numbers; set price_column to the one to use"));
    if (row.unreadable)
        return error_set(error, ERR_INVALID,
                         _("\"%.40s\" is not clearly a number; write it as 1234.5"),
                         row.unreadable);
    if (prices->count && prices->daily == dated)
        return error_set(error, ERR_INVALID, _("either all times or none must have a date"));
    prices->daily = !dated;
    add_price(reading, &row);
    return true;
}

static int by_start(const void *left, const void *right)
{
    double gap = ((const struct price *)left)->start - ((const struct price *)right)->start;
    return (gap > 0) - (gap < 0);
}

/* Seconds from one price's end to another's start that are no gap, as after "00:00-00:59". */
static bool adjoins(double end, double start)
{
    return start >= end && start - end <= 60;
}

/* A row's second time may be its end, its start, or such as the time at which it was published. */
static void find_ends(const struct reading *reading)
{
    struct price *items = reading->prices.items;
    size_t count = reading->prices.count, ends = 0, starts = 0;
    for (size_t i = 1; i < count; i++) {
        ends += adjoins(items[i - 1].end, items[i].start);
        starts += adjoins(items[i - 1].start, items[i].end) && items[i].end < items[i].start;
    }
    bool believed = reading->has_ranges || reading->prices.daily || 2 * ends >= count;
    for (struct price *item = items; item < items + count; item++)
        if (2 * starts >= count && item->end < item->start)
            *item = (struct price){ item->end, item->start, item->value };
        else if (!believed || item->end <= item->start)
            item->end = NAN;
}

/* A price lasts until its end, and at most until the next one, or for a day. */
static void end_price(struct price *price, double next)
{
    price->end =
        fmin(adjoins(price->end, next) ? next : fmin(price->end, next), price->start + DAY);
}

static bool arrange(struct reading *reading, struct error *error)
{
    struct prices *prices = &reading->prices;
    struct price *items = prices->items;
    size_t kept = 0, repeats = 0;
    if (!prices->count)
        return error_set(error, ERR_INVALID,
                         _("no line has both a time, such as 2027-01-31 18:00, and a number"));
    qsort(items, prices->count, sizeof *items, by_start);
    find_ends(reading);
    for (size_t i = 1; i < prices->count; i++)
        if (items[i].start == items[kept].start) {
            repeats += fabs(items[i].value - items[kept].value) > 0;
            items[kept].value = fmax(items[kept].value, items[i].value);
            items[kept].end = fmax(items[kept].end, items[i].end);
        } else {
            end_price(&items[kept], items[i].start);
            items[++kept] = items[i];
        }
    double usual = kept ? items[kept - 1].end - items[kept - 1].start : HOUR;
    double unstated = isnan(items[kept].end) ? items[kept].start + usual : INFINITY;
    end_price(&items[kept], prices->daily ? items[0].start + DAY : unstated);
    prices->count = 0;
    for (size_t i = 0; i <= kept; i++)
        if (!isnan(items[i].value))
            items[prices->count++] = items[i];
    return (repeats <= REPEATS_MOST && 4 * repeats <= kept) ||
           error_set(
               error, ERR_INVALID,
               _("it has several numbers for the same time; keep one region or day to a time"));
}

static bool read_rows(struct reading *reading, const char *text, struct error *error)
{
    bool ok = true;
    text += text_starts(text, "\xef\xbb\xbf") ? 3 : 0;
    for (int number = 1; ok && *text; number++) {
        size_t length = strcspn(text, "\r\n");
        char *line = xstrndup(text, length);
        ok = read_row(reading, line, error) || error_wrap(error, _("line %d"), number);
        free(line);
        text += length + (text_starts(text + length, "\r\n") ? 2 : text[length] != '\0');
    }
    return ok && arrange(reading, error);
}

static bool have_same_times(const struct prices *a, const struct prices *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->items[i].start == b->items[i].start;
    return same;
}

bool prices_parse(const char *text, int column, struct prices *prices, struct error *error)
{
    struct reading day = { .column = column }, month = { .column = column, .month_first = true };
    struct error unused;
    bool by_day = read_rows(&day, text, error), by_month = read_rows(&month, text, &unused);
    bool ok = by_day || by_month;
    if (by_day && by_month && !day.leaps != !month.leaps) /* one runs on through a midnight */
        by_day = !day.leaps;
    else if (by_day && by_month && !have_same_times(&day.prices, &month.prices))
        ok = error_set(error, ERR_INVALID,
                       _("its dates could be day/month or month/day; write them as 2027-01-31"));
    *prices = !ok ? (struct prices){ 0 } : by_day ? day.prices : month.prices;
    if (prices->items != day.prices.items)
        free(day.prices.items);
    if (prices->items != month.prices.items)
        free(month.prices.items);
    return ok;
}

void config_read_prices(struct config *config, struct settings *settings)
{
    char *path = text_format("%s%s", text_or_empty(config->prefix), PRICES_FILE);
    bool exists = config_needs(config, path);
    struct config_memory *memory = INDEX_FIND(&config->files, path, struct config_memory);
    struct config_file file = { .path = memory->path, .config = config };
    int column = settings->own.price_column;
    struct error error = { 0 }, unused;
    bool missed =
        memory->good && (settings->own.max_price != 0 || settings->own.cheapest_hours > 0);
    bool ok = (exists || missed) && fs_read(path, FILE_LIMIT, &file.text, &error);
    if (text_starts(error.text, path)) { /* the complaint names the file itself */
        const char *cause = error.text + strlen(path) + strspn(error.text + strlen(path), ": ");
        memmove(error.text, cause, strlen(cause) + 1);
    }
    xml_decode(&file.text);
    ok = ok && prices_parse(buf_text(&file.text), column, &settings->prices, &error);
    if (ok)
        text_set(&memory->good, buf_text(&file.text));
    else if (memory->good)
        prices_parse(memory->good, column, &settings->prices, &unused);
    const char *complaint = ok ? "" : error.text;
    struct hex128 digest = md5_of(complaint, strlen(complaint));
    if (!text_equal(digest.text, memory->seen.text)) {
        notices_mark(&config->log->notices, NULL, file.path);
        if (*complaint)
            config_file_complain(&file, &error);
        notices_sweep(&config->log->notices);
    }
    memory->seen = digest;
    buf_free(&file.text);
    free(path);
}
