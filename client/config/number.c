#include "client/config/number.h"

#define THOUSANDS " '"
#define GAPS THOUSANDS "-/:;" /* what may part two runs of digits */
#define FULL_WIDTH "\xef\xbc" /* begins each such digit */

/* Such as "1.250" or "1,250", whose one mark may be the decimal one or not. */
static bool may_group(const char *number)
{
    size_t whole = strspn(number, DIGITS);
    return whole && whole <= 3 && *number != '0' && number[whole] && strchr(".,", number[whole]) &&
           strspn(number + whole + 1, DIGITS) == 3 && !strspn(number + whole + 4, ".,eE");
}

void marks_note(struct marks *marks, const char *cell)
{
    const char *number = cell + (*cell == '-'), *mark = number + strspn(number, DIGITS);
    if (!*mark || may_group(number) || mark[1 + strspn(mark + 1, DIGITS)])
        return;
    marks->has_decimal_point |= *mark == '.';
    marks->has_decimal_comma |= *mark == ',';
}

/* With both marks, the last is the decimal one. Between semicolons a lone comma is, and a lone
 * point that may group thousands is read as the sheet's other numbers suggest. */
static bool read_digits(char *number, struct marks marks, double *value)
{
    const char *comma = strrchr(number, ','), *point = strrchr(number, '.');
    char thousands = (char)(!comma || !point ? '\0' : comma < point ? ',' : '.'), *to = number;
    if (marks.separator == ';' && !comma && may_group(number)) {
        if (marks.has_decimal_point == marks.has_decimal_comma)
            return false;
        thousands = marks.has_decimal_comma ? '.' : '\0';
    }
    for (const char *at = number; *at; at++)
        if (*at != thousands)
            *to++ = (char)(*at == ',' && (thousands || marks.separator == ';') ? '.' : *at);
    *to = '\0';
    return text_to_real(number, value);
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
        if (*at == '-' && !(at > cell && text_is_letter(at[-1]) && text_is_letter(at[1])))
            sign = labelled && at[1] == ' ' ? 0 : -1;
        bracketed = *at == '(' || (bracketed && *at != ')');
        labelled |= text_is_letter(*at);
    }
    return !bracketed ? sign : labelled ? 0 : -1;
}

enum figure figure_read(const char *cell, struct marks marks, double *value)
{
    const char *start = cell + strcspn(cell, DIGITS ".,");
    if (strstr(cell, FULL_WIDTH))
        return FIGURE_UNCLEAR;
    /* Such as SE3, T2.0TD or #DIV/0!, and unlike kr0,25. */
    size_t run = strspn(start, DIGITS ".,");
    bool is_name = (text_is_letter(*cell) || *cell == '#') && start[-1] != ' ' &&
                   (text_is_letter(start[run]) || strspn(start, DIGITS) == run);
    if (is_name || !strspn(start + (*start == '.'), DIGITS))
        return FIGURE_NONE;
    char *number = xstrdup(start);
    join_thousands(number);
    char *end = number + strspn(number, DIGITS ".,");
    if (text_lower(*end) == 'e' && strspn(end + 1, "+-" DIGITS))
        end += 1 + strspn(end + 1, "+-" DIGITS);
    bool trails = text_equal(end, "-") && !strchr(".,", end[-1]); /* "10,-" is a whole sum */
    int sign = trails ? -1 : sign_before(cell, start);
    bool clear = sign && !strspn(end + strspn(end, GAPS), DIGITS);
    *end = '\0';
    clear = clear && read_digits(number, marks, value);
    free(number);
    *value *= sign;
    return clear ? FIGURE_FOUND : FIGURE_UNCLEAR;
}
