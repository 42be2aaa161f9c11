/* Reads numbers such as "1 234,5", "-$1.50" and "Off-peak 0,25 kr". */
#include "client/config/sheet.h"

#define THOUSANDS " '"
#define GAPS THOUSANDS "-/:;" /* what may stand between two numbers in one cell */
#define FULL_WIDTH "\xef\xbc" /* the first bytes of a full-width digit */

/* Whether a number is like "1.250" or "1,250", whose mark may be decimal or may group thousands. */
static bool may_group(const char *number)
{
    size_t whole = strspn(number, DIGITS);
    return whole && whole <= 3 && *number != '0' && number[whole] && strchr(".,", number[whole]) &&
           strspn(number + whole + 1, DIGITS) == 3 && !strspn(number + whole + 4, ".,eE");
}

void number_note_mark(struct sheet *sheet, const char *cell)
{
    const char *number = cell + strcspn(cell, DIGITS), *mark = number + strspn(number, DIGITS);
    size_t decimals = *mark ? strspn(mark + 1, DIGITS) : 0;
    if (!decimals || may_group(number) || strpbrk(mark + 1 + decimals, DIGITS))
        return;
    sheet->has_decimal_point |= *mark == '.';
    sheet->has_decimal_comma |= *mark == ',';
}

/* If a number has both marks, the last is the decimal one. In a sheet with semicolons a lone comma
 * is decimal, and "1.250" is read by the mark that the other numbers use. */
static bool read_digits(const struct sheet *sheet, char *number, double *value)
{
    const char *comma = strrchr(number, ','), *point = strrchr(number, '.');
    char thousands = (char)(!comma || !point ? '\0' : comma < point ? ',' : '.'), *to = number;
    if (sheet->separator == ';' && !comma && may_group(number)) {
        if (sheet->has_decimal_point == sheet->has_decimal_comma)
            return false;
        thousands = sheet->has_decimal_comma ? '.' : '\0';
    }
    for (const char *at = number; *at; at++)
        if (*at != thousands)
            *to++ = (char)(*at == ',' && (thousands || sheet->separator == ';') ? '.' : *at);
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

/* The sign that the text before a number gives it: -1 for "-$" and "$(", and 1 for "Off-peak ". It
 * is 0 for "Day - " and "Day (", which could mean either. */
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

enum number number_read(const struct sheet *sheet, const char *cell, double *value)
{
    const char *start = cell + strcspn(cell, DIGITS ".,");
    if (strstr(cell, FULL_WIDTH))
        return NUMBER_UNCLEAR;
    /* SE3, T2.0TD and #DIV/0! are names, but kr0,25 is a number. */
    size_t run = strspn(start, DIGITS ".,");
    bool is_name = (text_is_letter(*cell) || *cell == '#') && start[-1] != ' ' &&
                   (text_is_letter(start[run]) || strspn(start, DIGITS) == run);
    if (is_name || !strspn(start + (*start == '.'), DIGITS))
        return NUMBER_NONE;
    char *number = xstrdup(start);
    join_thousands(number);
    char *end = number + strspn(number, DIGITS ".,");
    if (text_lower(*end) == 'e' && strspn(end + 1, "+-" DIGITS))
        end += 1 + strspn(end + 1, "+-" DIGITS);
    bool minus_follows =
        text_equal(end, "-") && !strchr(".,", end[-1]); /* "10,-" is not negative */
    int sign = minus_follows ? -1 : sign_before(cell, start);
    bool clear = sign && !strspn(end + strspn(end, GAPS), DIGITS);
    *end = '\0';
    clear = clear && read_digits(sheet, number, value);
    free(number);
    *value *= sign;
    return clear ? NUMBER_FOUND : NUMBER_UNCLEAR;
}
