#include "client/config/prices.h"

#include <math.h>

#include "client/config/date_time.h"
#include "client/config/number.h"
#include "client/config/sheet.h"
#include "client/config/timetable.h"

enum { FILE_LIMIT = 4 << 20 };

/* Signs of a sheet with a column for each time. */
enum { FIGURES_OF_A_DAY = 23, CLOCKS_ACROSS = 4 };

struct reading {
    int column;
    struct marks marks;
    bool month_first; /* in a date such as 01/02/2027 */
    bool from_one;    /* hours are numbered so */
    struct heading {
        struct zone zone;
        enum hour_kind hours;
    } headings[CELLS_MOST + 1];
    uint32_t numbered; /* a bit for each hour's number that stood for a clock */
    bool has_ranges;
    struct zone lagging; /* the latest zone of a time with no date */
    double lag;
    size_t leaps;         /* of a day or more, within a row or from one to the next */
    struct prices prices; /* until they are arranged, an `end` is the row's other time, or NAN */
};

struct row {
    struct moment start, end;
    double later; /* than `start`: a market numbers a day's hours as they pass, up to 23 or 25 */
    const struct heading *hour_heading;
    int hour, times;
    double value;
    int values, figures; /* in the chosen column, and in all */
    const char *first, *unreadable, *weekdays;
    bool unknown_zone;
    bool joined; /* a time and a number share a cell */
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

/* Gives the length of the time that the cell begins with. */
static size_t take_time(struct reading *reading, struct row *row, const char *cell,
                        const struct heading *heading)
{
    struct moment found[2];
    const char *rest = cell;
    size_t count = moments_read(&rest, reading->month_first, found);
    for (size_t i = 0; i < count; i++) {
        found[i].zone = found[i].zone.kind == ZONE_LOCAL ? heading->zone : found[i].zone;
        row->unknown_zone |= found[i].zone.kind == ZONE_UNKNOWN && !row->start.has_clock;
        if (heading->hours == HOURS_ENDING && count == 1 && found->has_clock &&
            !row->start.has_clock)
            found->wall -= HOUR;
        if (i > 0 || !complete(&row->start, &found[i]))
            complete(&row->end, &found[i]);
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

/* In a row that has no clock, the number of its hour stands for one. */
static void use_hour(struct reading *reading, struct row *row)
{
    const struct heading *heading = row->hour_heading;
    bool ends = heading->hours == HOURS_ENDING;
    double clock = (row->hour - (ends || reading->from_one)) * HOUR;
    reading->numbered |= (uint32_t)!ends << row->hour;
    row->later = reading->from_one && row->start.has_date ? clock : 0;
    row->unknown_zone |= heading->zone.kind == ZONE_UNKNOWN;
    complete(&row->start, &(struct moment){ false, true, clock - row->later, heading->zone });
}

static void take_value(struct row *row, const char *cell, struct marks marks, bool is_chosen)
{
    double value = 0;
    enum figure figure = figure_read(cell, marks, &value);
    row->figures += figure == FIGURE_FOUND;
    if (!is_chosen || figure == FIGURE_NONE)
        return;
    row->value = value;
    row->values++;
    row->unreadable = figure == FIGURE_UNCLEAR ? cell : row->unreadable;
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

static bool find_lag(struct reading *reading, struct zone zone)
{
    bool known = zone.kind == reading->lagging.kind && zone.east == reading->lagging.east;
    reading->lagging = zone;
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
                                 : moment_instant(&row->start, last + step) + row->later;
    if ((count && fabs(start - last) >= DAY - HOUR) || fabs(length) >= DAY - HOUR)
        reading->leaps++;
    *ARRAY_ADD(prices->items, prices->count) = (struct price){ start, start + length, row->value };
    return true;
}

static void take_heading(struct heading *heading, const char *cell)
{
    struct heading found = { zone_in_heading(cell), hours_in_heading(cell) };
    heading->zone = found.zone.kind != ZONE_LOCAL ? found.zone : heading->zone;
    heading->hours = found.hours ? found.hours : heading->hours;
}

/* Whether what follows a time in its cell may be the row's figure. Above the first price, words and
 * then a number are taken for a title. */
static bool hides_number(const char *rest, const struct reading *reading)
{
    return strpbrk(rest, DIGITS) &&
           (reading->prices.count || !text_is_letter(rest[strspn(rest, " ")]));
}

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
        row.weekdays = names_weekdays(cell) ? cell : row.weekdays;
        take_value(&row, cell, reading->marks, !reading->column || column == reading->column);
    }
    if (row.hour_heading && !row.start.has_clock)
        use_hour(reading, &row);
    return row;
}

static bool read_row(struct reading *reading, const struct strings *cells, struct error *error)
{
    struct row row = read_cells(reading, cells);
    bool dated = row.start.has_date, is_first = !reading->prices.count;
    if (*row.first == '#' && row.first[1] == text_lower(row.first[1])) /* and not #N/A */
        return true;
    bool is_meant_as_time = strspn(row.first, DIGITS) ? !is_first || row.unreadable
                                                      : row.values && names_clock(row.first);
    if (!dated && !row.start.has_clock) /* a title, a header or a total */
        return !is_meant_as_time ||
               error_set(error, ERR_INVALID, _("\"%.40s\" is not a time such as 2027-01-31 18:00"),
                         row.first);
    if (dated ? !row.start.has_clock && row.figures >= FIGURES_OF_A_DAY
              : is_first && !row.figures && row.times >= CLOCKS_ACROSS)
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

static bool read_rows(struct reading *reading, const struct sheet *sheet, struct error *error)
{
    for (size_t i = 0; i < sheet->count; i++)
        if (!read_row(reading, &sheet->rows[i], error))
            return error_wrap(error, _("line %d"), (int)i + 1);
    return true;
}

static bool read_sheet(struct reading *reading, const struct sheet *sheet, struct error *error)
{
    struct reading again = *reading;
    bool ok = read_rows(reading, sheet, error);
    if (ok && reading->numbered && !(reading->numbered & 1)) {
        if (reading->numbered < 1 << 24)
            return error_set(error, ERR_INVALID,
                             _("its hours could count from 0 or from 1; write them as 18:00"));
        free(reading->prices.items);
        again.from_one = true;
        *reading = again;
        ok = read_rows(reading, sheet, error);
    }
    if (ok && !reading->prices.count)
        return error_set(
            error, ERR_INVALID,
            reading->column ? _("no line has both a time, such as 2027-01-31 18:00, and a number "
                                "in the column that price_column chooses")
                            : _("no line has both a time, such as 2027-01-31 18:00, and a number"));
    return ok && timetable_arrange(&reading->prices, reading->has_ranges, error);
}

static bool have_same_times(const struct prices *a, const struct prices *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->items[i].start == b->items[i].start;
    return same;
}

/* The one that leaves the most times alone in their cells, in the first lines. */
static char choose_separator(const struct strings *lines)
{
    enum { LINES_TRIED = 100 };
    char best = ',';
    size_t most = 0;
    for (const char *separator = "\t;,"; *separator; separator++) {
        struct sheet sheet = sheet_read(lines, LINES_TRIED, *separator);
        size_t score = 0;
        for (const struct strings *row = sheet.rows; row < sheet.rows + sheet.count; row++)
            for (size_t i = 0; row->count > 1 && i < row->count; i++) {
                const char *rest = row->items[i];
                struct moment found[2];
                bool is_time =
                    moments_read(&rest, false, found) || moments_read(&rest, true, found);
                score += is_time && !*rest ? LINES_TRIED : i == 0;
            }
        best = (char)(score > most ? *separator : best);
        most = score > most ? score : most;
        sheet_free(&sheet);
    }
    return best;
}

bool prices_parse(const char *text, int column, struct prices *prices, struct error *error)
{
    struct error unused;
    *prices = (struct prices){ 0 };
    if (text_starts(text, "{") || text_starts(text, "[{") || text_starts(text, "[\n"))
        return error_set(error, ERR_INVALID, _("it is JSON, and must be CSV"));
    struct strings lines = text_lines(text);
    struct marks marks = { .separator = choose_separator(&lines) };
    struct sheet sheet = sheet_read(&lines, SIZE_MAX, marks.separator);
    strings_free(&lines);
    for (const struct strings *row = sheet.rows; row < sheet.rows + sheet.count; row++)
        for (size_t i = 0; i < row->count; i++)
            marks_note(&marks, row->items[i]);
    struct reading day = { .column = column, .marks = marks }, month = day;
    month.month_first = true;
    bool by_day = read_sheet(&day, &sheet, error), by_month = read_sheet(&month, &sheet, &unused);
    sheet_free(&sheet);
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
    bool ok = (exists || missed) && config_file_load(&file, FILE_LIMIT, &error);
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
