/* The page in the browser's language. */
#include "client/control/internal.h"
#include "lib/json.h"
#include "lib/language.h"
#include "lib/retell.h"
#include "lib/xml_scan.h"
#include "lib/xml_write.h"

enum { OK = 200, COUNTS = 200 /* plural rules repeat with each hundred after the first */ };

/* In place of client/web/words.js. */
static void write_words(const struct catalogue *catalogue, struct buf *out)
{
    buf_puts(out, "export default {");
    json_text(out, "language", catalogue->name);
    json_open(out, "forms", '[');
    for (uint64_t count = 0; count < COUNTS; count++)
        json_int(out, NULL, (int64_t)catalogue_form(catalogue, count));
    json_close(out, ']');
    json_open(out, "texts", '[');
    for (size_t i = 1; i < catalogue->count; i++) {
        struct catalogue_entry entry = catalogue_at(catalogue, i);
        if (strchr(entry.english, '%'))
            continue;
        json_open(out, NULL, '[');
        json_text(out, NULL, entry.english);
        for (const char *form = entry.translation; form < entry.translation_end;
             form += strlen(form) + 1)
            json_text(out, NULL, form);
        json_close(out, ']');
    }
    buf_puts(out, "]};\n");
}

/* The end of the element that begins this line, if it holds a message. */
static const char *end_of_message(const char *line)
{
    static const char *const tags[][2] = { { "<text>", "</text>\n" },
                                           { "<body>", "</body>\n" },
                                           { "<plain_text>", "</plain_text>\n" },
                                           { "<error>", "</error>\n" },
                                           { "<error_msg>", "</error_msg>\n" } };
    for (size_t i = 0; i < COUNT(tags); i++) {
        const char *next = text_starts(line, tags[i][0]) ? strchr(line + 1, '<') : NULL;
        if (next && text_starts(next, tags[i][1]))
            return next + strlen(tags[i][1]);
    }
    return NULL;
}

static void retell_element(const struct catalogue *catalogue, char *markup, struct xml_arena *arena,
                           struct buf *out)
{
    struct error unused;
    struct buf text = { 0 };
    const struct xml_node *node = xml_scan(arena, markup, &unused);
    if (!node)
        return;
    retell(&text, catalogue, node->text);
    xml_text(out, node->name, text.data);
    buf_free(&text);
}

static void retell_reply(const struct catalogue *catalogue, const char *reply, struct buf *out)
{
    struct xml_arena arena = { 0 };
    for (const char *line = reply, *end; *line; line = end)
        if ((end = end_of_message(line))) {
            char *markup = xstrndup(line, (size_t)(end - line));
            retell_element(catalogue, markup, &arena, out);
            free(markup);
        } else {
            end = line + strcspn(line, "\n");
            end += *end == '\n';
            buf_add(out, line, (size_t)(end - line));
        }
    xml_arena_free(&arena);
}

void page_translate(const struct visit *visit, const char *languages, struct buf *reply)
{
    bool refused = visit->status != OK;
    bool words = text_equal(visit->path, PAGE_PATH "words.js"),
         call = visit->is_post && text_equal(visit->path, PAGE_PATH "rpc");
    struct catalogue *catalogue = refused || words || call ? language_find(languages) : NULL;
    if (!catalogue)
        return;
    char *english = buf_take(reply);
    if (refused)
        retell(reply, catalogue, text_trim(english));
    else if (words)
        write_words(catalogue, reply);
    else
        retell_reply(catalogue, english, reply);
    free(english);
    catalogue_free(catalogue);
}
