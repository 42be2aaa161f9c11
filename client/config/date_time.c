#include "client/config/date_time.h"

#include <math.h>
#include <time.h>

#include "client/model/model.h"

/* Skips up to `most` digits, and gives -1 if there are none. */
static int take_number(const char **at, size_t most)
{
    int number = **at >= '0' && **at <= '9' ? 0 : -1;
    for (; most > 0 && **at >= '0' && **at <= '9'; most--)
        number = 10 * number + *(*at)++ - '0';
    return number;
}

static bool take_mark(const char **at, const char *marks)
{
    bool found = **at && strchr(marks, **at);
    *at += found;
    return found;
}

/* In any letter case. */
static bool take_word(const char **at, const char *word)
{
    size_t length = 0;
    while (word[length] && text_lower((*at)[length]) == text_lower(word[length]))
        length++;
    *at += word[length] ? 0 : length;
    return !word[length];
}

/* Skips a word that begins as one of the names does, and gives its place from 1, or else 0. */
static int take_name(const char **at, const char *const *names)
{
    for (int i = 0; text_is_letter(**at) && names[i]; i++)
        if (take_word(at, names[i])) {
            while (text_is_letter(**at))
                ++*at;
            return i + 1;
        }
    return 0;
}

/* Whether the text begins with one of the words, and no letter follows. Then it is skipped. */
static bool take_whole_word(const char **text, const char *const *words)
{
    for (const char *at; *words; words++) {
        at = *text;
        if (take_word(&at, *words) && !text_is_letter(*at)) {
            *text = at;
            return true;
        }
    }
    return false;
}

static double midnight_of(int year, int month, int day)
{
    return (double)timegm(
        &(struct tm){ .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day });
}

static bool take_date(const char **text, bool month_first, double *midnight)
{
    /* The second of a pair is the form that puts the month first. */
    static const char *const forms[][2] = { { "%Y-%m-%d" },
                                            { "%Y/%m/%d" },
                                            { "%Y.%m.%d" },
                                            { "%d.%m.%Y" },
                                            { "%d.%m.%y" },
                                            { "%d/%m/%Y", "%m/%d/%Y" },
                                            { "%d/%m/%y", "%m/%d/%y" },
                                            { "%d-%m-%Y", "%m-%d-%Y" },
                                            { "%d %b %Y" },
                                            { "%d %b %y" },
                                            { "%d. %b %Y" },
                                            { "%d-%b-%Y" },
                                            { "%d-%b-%y" },
                                            { "%d/%b/%Y" },
                                            { "%b %d, %Y" },
                                            { "%b %d %Y" },
                                            { "%Y-%b-%d" } };
    struct tm date = { 0 };
    const char *start = strptime(*text, "%a", &date);
    start = start ? start + strspn(start, "., ") : *text;
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *end = strptime(start, forms[i][month_first && forms[i][1]], &date);
        if (end && !strspn(end, DIGITS) && date.tm_year > 70) {
            *midnight = midnight_of(date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
            *text = end + strspn(end, "T ,");
            return true;
        }
    }
    return false;
}

/* What a clock tells of the half of the day: nothing in "4:00", all in "04:00", or an am or a pm.
 */
enum half { HALF_OPEN, HALF_PLAIN, HALF_MARKED };

/* After a date, "18.00" is a clock too, and so is a final "18". */
static bool take_clock(const char **text, bool after_date, double *seconds, enum half *half)
{
    static const char *const mornings[] = { "am", "a.m.", "a. m.", "midnight", NULL };
    static const char *const evenings[] = { "pm", "p.m.", "p. m.", "noon", NULL };
    const char *at = *text, *marks = after_date ? ":h." : ":h";
    int hour = take_number(&at, 2);
    bool bare = (after_date && !*at) || text_equal(at, "h");
    int minute = take_mark(&at, marks) ? take_number(&at, 2) : -1;
    double second = take_mark(&at, marks) ? fmax(take_number(&at, 2), 0) : 0;
    if (take_mark(&at, "."))
        at += strspn(at, DIGITS);
    const char *word = at;
    word += strspn(word, " ");
    bool morning = take_whole_word(&word, mornings);
    bool evening = !morning && take_whole_word(&word, evenings), marked = morning || evening;
    if (hour < 0 || hour > 24 || minute > 59 || (minute < 0 && !marked && !bare))
        return false;
    *half = marked ? HALF_MARKED : **text == '0' || hour > 12 ? HALF_PLAIN : HALF_OPEN;
    *seconds = (marked ? hour % 12 + 12 * evening : hour) * HOUR + fmax(minute, 0) * 60 + second;
    *text = marked ? word : at;
    return true;
}

static double take_offset(const char **at)
{
    double sign = **at == '-' ? -1 : 1;
    if (!**at || !strspn(*at + 1, DIGITS) || !take_mark(at, "+-"))
        return 0;
    int hours = take_number(at, 2);
    take_mark(at, ":");
    return sign * (hours * HOUR + 60 * fmax(take_number(at, 2), 0));
}

/* Some of these name several zones, and some markets keep to standard time in summer. Only the
 * host's own name for its zone is taken. */
static bool take_doubtful_zone(const char **text, struct zone *zone)
{
    static const char *const names[] = { "ET",   "EST",  "EDT",  "EPT",  "CT",   "CST",  "CDT",
                                         "CPT",  "MT",   "MST",  "MDT",  "PT",   "PST",  "PDT",
                                         "PPT",  "AEST", "AEDT", "ACST", "ACDT", "AWST", "NZST",
                                         "NZDT", "JST",  "KST",  "IST",  "MSK",  NULL };
    const char *start = *text;
    if (!take_whole_word(text, names))
        return false;
    char *name = xstrndup(start, (size_t)(*text - start));
    tzset();
    bool all_year = (!name[2] || text_lower(name[1]) == 'p') && /* as ET and EPT are for EST */
                    text_lower(*name) == text_lower(*tzname[0]) && *tzname[0] &&
                    text_equal(tzname[0] + 1, "ST");
    bool is_own =
        all_year || !text_compare_folded(name, tzname[0]) || !text_compare_folded(name, tzname[1]);
    *zone = (struct zone){ is_own ? ZONE_LOCAL : ZONE_UNKNOWN, 0 };
    free(name);
    return true;
}

/* Markets say "CET" all the year round. */
static bool take_zone_name(const char **text, struct zone *zone)
{
    static const struct {
        const char *name;
        struct zone zone;
    } names[] = {
        { "GMT/BST", { ZONE_EUROPEAN, 0 } },    { "BST", { ZONE_EUROPEAN, 0 } },
        { "UTC", { ZONE_FIXED, 0 } },           { "GMT", { ZONE_FIXED, 0 } },
        { "CET", { ZONE_EUROPEAN, HOUR } },     { "CEST", { ZONE_EUROPEAN, HOUR } },
        { "MEZ", { ZONE_EUROPEAN, HOUR } },     { "MESZ", { ZONE_EUROPEAN, HOUR } },
        { "EET", { ZONE_EUROPEAN, 2 * HOUR } }, { "EEST", { ZONE_EUROPEAN, 2 * HOUR } },
        { "WET", { ZONE_EUROPEAN, 0 } },
    };
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *at = *text;
        if (take_word(&at, names[i].name) && !text_is_letter(*at)) {
            *zone = names[i].zone;
            zone->east += zone->kind == ZONE_FIXED ? take_offset(&at) : 0;
            *text = at;
            return true;
        }
    }
    return false;
}

/* "00:00-01:00" is a range, so a zone to the west that has a colon needs `may_be_west`. */
static struct zone take_zone(const char **text, bool may_be_west)
{
    struct zone zone = { ZONE_FIXED, 0 };
    const char *at = *text + strspn(*text, " (");
    size_t digits = *at ? strspn(at + 1, DIGITS) : 0;
    bool west = *at == '-' && digits &&
                (digits == 4 || (may_be_west && strspn(at + 1, DIGITS ":") <= strlen("05:00")));
    if (west || *at == '+')
        zone.east = take_offset(&at);
    else if (!take_mark(&at, "Z") && !take_zone_name(&at, &zone) && !take_doubtful_zone(&at, &zone))
        return (struct zone){ 0 };
    *text = at + strspn(at, ")");
    return zone;
}

static bool take_moment(const char **at, bool month_first, struct moment *moment, enum half *half)
{
    double midnight = 0, seconds = 0;
    bool has_date = take_date(at, month_first, &midnight);
    const char *clock = *at;
    bool has_clock = take_clock(at, has_date, &seconds, half);
    *moment = (struct moment){ has_date, has_clock, midnight + seconds, { 0 } };
    if (has_clock)
        moment->zone = take_zone(at, has_date && (clock[-1] == 'T' || *at - clock > 5));
    return has_date || has_clock;
}

/* Seconds or milliseconds. */
static bool read_unix_time(const char *cell, struct moment *moment)
{
    size_t digits = strspn(cell, DIGITS);
    if ((digits != 10 && digits != 13) || cell[digits + strspn(cell + digits, ".0")])
        return false;
    double number = (double)strtoll(cell, NULL, 10);
    *moment =
        (struct moment){ true, true, digits == 13 ? number / 1000 : number, { ZONE_FIXED, 0 } };
    return true;
}

static bool take_dash(const char **at)
{
    *at += strspn(*at, " ");
    bool found = take_word(at, "to") || take_mark(at, "/-");
    *at += strspn(*at, "- ");
    return found;
}

/* Such as "00 - 01". */
static bool read_hours(const char *at, struct moment found[2])
{
    int from = take_number(&at, 2), to = *at != '/' && take_dash(&at) ? take_number(&at, 2) : -1;
    found[0] = (struct moment){ .has_clock = true, .wall = from * HOUR };
    found[1] = (struct moment){ .has_clock = true, .wall = to * HOUR };
    return from >= 0 && from < 24 && to >= 0 && to <= 24 && !*at;
}

/* In "4:00 - 9:00 pm", the start is in the half of the day that makes the range shorter. */
static void share_half(struct moment *start, const struct moment *end)
{
    double clock = fmod(start->wall, DAY), length = fmod(fmod(end->wall, DAY) - clock + DAY, DAY);
    if (length > DAY / 2)
        start->wall += clock < DAY / 2 ? DAY / 2 : -DAY / 2;
}

size_t moments_read(const char **text, bool month_first, struct moment found[2])
{
    size_t whole = read_unix_time(*text, found) ? 1 : read_hours(*text, found) ? 2 : 0;
    if (whole) {
        *text += strlen(*text);
        return whole;
    }
    enum half halves[2] = { HALF_PLAIN, HALF_PLAIN };
    if (!take_moment(text, month_first, &found[0], &halves[0]))
        return 0;
    const char *at = *text;
    if (!take_dash(&at) || !take_moment(&at, month_first, &found[1], &halves[1]))
        return 1;
    if (found[0].zone.kind == ZONE_LOCAL)
        found[0].zone = found[1].zone;
    if (halves[0] == HALF_OPEN && halves[1] == HALF_MARKED)
        share_half(&found[0], &found[1]);
    *text = at;
    return 2;
}

/* After a digit, as in "Saved at 10:00 UTC", a zone is not that of the rows. The doubtful names are
 * words too, so they count only at the end of a heading that speaks of time. */
struct zone zone_in_heading(const char *heading)
{
    static const char *const subjects[] = { "time",  "date",     "hour", "start",
                                            "begin", "interval", NULL };
    bool of_time = false;
    for (const char *at = heading, *end = at + strcspn(at, DIGITS); at < end; at++) {
        bool capital = *at != text_lower(*at);
        if (at > heading && text_is_letter(at[-1]) && !(capital && at[-1] >= 'a'))
            continue;
        struct zone zone = { 0 };
        const char *rest = at;
        if (take_zone_name(&rest, &zone) ||
            (of_time && take_doubtful_zone(&rest, &zone) && (!*rest || text_equal(rest, ")"))))
            return zone;
        rest = at;
        of_time |= take_name(&rest, subjects) > 0;
    }
    return (struct zone){ 0 };
}

enum hour_kind hours_in_heading(const char *at)
{
    static const char *const words[] = { "hour of day", "hour", "hours", "time", "stunde",
                                         "heure",       "hora", "ora",   "uur",  NULL };
    static const char *const endings[] = { "hour ending", "hour_ending", "hourending", "HE", NULL };
    if (take_whole_word(&at, endings))
        return HOURS_ENDING;
    return take_whole_word(&at, words) && strchr("(", at[strspn(at, " ")]) ? HOURS_NUMBERED
                                                                           : HOURS_NONE;
}

bool names_clock(const char *at)
{
    return take_whole_word(&at, (const char *const[]){ "noon", "midnight", NULL });
}

bool names_weekdays(const char *at)
{
    static const char *const words[] = { "mon",       "monday",   "tue",      "tuesday", "wed",
                                         "wednesday", "thu",      "thursday", "fri",     "friday",
                                         "sat",       "saturday", "sun",      "sunday",  "weekday",
                                         "weekdays",  "weekend",  "weekends", NULL };
    return take_whole_word(&at, words);
}

/* 01:00 UTC on the last Sunday of March or October. 1 January 1970 was a Thursday. The C library
 * gives another zone's rules only through TZ, which a program that has threads must not change. */
static double european_change(int year, int month)
{
    double last = midnight_of(year, month, 31);
    return last - fmod(last / DAY + 4, 7) * DAY + HOUR;
}

static double offset_at(struct zone zone, double instant)
{
    time_t whole = (time_t)instant;
    struct tm when;
    if (zone.kind == ZONE_LOCAL)
        return localtime_r(&whole, &when) ? (double)(timegm(&when) - whole) : 0;
    int year = 1970 + (int)(instant / (365.2425 * DAY)); /* a day's error does no harm in winter */
    bool summer = zone.kind == ZONE_EUROPEAN && instant >= european_change(year, 3) &&
                  instant < european_change(year, 10);
    return zone.east + summer * HOUR;
}

bool zone_lag(struct zone zone, double *seconds)
{
    const struct zone local = { 0 };
    double now = (double)time(NULL);
    *seconds = offset_at(local, now) - offset_at(zone, now);
    for (int week = 1; zone.kind != ZONE_LOCAL && week < 53; week++) {
        double then = now + week * 7 * DAY;
        if (offset_at(local, then) - offset_at(zone, then) != *seconds)
            return false;
    }
    return true;
}

double moment_instant(const struct moment *moment, double expected)
{
    double before = offset_at(moment->zone, moment->wall - DAY);
    double after = offset_at(moment->zone, moment->wall + DAY);
    double first = moment->wall - before, second = moment->wall - after;
    if (before == after || offset_at(moment->zone, second) != after)
        return first;
    return offset_at(moment->zone, first) == before &&
                   fabs(first - expected) <= fabs(second - expected)
               ? first
               : second;
}

bool local_clock_read(const char *text, double *hours)
{
    struct moment found[2];
    if (moments_read(&text, false, found) != 1 || *text || found->has_date ||
        found->zone.kind != ZONE_LOCAL)
        return false;
    *hours = found->wall / HOUR;
    return true;
}
