#include "lib/util/text.h"

#include <limits.h>
#include <math.h>
#include <strings.h>

bool text_equal(const char *a, const char *b)
{
    return strcmp(text_or_empty(a), text_or_empty(b)) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text_or_empty(text), prefix, strlen(prefix)) == 0;
}

int text_compare_folded(const char *a, const char *b)
{
    for (; *a && text_lower(*a) == text_lower(*b); a++)
        b++;
    return (unsigned char)text_lower(*a) - (unsigned char)text_lower(*b);
}

void text_set(char **text, const char *value)
{
    char *copy = text_is_empty(value) ? NULL : xstrdup(value);
    free(*text);
    *text = copy;
}

char *text_format(const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return buf_take(&text);
}

size_t text_space_length(const char *text)
{
    /* The first is the no-break space of Windows-1252, and the second that of UTF-8. */
    static const char *const spaces[] = { "\xa0",   "\xc2\xa0", "\u1680", "\u2000", "\u2001",
                                          "\u2002", "\u2003",   "\u2004", "\u2005", "\u2006",
                                          "\u2007", "\u2008",   "\u2009", "\u200a", "\u200b",
                                          "\u2028", "\u2029",   "\u202f", "\u205f", "\u2060",
                                          "\u3000", "\ufeff" };
    if ((unsigned char)*text < 0x80)
        return text_is_space(*text);
    for (size_t i = 0; i < COUNT(spaces); i++)
        if (text_starts(text, spaces[i]))
            return strlen(spaces[i]);
    return 0;
}

/* The length of the multi-byte UTF-8 sequence at `text` if XML allows its character, else 0. */
static size_t sequence_length(const unsigned char *text)
{
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    if (*text < 0xc0 || *text > 0xf4)
        return 0;
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool barred = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !barred ? length : 0;
}

size_t text_word_length(const char *text)
{
    const char *at = text;
    while (*at && !text_space_length(at)) {
        size_t length = sequence_length((const unsigned char *)at);
        at += length ? length : 1;
    }
    return (size_t)(at - text);
}

char *text_trim(char *text)
{
    for (size_t space; (space = text_space_length(text));)
        text += space;
    char *end = text + strlen(text);
    while (end > text && text_is_space(end[-1]))
        end--;
    /* Other spaces can be told from the ends of letters only by going forward. */
    if (end > text && (unsigned char)end[-1] >= 0x80) {
        end = text;
        for (char *at = text; *at; at += text_space_length(at)) {
            size_t word = text_word_length(at);
            at += word;
            end = word ? at : end;
        }
    }
    if (*end)
        *end = '\0';
    return text;
}

static bool parse_real(const char *text, double *value)
{
    char pointed[64];
    const char *comma = strchr(text, ',');
    if (comma) {
        size_t length = strlen(text);
        bool could_group = strlen(comma + 1) == 3 && comma > text && text[0] != '0';
        if (could_group || length >= sizeof pointed)
            return false;
        memcpy(pointed, text, length + 1);
        pointed[comma - text] = '.';
        text = pointed;
    }
    char *end = NULL;
    double parsed = strtod(text, &end);
    if (end == text || *end || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}

bool text_to_real(const char *text, double *value)
{
    char copy[64];
    size_t size = strlen(text) + 1;
    return parse_real(text, value) ||
           (size <= sizeof copy && parse_real(text_trim(memcpy(copy, text, size)), value));
}

bool text_to_int(const char *text, int *value)
{
    double real = 0;
    if (!text_to_real(text, &real) || real != floor(real) || real < INT_MIN || real > INT_MAX)
        return false;
    *value = (int)real;
    return true;
}

bool text_to_bool(const char *text, bool *value)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
    int number = 0;
    if (text_to_int(text, &number)) {
        *value = number != 0;
        return true;
    }
    for (size_t i = 0; i < COUNT(words); i++)
        if (text_compare_folded(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    return false;
}

size_t text_add_character(struct buf *out, const char *text)
{
    unsigned char byte = (unsigned char)*text;
    size_t length = byte < 0x80 ? 1 : sequence_length((const unsigned char *)text);
    if (length) {
        buf_add(out, text, length);
        return length;
    }
    buf_putc(out, (char)(0xc0 | byte >> 6));
    buf_putc(out, (char)(0x80 | (byte & 0x3f)));
    return 1;
}

void text_add_printable(struct buf *out, const char *text)
{
    for (text = text_or_empty(text); *text;) {
        const char *plain = text;
        while (*text >= ' ' && *text < 0x7f)
            text++;
        buf_add(out, plain, (size_t)(text - plain));
        if (!*text)
            break;
        size_t at = out->size;
        text += text_add_character(out, text);
        const unsigned char *added = (const unsigned char *)out->data + at;
        if (added[0] < ' ' || added[0] == 0x7f || (added[0] == 0xc2 && added[1] < 0xa0)) {
            buf_truncate(out, at);
            buf_putc(out, ' ');
        }
    }
}

size_t text_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

void text_add_padded(struct buf *out, int width, const char *text)
{
    int extra = (int)(strlen(text) - text_width(text, strlen(text)));
    buf_printf(out, "%*s", width < 0 ? width - extra : width + extra, text);
}

void strings_add(struct strings *strings, const char *text)
{
    *ARRAY_ADD(strings->items, strings->count) = xstrdup(text);
}

struct strings text_lines(const char *text)
{
    struct strings lines = { 0 };
    while (*text) {
        char *line = xstrndup(text, strcspn(text, "\r\n"));
        text += strlen(line);
        text += text_starts(text, "\r\n") ? 2 : *text != '\0';
        strings_add(&lines, text_trim(line));
        free(line);
    }
    return lines;
}

bool strings_contain(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++)
        if (text_equal(strings->items[i], text))
            return true;
    return false;
}

void strings_free(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (struct strings){ 0 };
}

void strings_copy(struct strings *to, const struct strings *from)
{
    strings_free(to);
    for (size_t i = 0; i < from->count; i++)
        strings_add(to, from->items[i]);
}

void strings_move(struct strings *to, struct strings *from)
{
    strings_free(to);
    *to = *from;
    *from = (struct strings){ 0 };
}

const char *text_unmarked(const char *text, struct buf *plain)
{
    buf_truncate(plain, 0);
    const char *rest = text = text_or_empty(text);
    for (const char *open, *close;
         (open = strstr(rest, "_(\"")) && (close = strstr(open + 3, "\")")); rest = close + 2) {
        buf_add(plain, rest, (size_t)(open - rest));
        buf_add(plain, open + 3, (size_t)(close - open - 3));
    }
    if (rest == text)
        return text;
    buf_puts(plain, rest);
    return plain->data;
}

int choice_of(const char *choices, const char *word)
{
    size_t length = strlen(text_or_empty(word));
    for (int place = 0; *choices; place++) {
        size_t size = strcspn(choices, "|");
        if (size == length && strncasecmp(choices, word, size) == 0)
            return place;
        choices += size + (choices[size] == '|');
    }
    return -1;
}
