#include "lib/util/size.h"

#include <math.h>

#include "lib/util/text.h"

static const char prefixes[] = "kmgt";

/* The bytes in a unit, or 0 if it is unknown. The French "o" for octet is accepted too. Lines are
 * sold by the bit, in powers of a thousand. */
static double unit_bytes(const char *unit)
{
    static const char *const words[] = { "b", "ib", "o", "io", "byte", "bytes" };
    const char *prefix = *unit ? strchr(prefixes, text_lower(*unit)) : NULL;
    double power = prefix ? (double)(prefix - prefixes + 1) : 0;
    const char *rest = unit + (prefix != NULL);
    if (text_compare_folded(rest, "bit") == 0 || text_equal(rest, "bps"))
        return pow(1000, power) / 8;
    bool known = prefix && !*rest;
    for (size_t i = 0; i < COUNT(words); i++)
        known |= text_compare_folded(rest, words[i]) == 0;
    return known ? pow(1024, power) : 0;
}

static bool read_size(const char *text, size_t length, double *bytes)
{
    size_t digits = strspn(text, DIGITS ".,");
    char *number = xstrndup(text, digits), *unit = xstrndup(text + digits, length - digits);
    double amount = 0, each = unit_bytes(text_trim(unit));
    bool ok = each > 0 && text_to_real(number, &amount) && isfinite(amount * each);
    if (ok)
        *bytes = amount * each;
    free(number);
    free(unit);
    return ok;
}

bool size_parse(const char *text, double *bytes, struct error *error)
{
    return read_size(text, strlen(text), bytes) ||
           error_set(error, ERR_INVALID, _("\"%.60s\" is not a size such as 500MB or 2GB"), text);
}

bool rate_parse(const char *text, double *bytes, struct error *error)
{
    size_t length = strcspn(text, "/");
    return ((!text[length] || text_equal(text + length, "/s")) && read_size(text, length, bytes)) ||
           error_set(error, ERR_INVALID, _("\"%.60s\" is not a rate such as 200kB/s or 8Mbit/s"),
                     text);
}

void size_write(struct buf *out, double bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT(units); unit++)
        bytes /= 1024;
    buf_printf(out, "%.3g %s", bytes, units[unit]);
}
