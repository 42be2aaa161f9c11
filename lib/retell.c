#include "lib/retell.h"

#include "lib/language.h"
#include "lib/text.h"

enum { VALUES_MOST = 10, READING_MOST = 16 << 10 };

struct telling {
    const struct catalogue *catalogue;
    struct buf *out;
    size_t read; /* bytes, counted again for each clause */
};

/* How the start of a text fits a format. */
struct fit {
    struct catalogue_entry entry;
    bool plural;
    size_t length;  /* of the text that it covers; 0 if it does not fit */
    size_t literal; /* of that, what the format spells out */
    struct value {
        const char *text;
        size_t length;
        char conversion; /* or 0 for clauses */
    } values[VALUES_MOST];
    size_t count;
};

/* The letter of the conversion whose '%' this is. */
static const char *letter_of(const char *percent)
{
    return percent + 1 + strspn(percent + 1, DIGITS ".*-+#hlzjt");
}

static bool is_joint(const char *at, const char *marks)
{
    return *at && strchr(marks, *at) && at[1] == ' ';
}

static bool ends_clause(const char *at)
{
    return !*at || is_joint(at, ":;,.");
}

static const char *end_of_number(const char *text, char conversion)
{
    char *end = NULL;
    if (strchr("dux", conversion))
        return text + (*text == '-') +
               strspn(text + (*text == '-'), conversion == 'x' ? DIGITS "abcdef" : DIGITS);
    if (text_is_space(*text))
        return text;
    (void)strtod(text, &end);
    return end - (end > text && end[-1] == '.');
}

/* A %s reaches to the first place where the rest of the format can go on. NULL if there is none. */
static const char *end_of_string(const char *text, const char *rest, const char *stops, bool word)
{
    size_t length = strcspn(rest, "%");
    for (;; text++) {
        bool stop = !*text || is_joint(text, stops);
        if (*rest ? strncmp(text, rest, length) == 0 && (rest[length] || ends_clause(text + length))
                  : stop)
            return text;
        if (stop || (word && *text == ' '))
            return NULL;
    }
}

/* Sets the value that the conversion at `percent` would have printed, and returns its end. */
static const char *take_value(struct value *value, const char *text, const char *format,
                              const char *percent)
{
    const char *letter = letter_of(percent), *end = NULL;
    *value = (struct value){ .text = text, .conversion = *letter };
    bool first = percent == format, quoted = !first && percent[-1] == '"';
    if (*letter != 's') {
        end = end_of_number(text, *letter);
    } else if (first ? is_joint(letter + 1, ":;.")
                     : percent[-1] == '(' || (percent > format + 1 && is_joint(percent - 2, ":"))) {
        value->conversion = 0;
        end = end_of_string(text, letter + 1, "", false);
    } else {
        end = end_of_string(text, letter + 1, quoted ? "" : ":;.", first);
    }
    value->length = end ? (size_t)(end - text) : 0;
    return value->length || (*letter == 's' && !first) ? end : NULL;
}

static void try_format(struct fit *fit, const char *format, const char *text)
{
    const char *at = text;
    fit->length = fit->literal = fit->count = 0;
    for (const char *next = format; *next; next++)
        if (*next != '%' || *++next == '%') {
            if (*at++ != *next)
                return;
            fit->literal++;
        } else if (*letter_of(next - 1) && fit->count < VALUES_MOST &&
                   (at = take_value(&fit->values[fit->count++], at, format, next - 1))) {
            next = letter_of(next - 1);
        } else {
            return;
        }
    fit->length = ends_clause(at) ? (size_t)(at - text) : 0;
}

/* The best fit covers most, and then spells most out. A single word could well be a name, so it
 * counts only as a whole text. */
static void try_formats(const struct catalogue *catalogue, const char *begun, const char *text,
                        bool whole, struct fit *best)
{
    for (size_t i = catalogue_seek(catalogue, begun); i < catalogue->count; i++) {
        struct fit fit;
        fit.entry = catalogue_at(catalogue, i);
        if (!text_starts(fit.entry.english, begun))
            break;
        for (const char *form = fit.entry.english; form < fit.entry.english_end;
             form += strlen(form) + 1) {
            fit.plural = form != fit.entry.english;
            try_format(&fit, form, text);
            if (fit.length && (strchr(form, ' ') || (whole && !text[fit.length])) &&
                (fit.length > best->length ||
                 (fit.length == best->length && fit.literal > best->literal)))
                *best = fit;
        }
    }
}

/* A plural goes by the first number, or without one by the English. */
static size_t form_for(const struct catalogue *catalogue, const struct fit *fit)
{
    for (const struct value *value = fit->values; value < fit->values + fit->count; value++)
        if (value->conversion && value->conversion != 's')
            return catalogue_form(catalogue, strtoull(value->text, NULL, 10));
    return catalogue_form(catalogue, fit->plural ? 2 : 1);
}

static void tell(struct telling *, const char *text);

static void fill_in(struct telling *telling, const struct fit *fit)
{
    const struct value *value = fit->values;
    for (const char *next = catalogue_text(&fit->entry, form_for(telling->catalogue, fit)); *next;
         next++)
        if (*next != '%' || next[1] == '%' || value == fit->values + fit->count ||
            !*letter_of(next)) {
            buf_putc(telling->out, *next);
            next += text_starts(next, "%%");
        } else {
            char *text = xstrndup(value->text, value->length);
            if (value++->conversion)
                buf_puts(telling->out, text);
            else
                tell(telling, text);
            free(text);
            next = letter_of(next);
        }
}

/* A format may search all the rest of the text, so this bounds the time that any text can take. */
static bool may_read(struct telling *telling, const char *rest)
{
    if (telling->read < READING_MOST)
        telling->read += strnlen(rest, READING_MOST);
    return telling->read < READING_MOST;
}

static void tell(struct telling *telling, const char *text)
{
    const char *at = text;
    while (*at && may_read(telling, at)) {
        struct fit fit = { 0 };
        try_formats(telling->catalogue, (char[]){ *at, '\0' }, at, at == text, &fit);
        try_formats(telling->catalogue, "%", at, at == text, &fit);
        if (fit.length)
            fill_in(telling, &fit);
        for (at += fit.length; !ends_clause(at); at++)
            buf_putc(telling->out, *at);
        size_t joint = *at ? 2 : 0;
        buf_add(telling->out, at, joint);
        at += joint;
    }
    buf_puts(telling->out, at);
}

void retell(struct buf *out, const struct catalogue *catalogue, const char *english)
{
    if (catalogue)
        tell(&(struct telling){ catalogue, out, 0 }, text_or_empty(english));
    else
        buf_puts(out, text_or_empty(english));
}

void retell_line(FILE *stream, const char *prefix, const char *english)
{
    struct buf line = { 0 };
    buf_puts(&line, prefix);
    retell(&line, language_of_user(), english);
    buf_putc(&line, '\n');
    fputs(line.data, stream);
    buf_free(&line);
}
