#include "lib/util/message.h"

#include "lib/util/text.h"

/* A message is BEGIN, the id, for a plural FORM and the second id and FORM and the count, then
 * VALUE and the text of each value, and END. */
#define BEGIN "\x1c"
#define FORM "\x1d"
#define VALUE "\x1e"
#define END "\x1f"

enum { DEPTH_MOST = 16 };

struct translator translator;

static const char *look_up(const char *language, const char *one, const char *many, uint64_t count)
{
    return language && *one     ? translator.look_up(language, one, many, count)
           : many && count != 1 ? many
                                : one;
}

const char *translate(const char *text)
{
    return text ? look_up(translator.spoken, text, NULL, 1) : NULL;
}

const char *translate_plural(const char *one, const char *many, uint64_t count)
{
    return look_up(translator.spoken, one, many, count);
}

/* Of the conversion that begins with the '%' at `at`. */
static size_t conversion_length(const char *at)
{
    size_t flags = 1 + strspn(at + 1, DIGITS ".*-+# hlzjt");
    return flags + (at[flags] != '\0');
}

/* printf prints the values, from a format that has only the conversions. */
static void add_values(struct buf *out, const char *format, va_list values)
{
    struct buf conversions = { 0 };
    for (const char *at = format; (at = strchr(at, '%')); at += conversion_length(at))
        if (at[1] != '%')
            buf_printf(&conversions, VALUE "%.*s", (int)conversion_length(at), at);
    buf_puts(&conversions, END);
    buf_vprintf(out, conversions.data, values);
    buf_free(&conversions);
}

void message_add(struct buf *out, const char *format, va_list values)
{
    buf_printf(out, BEGIN "%s", format);
    add_values(out, format, values);
}

static struct message take(struct buf *text)
{
    struct message message;
    snprintf(message.text, sizeof message.text, "%s", buf_text(text));
    buf_free(text);
    return message;
}

struct message message_format(const char *format, ...)
{
    struct buf text = { 0 };
    va_list values;
    va_start(values, format);
    message_add(&text, format, values);
    va_end(values);
    return take(&text);
}

struct message message_plural(const char *one, const char *many, uint64_t count, ...)
{
    struct buf text = { 0 };
    va_list values;
    va_start(values, count);
    buf_printf(&text, BEGIN "%s" FORM "%s" FORM "%llu", one, many, (unsigned long long)count);
    add_values(&text, many, values);
    va_end(values);
    return take(&text);
}

struct message message_of(const char *id)
{
    struct buf text = { 0 };
    buf_printf(&text, text_starts(id, BEGIN) ? "%s" : BEGIN "%s" END, text_or_empty(id));
    return take(&text);
}

static const char *show(struct buf *, const char *language, const char *at, int depth);

/* `at` is just after a BEGIN. Returns the place after its END. */
static const char *show_one(struct buf *out, const char *language, const char *at, int depth)
{
    char *one = xstrndup(at, strcspn(at, VALUE END)), *many = strchr(one, *FORM);
    char *count = many ? strchr(many + 1, *FORM) : NULL;
    at += strlen(one);
    if (count)
        *many++ = *count++ = '\0';
    const char *format =
        look_up(language, one, count ? many : NULL, count ? strtoull(count, NULL, 10) : 1);
    for (const char *percent; (percent = strchr(format, '%'));
         format = percent + conversion_length(percent)) {
        buf_add(out, format, (size_t)(percent - format) + (percent[1] == '%'));
        if (percent[1] != '%' && *at == *VALUE)
            at = show(out, language, at + 1, depth + 1);
    }
    buf_puts(out, format);
    free(one);
    size_t size = out->size;
    while (*at == *VALUE) /* a plural's form may leave the count out */
        at = show(out, language, at + 1, depth + 1);
    buf_truncate(out, size);
    return at + (*at == *END);
}

/* Shows plain text and messages up to the end of the value that they are in. */
static const char *show(struct buf *out, const char *language, const char *at, int depth)
{
    for (;;) {
        size_t plain = strcspn(at, !depth               ? BEGIN
                                   : depth < DEPTH_MOST ? BEGIN VALUE END
                                                        : VALUE END);
        buf_add(out, at, plain);
        if (at[plain] != *BEGIN)
            return at + plain;
        at = show_one(out, language, at + plain + 1, depth);
    }
}

void message_show(struct buf *out, const char *language, const char *message)
{
    show(out, language, text_or_empty(message), 0);
}

void message_show_line(struct buf *out, const char *language, const char *message)
{
    struct buf text = { 0 };
    message_show(&text, language, message);
    text_add_printable(out, text.data);
    buf_free(&text);
}

void message_print(FILE *stream, const char *prefix, const char *message)
{
    struct buf line = { 0 };
    message_show_line(&line, translator.users, message);
    fprintf(stream, "%s%s\n", prefix, buf_text(&line));
    buf_free(&line);
}
