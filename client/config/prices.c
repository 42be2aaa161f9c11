#include "client/config/prices.h"

#include <math.h>
#include <time.h>

#include "lib/fs.h"
#include "lib/xml_read.h"

#define DIGITS "0123456789"
#define GAPS " '-/:\xc2\xa0\xe2\x80\xaf\x99" /* what may part two runs of digits */
#define MINUS_SIGN "\xe2\x88\x92"
#define FULL_WIDTH "\xef\xbc" /* begins each such digit */

enum { FILE_LIMIT = 4 << 20, CELLS_MOST = 100 };
enum { REPEATS_MOST = 12 }; /* the hour that comes twice when the clocks go back */

struct reading {
    int column;
    bool month_first; /* in a date such as 01/02/2027 */
    struct prices prices;
};

/* Skips up to `most` digits, and gives -1 if there are none. */
static int take_number(const char **at, size_t most)
{
    int number = strspn(*at, DIGITS) ? 0 : -1;
    for (; most > 0 && strspn(*at, DIGITS); most--)
        number = 10 * number + *(*at)++ - '0';
    return number;
}

static bool take_mark(const char **at, const char *marks)
{
    bool found = **at && strchr(marks, **at);
    *at += found;
    return found;
}

static bool take_date(const char **text, bool month_first, struct tm *when)
{
    const char *at = *text;
    char mark[2] = { at[strspn(at, DIGITS)] };
    int first = take_number(&at, 4), second = take_mark(&at, "-/.") ? take_number(&at, 2) : -1;
    int third = take_mark(&at, mark) ? take_number(&at, 4) : -1;
    bool year_first = first > 1970, swapped = !year_first && month_first && *mark != '.';
    int year = year_first ? first : third, month = swapped ? first : second;
    int day = year_first ? third : swapped ? second : first;
    if (year <= 1970 || month < 1 || month > 12 || day < 1 || day > 31)
        return false;
    *when = (struct tm){ .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
    *text = at + strspn(at, "T ,");
    return true;
}

static bool take_clock(const char **text, struct tm *when)
{
    const char *at = *text;
    int hour = take_number(&at, 2), minute = take_mark(&at, ":") ? take_number(&at, 2) : -1;
    int second = take_mark(&at, ":") ? take_number(&at, 2) : 0;
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0)
        return false;
    if (take_mark(&at, "."))
        at += strspn(at, DIGITS);
    const char *half = at + strspn(at, " \xe2\x80\xaf");
    if (*half && strchr("AaPp", *half) && text_lower(half[1]) == 'm') {
        hour = hour % 12 + 12 * (text_lower(*half) == 'p');
        at = half + 2;
    }
    when->tm_hour = hour;
    when->tm_min = minute;
    when->tm_sec = second;
    *text = at;
    return true;
}

/* Seconds east of UTC, or NAN for local time. "00:00-01:00" is a range, so a zone to the west needs
 * the seconds before it, or ISO 8601's T. */
static double zone_of(const char *at, bool may_be_west)
{
    if (*at == 'Z' || strstr(at, "UTC") || strstr(at, "GMT"))
        at += strcspn(at, "+-");
    else if (at[strspn(at, " ")] != '+' && !(*at == '-' && may_be_west))
        return NAN;
    at += strspn(at, " ");
    double sign = *at == '-' ? -1 : 1;
    int hours = take_mark(&at, "+-") ? take_number(&at, 2) : -1;
    take_mark(&at, ":");
    return hours < 0 ? 0 : sign * (hours * HOUR + 60 * fmax(take_number(&at, 2), 0));
}

struct row {
    struct tm when;
    bool has_date, has_clock;
    double zone, epoch, value;
    int values;
    const char *unreadable;
};

/* The first date and the first clock are the row's start; later ones are its end. */
static bool take_time(struct row *row, const char *cell, bool month_first)
{
    struct tm when = row->when;
    const char *at = cell;
    if (strspn(cell, DIGITS) == 10 && !cell[10]) {
        row->epoch = row->epoch > 0 ? row->epoch : strtod(cell, NULL);
        return true;
    }
    bool has_date = take_date(&at, month_first, &when), has_clock = take_clock(&at, &when);
    if ((has_date && !row->has_date) || (has_clock && !has_date && !row->has_clock)) {
        row->when = when;
        row->zone = zone_of(at, strchr(cell, 'T') || (has_date && at - cell > 16));
        row->has_date |= has_date;
        row->has_clock = has_clock;
    }
    return has_date || has_clock;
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

/* A currency or a unit may stand beside the number. A name such as SE3, or #DIV/0!, is none. */
static void take_value(struct row *row, char *cell, char separator)
{
    char *number = cell + strcspn(cell, DIGITS ".,"), lead = text_lower(*cell);
    bool is_name = ((lead >= 'a' && lead <= 'z') || lead == '#') && number[-1] != ' ';
    if (strstr(cell, FULL_WIDTH))
        row->unreadable = cell;
    if (is_name || !strspn(number + (*number == '.'), DIGITS))
        return;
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

static bool read_row(struct reading *reading, char *line, struct error *error)
{
    struct prices *prices = &reading->prices;
    struct row row = { .zone = NAN, .value = NAN };
    char separator = (char)(strchr(line, '\t') ? '\t' : strchr(line, ';') ? ';' : ',');
    const char *first = NULL;
    for (int column = 1; line && column <= CELLS_MOST; column++) {
        char *cell = take_cell(&line, separator);
        first = text_is_empty(first) ? cell : first;
        if (!take_time(&row, cell, reading->month_first) &&
            (!reading->column || column == reading->column))
            take_value(&row, cell, separator);
    }
    bool dated = row.has_date || row.epoch > 0;
    if (!dated && !row.has_clock) /* a title, a header or a total */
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
    row.when.tm_isdst = -1;
    double start = row.epoch > 0     ? row.epoch
                   : !dated          ? fmod(row.when.tm_hour * HOUR + row.when.tm_min * 60, DAY)
                   : isnan(row.zone) ? (double)mktime(&row.when)
                                     : (double)timegm(&row.when) - row.zone;
    *ARRAY_ADD(prices->items, prices->count) = (struct price){ .start = start, .value = row.value };
    return true;
}

static int by_start(const void *left, const void *right)
{
    double gap = ((const struct price *)left)->start - ((const struct price *)right)->start;
    return (gap > 0) - (gap < 0);
}

/* A price lasts until the next, for at most a day. The last lasts as long as the one before it. */
static bool arrange(struct prices *prices, struct error *error)
{
    struct price *items = prices->items;
    size_t kept = 0, repeats = 0;
    if (!prices->count)
        return error_set(error, ERR_INVALID,
                         _("no line has both a time, such as 2027-01-31 18:00, and a number"));
    qsort(items, prices->count, sizeof *items, by_start);
    for (size_t i = 1; i < prices->count; i++)
        if (items[i].start == items[kept].start) {
            repeats += fabs(items[i].value - items[kept].value) > 0;
            items[kept].value = fmax(items[kept].value, items[i].value);
        } else {
            items[kept].end = fmin(items[i].start, items[kept].start + DAY);
            items[++kept] = items[i];
        }
    prices->count = kept + 1;
    items[kept].end =
        prices->daily
            ? items[0].start + DAY
            : items[kept].start + (kept ? items[kept - 1].end - items[kept - 1].start : HOUR);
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
    return ok && arrange(&reading->prices, error);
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
    if (by_day && by_month && !have_same_times(&day.prices, &month.prices))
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
    bool ok = exists && fs_read(path, FILE_LIMIT, &file.text, &error);
    xml_decode(&file.text);
    ok = ok && prices_parse(buf_text(&file.text), column, &settings->prices, &error);
    if (ok)
        text_set(&memory->good, buf_text(&file.text));
    else if (memory->good)
        prices_parse(memory->good, column, &settings->prices, &unused);
    const char *complaint = ok || !exists ? "" : error.text;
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
