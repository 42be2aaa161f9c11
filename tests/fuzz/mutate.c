/* Changing bytes at random nearly always breaks a document, and then only the parser is tried. So
 * half of the changes keep to BOINC's layout of one element a line. */
#include "client/model/model.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static const char *const values[] = {
    "",      "0",      "1",          "-1",          "2",      "0.5",    "64",   "100",
    "1e-9",  "1e-320", "1e9",        "1e19",        "1e308",  "-1e308", "nan",  "inf",
    "65536", "../x",   "2147483647", "-2147483648", "NVIDIA", "CPU",    "%s%n", "a&b",
    "&lt;",  "\xff",   "]]>",        "<a>",         "&#1;",   "<!--",
};

static size_t below(struct rng *rng, size_t count)
{
    return (size_t)(rng_next(rng) % count);
}

static const char *any_name(struct rng *rng)
{
    static const struct field *const tables[] = {
        reply_fields,   account_info_fields, project_fields,   project_prefs_fields, app_fields,
        file_fields,    file_ref_fields,     version_fields,   workunit_fields,      task_fields,
        options_fields, prefs_fields,        log_flags_fields,
    };
    const struct field *table = tables[below(rng, COUNT(tables))];
    size_t count = 1;
    while (table[count].name)
        count++;
    return table[below(rng, count)].name;
}

static const char *any_line(struct rng *rng, const char *text)
{
    const char *at = text + below(rng, strlen(text) + 1);
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

static size_t line_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length + (line[length] == '\n');
}

/* A line, or if it opens an element, all up to the end of that. */
static size_t element_length(const char *line)
{
    char *close = text_format("</%.*s>", (int)strcspn(line + !!*line, ">\n"), line + !!*line);
    const char *end = strstr(line, close);
    free(close);
    return end ? (size_t)(end - line) + line_length(end) : line_length(line);
}

static void change_a_line(struct rng *rng, const char *text, struct buf *out)
{
    const char *line = any_line(rng, text), *other = any_line(rng, text), *name = any_name(rng);
    const char *value = values[below(rng, COUNT(values))];
    size_t start = strcspn(line, ">\n");
    buf_add(out, text, (size_t)(line - text));
    switch (below(rng, 5)) {
    case 0:
        line += element_length(line);
        break;
    case 1:
        buf_add(out, other, element_length(other));
        break;
    case 2:
        buf_printf(out, "<%s>%s</%s>\n", name, value, name);
        break;
    default:
        start += line[start] == '>';
        buf_printf(out, "%.*s%s", (int)start, line, value);
        line += start + strcspn(line + start, "<\n");
    }
    buf_puts(out, line);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    struct rng rng = { seed };
    if (below(&rng, 2) || !memchr(data, '<', size) || memchr(data, '\0', size))
        return LLVMFuzzerMutate(data, size, room);
    char *text = xstrndup((const char *)data, size);
    struct buf out = { 0 };
    change_a_line(&rng, text, &out);
    size = out.size < room ? out.size : room;
    memcpy(data, out.data, size);
    buf_free(&out);
    free(text);
    return size;
}
