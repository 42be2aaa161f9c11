#include "client/config/figure.h"

#include "lib/text.h"

#define THOUSANDS " '\xc2\xa0\xe2\x80\xaf\x99"
#define GAPS THOUSANDS "-/:;" /* what may part two runs of digits */
#define FULL_WIDTH "\xef\xbc" /* begins each such digit */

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

/* From what stands before a number: -1 for "-$" and "$(", 1 for "Off-peak ", and 0 for "Day - " and
 * "Day (", which could be either. */
static int sign_before(const char *cell, const char *number)
{
    int sign = 1;
    bool labelled = false, bracketed = false;
    for (const char *at = cell; at < number; at++) {
        size_t dash = text_dash_length(at);
        if (dash && !(at > cell && text_is_letter(at[-1]) && text_is_letter(at[dash])))
            sign = labelled && at[dash] == ' ' ? 0 : -1;
        bracketed = *at == '(' || (bracketed && *at != ')');
        labelled |= text_is_letter(*at);
    }
    return !bracketed ? sign : labelled ? 0 : -1;
}

enum figure figure_read(char *cell, char separator, double *value)
{
    char *number = cell + strcspn(cell, DIGITS ".,");
    if (strstr(cell, FULL_WIDTH))
        return FIGURE_UNCLEAR;
    /* Such as SE3, T2.0TD or #DIV/0!, and unlike kr0,25. */
    size_t run = strspn(number, DIGITS ".,");
    bool is_name = (text_is_letter(*cell) || *cell == '#') && number[-1] != ' ' &&
                   (text_is_letter(number[run]) || strspn(number, DIGITS) == run);
    if (is_name || !strspn(number + (*number == '.'), DIGITS))
        return FIGURE_NONE;
    join_thousands(number);
    char *end = number + strspn(number, DIGITS ".,");
    if (text_lower(*end) == 'e' && strspn(end + 1, "+-" DIGITS))
        end += 1 + strspn(end + 1, "+-" DIGITS);
    /* "10,-" is a whole sum. */
    bool trails = *end && !end[text_dash_length(end)] && !strchr(".,", end[-1]);
    int sign = trails ? -1 : sign_before(cell, number);
    char *digits = plain_number(number, (size_t)(end - number), separator);
    bool clear = sign && !strspn(end + strspn(end, GAPS), DIGITS) && text_to_real(digits, value);
    free(digits);
    *value *= sign;
    return clear ? FIGURE_FOUND : FIGURE_UNCLEAR;
}
