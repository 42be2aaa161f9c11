#include "lib/util/when.h"

#include <time.h>

#include "lib/util/text.h"

/* The length of a unit in seconds, or 0 if it is unknown. Any prefix of a name is accepted: "m"
 * is minutes, but "ms" is unknown. */
static double unit_seconds(const char *word, size_t length)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "seconds", 1 },  { "secs", 1 },   { "minutes", 60 }, { "mins", 60 },
                  { "hours", 3600 }, { "hrs", 3600 }, { "days", 86400 }, { "weeks", 604800 } };
    for (size_t i = 0; i < COUNT(units); i++)
        if (strncasecmp(word, units[i].name, length) == 0)
            return units[i].seconds;
    return 0;
}

bool duration_parse(const char *text, double *seconds, struct error *error)
{
    double total = 0, part = 0;
    bool ok = *text;
    for (const char *at = text; ok && *at; at += strspn(at, " ")) {
        bool first = at == text;
        char *number = xstrndup(at, strspn(at, DIGITS ".,"));
        at += strlen(number);
        at += strspn(at, " ");
        size_t length = strcspn(at, DIGITS "., ");
        double unit = unit_seconds(at, length);
        at += length;
        /* A bare number is seconds only if it stands alone: "1h30" could mean minutes. */
        ok = text_to_real(number, &part) && unit > 0 && (length || (first && !*at));
        total += part * unit;
        free(number);
    }
    if (!ok || total > SECONDS_MOST)
        return error_set(error, ERR_INVALID,
                         _("\"%.60s\" is not a duration such as 90, 15m, 2h or 1d12h"), text);
    *seconds = total;
    return true;
}

/* Reads Slurm's [DAYS-]N[:N[:N]]. The first N is hours if there are days or three numbers, and
 * otherwise minutes. */
static bool read_time_limit(const char *text, double *seconds)
{
    const char *dash = strchr(text, '-'), *at = dash ? dash + 1 : text;
    double total = dash ? 86400 * strtod(text, NULL) : 0;
    double unit = dash || strchr(at, ':') != strrchr(at, ':') ? 3600 : 60;
    if (dash && (dash == text || text + strspn(text, DIGITS) != dash))
        return false;
    for (; unit >= 1 && strspn(at, DIGITS); unit /= 60) {
        total += unit * strtod(at, NULL);
        at += strspn(at, DIGITS);
        *seconds = total;
        if (*at++ != ':')
            return !at[-1] && total <= SECONDS_MOST;
    }
    return false;
}

bool wall_time_parse(const char *text, double *seconds, struct error *error)
{
    *seconds = 0;
    bool has_unit = text[strspn(text, DIGITS ".,")];
    return text_compare_folded(text, "unlimited") == 0 ||
           text_compare_folded(text, "infinite") == 0 ||
           ((read_time_limit(text, seconds) ||
             (has_unit && duration_parse(text, seconds, error))) &&
            *seconds > 0) ||
           error_set(error, ERR_INVALID,
                     _("\"%.60s\" is not a time such as 90 (minutes), 12:00:00, 2-12 or 36h"),
                     text);
}

void duration_write(struct buf *out, double seconds)
{
    long long whole =
        seconds > 0 ? (long long)(seconds < SECONDS_MOST ? seconds : SECONDS_MOST) : 0;
    if (whole < 60)
        buf_printf(out, "%llds", whole);
    else if (whole < 3600)
        buf_printf(out, "%lldm%02llds", whole / 60, whole % 60);
    else if (whole < 86400)
        buf_printf(out, "%lldh%02lldm", whole / 3600, whole / 60 % 60);
    else
        buf_printf(out, "%lldd%02lldh", whole / 86400, whole / 3600 % 24);
}

/* False unless the whole text is a real local date, such as "2027-01-31" or "2027-01-31 12:30:00".
 */
static bool read_date(const char *text, struct tm *local, bool *has_clock)
{
    static const char *const forms[] = { "%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M",
                                         "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S" };
    for (size_t i = 0; i < COUNT(forms); i++) {
        *local = (struct tm){ .tm_isdst = -1 };
        const char *end = strptime(text, forms[i], local);
        struct tm checked = *local;
        *has_clock = i > 0;
        if (end && !*end)
            return mktime(&checked) >= 0 && checked.tm_mday == local->tm_mday;
    }
    return false;
}

bool date_parse(const char *text, double now, bool day_end, double *time, struct error *error)
{
    struct tm local;
    bool has_clock = false, is_date = read_date(text, &local, &has_clock);
    double ago = 0;
    /* A bare number could be a year or a packed date, so an age needs its unit. */
    if (!is_date && text[strspn(text, DIGITS ".,")] && duration_parse(text, &ago, error)) {
        *time = now - ago;
        return true;
    }
    if (!is_date)
        return error_set(error, ERR_INVALID,
                         _("\"%.60s\" is neither a date such as 2027-01-31 or \"2027-01-31 18:00\""
                           " nor an age such as 2d"),
                         text);
    local.tm_mday += day_end && !has_clock;
    *time = (double)mktime(&local);
    return true;
}

bool instant_parse(const char *text, double *time, struct error *error)
{
    struct tm local;
    bool has_clock = false;
    size_t digits = strspn(text, DIGITS);
    if (digits == 10 && !text[digits])
        return text_to_real(text, time);
    return (read_date(text, &local, &has_clock) && has_clock &&
            date_parse(text, 0, false, time, error)) ||
           error_set(
               error, ERR_INVALID,
               _("\"%.60s\" is neither a local time such as 2027-01-31T18:00 nor Unix seconds"),
               text);
}

void date_write(struct buf *out, const char *format, double time)
{
    enum { LONGEST = 100 };
    time_t seconds = time > -SECONDS_MOST && time < SECONDS_MOST ? (time_t)time : 0;
    struct tm local;
    if (localtime_r(&seconds, &local))
        out->size += strftime(buf_reserve(out, LONGEST), LONGEST, format, &local);
}
