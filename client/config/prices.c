#include "client/config/prices.h"

#include <math.h>

#include "client/config/date_time.h"
#include "client/config/sheet.h"

#define WEEKDAY_WORDS                                                                       \
    "mon|monday|tue|tuesday|wed|wednesday|thu|thursday|fri|friday|sat|saturday|sun|sunday|" \
    "weekday|weekdays|weekend|weekends"

enum { FILE_LIMIT = 4 << 20 };

/* So many numbers or clocks in one row show that the sheet has a column for each time. */
enum { NUMBERS_ACROSS = 23, CLOCKS_ACROSS = 4 };

/* What the rows above the first price say about a column. */
struct heading {
    struct zone zone;
    enum { HOURS_NONE, HOURS_NUMBERED, HOURS_ENDING } hours; /* "Hour" or "Hour ending" */
};

/* One attempt to read the sheet. */
struct reading {
    const struct sheet *sheet;
    int column;
    bool month_first; /* in a date such as 01/02/2027 */
    bool from_one;    /* numbered hours count from 1 */

    struct heading headings[CELLS_MOST + 1];
    uint32_t hours_seen;  /* a bit for each number in a column of numbered hours */
    bool has_ranges;      /* such as "18:00-19:00" */
    bool skips_a_day;     /* within a row, or from one row to the next */
    struct zone lag_zone; /* the zone that `lag` was last found for */
    double lag;
    struct prices prices;
};

struct row {
    struct moment start, end;
    double delay; /* after `start`; a market numbers a day's hours as they pass, up to 23 or 25 */
    const struct heading *hour_heading;
    int hour, times;
    double value;
    int values, numbers;                       /* in the chosen column, and in all columns */
    const char *first, *unreadable, *weekdays; /* cells to quote in an error */
    bool unknown_zone;
    bool joined; /* a time and a number share a cell */
};

static bool begins_with(const char *cell, const char *words)
{
    return word_take(&cell, words);
}

/* Adds a date, a clock or both to a moment, since they may be in separate cells. Returns false if
 * the moment already has that part. */
static bool add_part(struct moment *moment, const struct moment *part)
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

/* Takes the time that a cell begins with, and returns its length. */
static size_t take_time(struct reading *reading, struct row *row, const char *cell,
                        const struct heading *heading)
{
    struct moment found[2];
    const char *rest = cell;
    size_t count = moments_take(&rest, reading->month_first, found);
    for (size_t i = 0; i < count; i++) {
        found[i].zone = found[i].zone.kind == ZONE_LOCAL ? heading->zone : found[i].zone;
        row->unknown_zone |= found[i].zone.kind == ZONE_UNKNOWN && !row->start.has_clock;
        if (heading->hours == HOURS_ENDING && count == 1 && found->has_clock &&
            !row->start.has_clock)
            found->wall -= HOUR;
        if (i > 0 || !add_part(&row->start, &found[i]))
            add_part(&row->end, &found[i]);
    }
    reading->has_ranges |= count > 1;
    row->times += count > 0;
    return (size_t)(rest - cell);
}

static bool take_hour(struct row *row, const char *cell, const struct heading *heading)
{
    int hour = 0;
    if (!heading->hours || !*cell || cell[strspn(cell, DIGITS)] || !text_to_int(cell, &hour) ||
        hour > 25)
        return false;
    row->hour = hour;
    row->hour_heading = heading;
    return true;
}

/* Makes a numbered hour the row's clock. */
static void use_hour(struct reading *reading, struct row *row)
{
    const struct heading *heading = row->hour_heading;
    bool ends = heading->hours == HOURS_ENDING;
    double clock = (row->hour - (ends || reading->from_one)) * HOUR;
    reading->hours_seen |= (uint32_t)!ends << row->hour;
    row->delay = reading->from_one && row->start.has_date ? clock : 0;
    row->unknown_zone |= heading->zone.kind == ZONE_UNKNOWN;
    add_part(&row->start,
             &(struct moment){ false, true, clock - row->delay, .zone = heading->zone });
}

static void take_value(struct row *row, const struct sheet *sheet, const char *cell, bool is_chosen)
{
    double value = 0;
    enum number number = number_read(sheet, cell, &value);
    row->numbers += number == NUMBER_FOUND;
    if (!is_chosen || number == NUMBER_NONE)
        return;
    row->value = value;
    row->values++;
    row->unreadable = number == NUMBER_UNCLEAR ? cell : row->unreadable;
}

/* The seconds from a row's first time to its second, or NAN. A second time in another zone only
 * repeats the first. */
static double length_of(const struct row *row)
{
    const struct moment *start = &row->start, *end = &row->end;
    if (!end->has_clock || (end->has_date && end->zone.kind != start->zone.kind))
        return NAN;
    if (end->has_date)
        return end->wall - end->zone.east - (start->wall - start->zone.east);
    return DAY - fmod(start->wall - end->wall + DAY, DAY);
}

/* Finding a zone's lag takes a hundred calls to localtime, so it is kept from row to row. */
static bool find_lag(struct reading *reading, struct zone zone)
{
    bool known = zone.kind == reading->lag_zone.kind && zone.east == reading->lag_zone.east;
    reading->lag_zone = zone;
    return known || zone_lag(zone, &reading->lag);
}

static bool add_price(struct reading *reading, const struct row *row, struct error *error)
{
    struct prices *prices = &reading->prices;
    size_t count = prices->count;
    double last = count ? prices->items[count - 1].start : 0, length = length_of(row);
    double step = count > 1 ? last - prices->items[count - 2].start : 0;
    if (count && prices->daily == row->start.has_date)
        return error_set(error, ERR_INVALID, _("either all times or none must have a date"));
    prices->daily = !row->start.has_date;
    if (prices->daily && row->weekdays)
        return error_set(
            error, ERR_INVALID,
            _("\"%.40s\" cannot be obeyed; give dates, or the same times for every day"),
            row->weekdays);
    if (prices->daily && !find_lag(reading, row->start.zone))
        return error_set(
            error, ERR_INVALID,
            _("its zone's summer time is not this host's; give dates, or local times"));
    double start = prices->daily ? fmod(fmod(row->start.wall + reading->lag, DAY) + DAY, DAY)
                                 : moment_instant(&row->start, last + step) + row->delay;
    reading->skips_a_day |=
        (count && fabs(start - last) >= DAY - HOUR) || fabs(length) >= DAY - HOUR;
    *ARRAY_ADD(prices->items, prices->count) = (struct price){ start, start + length, row->value };
    return true;
}

static void take_heading(struct heading *heading, const char *cell)
{
    struct zone zone = zone_in_heading(cell);
    heading->zone = zone.kind != ZONE_LOCAL ? zone : heading->zone;
    if (word_take(&cell, "hour ending|hour_ending|hourending|HE"))
        heading->hours = HOURS_ENDING;
    else if (word_take(&cell, "hour of day|hour|hours|time|stunde|heure|hora|ora|uur") &&
             strchr("(", cell[strspn(cell, " ")]))
        heading->hours = HOURS_NUMBERED;
}

/* Whether the rest of a time's cell may hold the row's number. Above the first price, words and
 * then a number are a title, as in "13:00 prices for 2 days". */
static bool hides_number(const char *rest, const struct reading *reading)
{
    return strpbrk(rest, DIGITS) &&
           (reading->prices.count || !text_is_letter(rest[strspn(rest, " ")]));
}

/* Sorts the cells of a row into times, numbers and other text. Above the first price, that text is
 * also read for headings. */
static struct row read_cells(struct reading *reading, const struct strings *cells)
{
    struct row row = { .value = NAN, .first = "" };
    for (int column = 1; column <= (int)cells->count; column++) {
        struct heading *heading = &reading->headings[column];
        const char *cell = cells->items[column - 1];
        row.first = *row.first ? row.first : cell;
        size_t time = take_time(reading, &row, cell, heading);
        row.joined |= time && row.start.has_clock && hides_number(cell + time, reading);
        if (time || (!row.start.has_clock && take_hour(&row, cell, heading)))
            continue;
        if (!reading->prices.count)
            take_heading(heading, cell);
        row.weekdays = begins_with(cell, WEEKDAY_WORDS) ? cell : row.weekdays;
        take_value(&row, reading->sheet, cell, !reading->column || column == reading->column);
    }
    if (row.hour_heading && !row.start.has_clock)
        use_hour(reading, &row);
    return row;
}

/* As does "from 07:00". */
static bool holds_clock(const char *cell)
{
    const char *digits = cell + strcspn(cell, DIGITS), *colon = strchr(digits, ':');
    return colon && strspn(colon + 1, DIGITS);
}

/* Adds the price of a row. It skips a comment, a title or a total, and refuses what is unclear. */
static bool read_row(struct reading *reading, const struct strings *cells, struct error *error)
{
    struct row row = read_cells(reading, cells);
    bool dated = row.start.has_date, is_first = !reading->prices.count;
    if (*row.first == '#' && row.first[1] == text_lower(row.first[1])) /* a comment, but not #N/A */
        return true;
    bool is_meant_as_time = strspn(row.first, DIGITS)
                                ? !is_first || row.unreadable
                                : (row.values && begins_with(row.first, "noon|midnight")) ||
                                      (row.numbers && holds_clock(row.first));
    if (!dated && !row.start.has_clock) /* a title, a header or a total */
        return !is_meant_as_time ||
               error_set(error, ERR_INVALID, _("\"%.40s\" is not a time such as 2027-01-31 18:00"),
                         row.first);
    if (dated ? !row.start.has_clock && row.numbers >= NUMBERS_ACROSS
              : is_first && !row.numbers && row.times >= CLOCKS_ACROSS)
        return error_set(error, ERR_INVALID,
                         _("its times run across the sheet; give each a row of its own"));
    if (row.joined)
        return error_set(error, ERR_INVALID,
                         _("a comma or a semicolon must part its time from its number"));
    if (!row.values && is_first)
        return true;
    if (row.values > 1)
        return error_set(
            error, ERR_INVALID,
            _("it has several numbers; write 0,25 as 0.25, or set price_column to the one to use"));
    if (row.unreadable)
        return error_set(error, ERR_INVALID,
                         _("\"%.40s\" is not clearly a number; write it as 1234.5"),
                         row.unreadable);
    if (row.unknown_zone)
        return error_set(
            error, ERR_INVALID,
            _("its time zone is not known; write it as UTC-5, or leave it out for local time"));
    return add_price(reading, &row, error);
}

/* Reads all rows. Numbered hours count from 0 if there is a 0, and from 1 if there is a 24. */
static bool read_sheet(struct reading *reading, struct error *error)
{
    struct reading again = *reading;
    for (size_t i = 0; i < reading->sheet->count; i++)
        if (!read_row(reading, &reading->sheet->rows[i], error))
            return error_wrap(error, _("line %d"), (int)i + 1);
    if (!reading->from_one && reading->hours_seen && !(reading->hours_seen & 1)) {
        if (reading->hours_seen < 1 << 24)
            return error_set(error, ERR_INVALID,
                             _("its hours could count from 0 or from 1; write them as 18:00"));
        free(reading->prices.items);
        *reading = again;
        reading->from_one = true;
        return read_sheet(reading, error);
    }
    if (!reading->prices.count)
        return error_set(
            error, ERR_INVALID,
            reading->column ? _("no line has both a time, such as 2027-01-31 18:00, and a number "
                                "in the column that price_column chooses")
                            : _("no line has both a time, such as 2027-01-31 18:00, and a number"));
    return timetable_arrange(&reading->prices, reading->has_ranges, error);
}

static bool have_same_times(const struct prices *a, const struct prices *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->items[i].start == b->items[i].start;
    return same;
}

/* The sheet is read with the day first and with the month first. If both work, the right one is
 * that in which the rows run on through a midnight without skipping a day. */
bool prices_parse(const char *text, int column, struct prices *prices, struct error *error)
{
    struct error unused;
    *prices = (struct prices){ 0 };
    if (text_starts(text, "{") || text_starts(text, "[{") || text_starts(text, "[\n"))
        return error_set(error, ERR_INVALID, _("it is JSON, and must be CSV"));
    struct sheet sheet = sheet_read(text);
    struct reading day = { &sheet, .column = column },
                   month = { &sheet, column, .month_first = true };
    bool by_day = read_sheet(&day, error), by_month = read_sheet(&month, &unused);
    sheet_free(&sheet);
    if (by_day && by_month && day.skips_a_day != month.skips_a_day)
        by_day = month.skips_a_day;
    else if (by_day && by_month && !have_same_times(&day.prices, &month.prices))
        by_day = by_month =
            error_set(error, ERR_INVALID,
                      _("its dates could be day/month or month/day; write them as 2027-01-31"));
    if (by_day || by_month)
        *prices = by_day ? day.prices : month.prices;
    if (prices->items != day.prices.items)
        free(day.prices.items);
    if (prices->items != month.prices.items)
        free(month.prices.items);
    return by_day || by_month;
}

/* After a mistake, or if a file that a rule needs is gone, the last good text stays in force. */
void config_read_prices(struct config *config, struct settings *settings)
{
    char *path = text_format("%s%s", text_or_empty(config->prefix), PRICES_FILE);
    bool exists = config_needs(config, path);
    struct config_memory *memory = INDEX_FIND(&config->files, path, struct config_memory);
    struct config_file file = { .path = memory->path, .config = config };
    int column = settings->own.price_column;
    struct error error = { 0 }, unused;
    bool is_needed =
        memory->good && (settings->own.max_price != 0 || settings->own.cheapest_hours > 0);
    bool ok = (exists || is_needed) && config_file_load(&file, FILE_LIMIT, &error);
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
