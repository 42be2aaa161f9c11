#include "client/config/units.h"

#include "client/config/moment.h"
#include "client/policy/workload.h"
#include "lib/text.h"
#include "lib/when.h"
#include "lib/xml_read.h"

/* The seconds in the unit of a setting that is a length of time, else 0. */
static double time_unit(const char *name)
{
    static const char *const in_seconds[] = { "start_delay", "disk_interval",
                                              "http_transfer_timeout", NULL };
    if (text_equal(name, "idle_time_to_run") || text_equal(name, "suspend_if_no_recent_input"))
        return 60;
    return strstr(name, "_days")      ? DAY
           : strstr(name, "_hours")   ? HOUR
           : strstr(name, "_minutes") ? 60
                                      : xml_name_is_listed(in_seconds, name);
}

static bool read_with_symbol(const char *name, const char *typed, double *number)
{
    static const char *const symbols[][2] = { { "_pct", "%" },
                                              { "_usage", "%" },
                                              { "_watts", "W" },
                                              { "_temperature", "C" },
                                              { "_temperature", "\xc2\xb0"
                                                                "C" } };
    size_t length = strspn(typed, DIGITS ".");
    const char *symbol = typed + length + strspn(typed + length, " ");
    char *digits = xstrndup(typed, length);
    bool found = false;
    for (size_t i = 0; i < COUNT(symbols); i++)
        found |= strstr(name, symbols[i][0]) && text_compare_folded(symbol, symbols[i][1]) == 0;
    found = found && text_to_real(digits, number);
    free(digits);
    return found;
}

char *unit_convert(const char *setting, const char *typed)
{
    struct error unused;
    struct moment clock[2];
    const char *rest = typed;
    double number = 0, unit = time_unit(setting);
    if (text_to_real(typed, &number))
        return xstrdup(typed);
    if (unit > 0 && duration_parse(typed, &number, &unused))
        return text_format("%.9g", number / unit);
    if (text_equal(strrchr(setting, '_'), "_hour") && moments_read(&rest, false, clock) == 1 &&
        !*rest && !clock->has_date && clock->zone.kind == ZONE_LOCAL)
        return text_format("%.9g", clock->wall / HOUR);
    return read_with_symbol(setting, typed, &number) ? text_format("%.9g", number) : xstrdup(typed);
}
