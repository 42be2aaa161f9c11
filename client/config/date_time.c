#include "client/config/date_time.h"

#include <math.h>
#include <time.h>

#include "client/model/model.h"

/* Takes a number of up to `most` digits. Returns -1 if there is none. */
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

bool word_take(const char **text, const char *words)
{
    for (const char *word = words; *word; word += *word == '|') {
        const char *at = *text, *end = word + strcspn(word, "|");
        while (word < end && text_lower(*at) == text_lower(*word))
            at++, word++;
        if (*word == '*' || (word == end && !text_is_letter(*at))) {
            *text = at;
            return true;
        }
        word = end;
    }
    return false;
}

/* Skips the rest of a name that strptime took the start of, as in "Tues" or "janv.". */
static const char *end_of_name(const char *at)
{
    while (text_is_letter(*at))
        at++;
    return at + strspn(at, ".,");
}

static const char *scan_date(const char *text, const char *form, struct tm *date)
{
    const char *month = strstr(form, "%b"), *rest = month ? month + 2 : form + strlen(form);
    char *head = xstrndup(form, (size_t)(rest - form));
    text = strptime(text, head, date);
    free(head);
    return text && month ? strptime(end_of_name(text), rest, date) : text;
}

/* A day of the week may come first, as in "Sun, Jan 31, 2027". */
static bool take_date(const char **text, bool month_first, struct moment *moment)
{
    /* The first three put the day before the month, and the last three put it after. */
    static const char *const forms[] = {
        "%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%Y-%m-%d",  "%Y/%m/%d",  "%Y.%m.%d",
        "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%d %b %y",  "%d. %b %Y", "%d-%b-%Y",
        "%d-%b-%y", "%d/%b/%Y", "%d/%b/%y", "%b %d, %Y", "%b %d %Y",  "%b-%d-%Y",
        "%Y-%b-%d", "%Y/%b/%d", "%m/%d/%Y", "%m/%d/%y",  "%m-%d-%Y",
    };
    struct tm date = { 0 };
    const char *start = strptime(*text, "%a", &date);
    start = start ? end_of_name(start) + strspn(end_of_name(start), " ") : *text;
    for (size_t i = 0; i < COUNT(forms) - 3; i++) {
        const char *end = scan_date(start, forms[month_first ? i + 3 : i], &date);
        if (end && !strspn(end, DIGITS ":") && date.tm_year > 70) {
            moment->wall = (double)timegm(&date);
            *text = end + strspn(end, "T ,");
            return true;
        }
    }
    return false;
}

/* Takes "18:00", "18h" or "6 pm". After a date it also takes "18.00", and a final "18". */
static bool take_clock(const char **text, struct moment *moment)
{
    const char *at = *text, *marks = moment->has_date ? ":h." : ":h";
    int hour = take_number(&at, 2);
    bool hour_alone = (moment->has_date && !*at) || text_equal(at, "h");
    int minute = take_mark(&at, marks) ? take_number(&at, 2) : -1;
    double second = take_mark(&at, marks) ? fmax(take_number(&at, 2), 0) : 0;
    if (take_mark(&at, "."))
        at += strspn(at, DIGITS);
    const char *word = at + strspn(at, " ");
    bool pm = word_take(&word, "pm|p.m.|p. m.|noon");
    bool am_pm = pm || word_take(&word, "am|a.m.|a. m.|midnight");
    if (hour < 0 || hour > 24 || minute > 59 || (minute < 0 && !am_pm && !hour_alone))
        return false;
    moment->form = am_pm ? CLOCK_AM_PM : **text == '0' || hour > 12 ? CLOCK_24_HOUR : CLOCK_EITHER;
    moment->wall += (am_pm ? hour % 12 + 12 * pm : hour) * HOUR + fmax(minute, 0) * 60 + second;
    *text = am_pm ? word : at;
    return true;
}

/* Takes "+01:00", "-0500" or "-5", and returns it in seconds. */
static double take_offset(const char **at)
{
    double sign = **at == '-' ? -1 : 1;
    if (!**at || !strspn(*at + 1, DIGITS) || !take_mark(at, "+-"))
        return 0;
    int hours = take_number(at, 2);
    take_mark(at, ":");
    return sign * (hours * HOUR + 60 * fmax(take_number(at, 2), 0));
}

/* Some of these abbreviations name several zones, and some markets use them for standard time all
 * year. So one means local time if the host calls its own zone so, and is otherwise unknown. */
static bool take_ambiguous_zone(const char **text, struct zone *zone)
{
    const char *name = *text;
    if (!word_take(text, "ET|EST|EDT|EPT|CT|CST|CDT|CPT|MT|MST|MDT|PT|PST|PDT|PPT|"
                         "AEST|AEDT|ACST|ACDT|AWST|NZST|NZDT|JST|KST|IST|MSK"))
        return false;
    tzset();
    bool all_year = *text - name == 2 || text_lower(name[1]) == 'p'; /* ET or EPT for EST */
    bool is_own = (all_year && text_lower(*name) == text_lower(*tzname[0]) &&
                   text_equal(tzname[0] + 1, "ST")) ||
                  word_take(&name, tzname[0]) || word_take(&name, tzname[1]);
    *zone = (struct zone){ is_own ? ZONE_LOCAL : ZONE_UNKNOWN, 0 };
    return true;
}

/* Europe's markets write "CET" in summer too, so such a name follows summer time. */
static bool take_zone_name(const char **text, struct zone *zone)
{
    static const char *const european[] = { "GMT/BST|BST|WET", "CET|CEST|MEZ|MESZ", "EET|EEST" };
    for (size_t hours = 0; hours < COUNT(european); hours++)
        if (word_take(text, european[hours])) {
            *zone = (struct zone){ ZONE_EUROPEAN, (double)hours * HOUR };
            return true;
        }
    if (!word_take(text, "UTC|GMT"))
        return false;
    *zone = (struct zone){ ZONE_FIXED, take_offset(text) };
    return true;
}

/* Takes the zone that follows a clock. "00:00-01:00" is a range, so "-01:00" is taken for an offset
 * only with `may_be_west`. */
static struct zone take_zone(const char **text, bool may_be_west)
{
    struct zone zone = { ZONE_FIXED, 0 };
    const char *at = *text + strspn(*text, " (");
    size_t digits = *at ? strspn(at + 1, DIGITS) : 0;
    bool west = *at == '-' && digits &&
                (digits == 4 || (may_be_west && strspn(at + 1, DIGITS ":") <= strlen("05:00")));
    if (west || *at == '+')
        zone.east = take_offset(&at);
    else if (!take_mark(&at, "Z") && !take_zone_name(&at, &zone) &&
             !take_ambiguous_zone(&at, &zone))
        return (struct zone){ 0 };
    *text = at + strspn(at, ")");
    return zone;
}

static bool take_moment(const char **at, bool month_first, struct moment *moment)
{
    *moment = (struct moment){ 0 };
    moment->has_date = take_date(at, month_first, moment);
    const char *clock = *at;
    moment->has_clock = take_clock(at, moment);
    if (moment->has_clock) /* an ISO 'T' or seconds show that a minus begins an offset */
        moment->zone = take_zone(at, moment->has_date && (clock[-1] == 'T' || *at - clock > 5));
    return moment->has_date || moment->has_clock;
}

/* Takes a whole cell of Unix seconds or milliseconds. */
static bool take_unix_time(const char **text, struct moment *moment)
{
    size_t digits = strspn(*text, DIGITS), length = digits + strspn(*text + digits, ".0");
    if ((digits != 10 && digits != 13) || (*text)[length])
        return false;
    double seconds = (double)strtoll(*text, NULL, 10) / (digits == 13 ? 1000 : 1);
    *moment = (struct moment){ true, true, seconds, .zone.kind = ZONE_FIXED };
    *text += length;
    return true;
}

static bool take_dash(const char **at)
{
    *at += strspn(*at, " ");
    bool found = word_take(at, "to") || take_mark(at, "/-");
    *at += strspn(*at, "- ");
    return found;
}

/* Reads a whole cell that is a range of hours, such as "18 - 19". */
static bool read_hours(const char *at, struct moment found[2])
{
    int from = take_number(&at, 2), to = *at != '/' && take_dash(&at) ? take_number(&at, 2) : -1;
    found[0] = (struct moment){ .has_clock = true, .wall = from * HOUR };
    found[1] = (struct moment){ .has_clock = true, .wall = to * HOUR };
    return from >= 0 && from < 24 && to >= 0 && to <= 24 && !*at;
}

/* Gives the start of "4:00 - 9:00 pm" the half of the day that makes the range shorter. */
static void choose_half_of_day(struct moment *start, const struct moment *end)
{
    double clock = fmod(start->wall, DAY), length = fmod(fmod(end->wall, DAY) - clock + DAY, DAY);
    if (length > DAY / 2)
        start->wall += clock < DAY / 2 ? DAY / 2 : -DAY / 2;
}

size_t moments_take(const char **text, bool month_first, struct moment found[2])
{
    if (take_unix_time(text, found))
        return 1;
    if (read_hours(*text, found)) {
        *text += strlen(*text);
        return 2;
    }
    if (!take_moment(text, month_first, &found[0]))
        return 0;
    const char *at = *text;
    if (!take_dash(&at) || !take_moment(&at, month_first, &found[1]))
        return 1;
    if (found[0].zone.kind == ZONE_LOCAL)
        found[0].zone = found[1].zone;
    if (found[0].form == CLOCK_EITHER && found[1].form == CLOCK_AM_PM)
        choose_half_of_day(&found[0], &found[1]);
    *text = at;
    return 2;
}

/* The search ends at a digit, since the zone in "Saved at 10:00 UTC" is not that of the rows. An
 * ambiguous abbreviation may be a plain word, so it counts only if it ends a heading about time. */
struct zone zone_in_heading(const char *heading)
{
    bool of_time = false;
    for (const char *at = heading, *end = at + strcspn(at, DIGITS); at < end; at++) {
        bool capital = *at != text_lower(*at); /* it begins a word, as in "HourUTC" */
        if (at > heading && text_is_letter(at[-1]) && !(capital && at[-1] >= 'a'))
            continue;
        struct zone zone = { 0 };
        const char *rest = at;
        if (take_zone_name(&rest, &zone) ||
            (of_time && take_ambiguous_zone(&rest, &zone) && (!*rest || text_equal(rest, ")"))))
            return zone;
        rest = at;
        of_time |= word_take(&rest, "time*|date*|hour*|start*|begin*|interval*");
    }
    return (struct zone){ 0 };
}

/* Europe's clocks change at 01:00 UTC on the last Sunday of March and of October. The C library
 * gives another zone's rules only through TZ, which a program with threads must not change. */
static double european_change(int year, int month)
{
    struct tm last = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = 31, .tm_hour = 1 };
    double instant = (double)timegm(&last); /* which also sets the day of the week */
    return instant - last.tm_wday * DAY;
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
    if (moments_take(&text, false, found) != 1 || *text || found->has_date ||
        found->zone.kind != ZONE_LOCAL)
        return false;
    *hours = found->wall / HOUR;
    return true;
}
