/* Changes a setting in a file's text. It works on the tags as they were typed, and not on a parsed
 * tree, so that comments and layout survive. */
#include "client/config/config.h"

enum { FILE_LIMIT = 16 << 20, INDENT = 4 };

bool config_load(const char *path, struct buf *text, struct error *error)
{
    if (!text_file_read(path, FILE_LIMIT, text, error))
        return error->code == ERR_NOT_FOUND;

    if (text->size == strspn(buf_text(text), " \t\r\n"))
        buf_truncate(text, 0);
    /* The file will be saved as UTF-8, so a declaration of another encoding must go. */
    const char *declaration = strstr(buf_text(text), "<?xml"),
               *end = declaration ? strstr(declaration, "?>") : NULL;
    if (end && declaration == strchr(text->data, '<'))
        buf_consume(text, (size_t)(end - text->data) + 2 + strspn(end + 2, "\r\n"));
    return true;
}

bool config_is_sound(const struct buf *text, const char *root, struct error *error)
{
    static const char *const texts[] = { "http_user_passwd", "socks5_user_passwd", "cmdline",
                                         NULL };
    struct xml_dialect dialect = { root, texts, NULL, XML_FOLD_CASE };
    struct xml_reader *reader = xml_reader_new(&dialect);
    bool sound = xml_reader_finish(reader, buf_text(text), text->size, error);
    xml_reader_free(reader);
    return sound;
}

/* The end of the comment or CDATA that begins here, or else `at`. */
static const char *after_verbatim(const char *at)
{
    const char *mark = text_starts(at, "<!--")        ? "-->"
                       : text_starts(at, "<![CDATA[") ? "]]>"
                                                      : NULL;
    const char *end = mark ? strstr(at, mark) : NULL;
    return end ? end + 3 : mark ? at + strlen(at) : at;
}

void config_mend(const char *text, struct buf *out)
{
    unsigned code = 0;
    for (const char *verbatim_end = text, *end = text + strlen(text); *text;) {
        if (text >= verbatim_end)
            verbatim_end = after_verbatim(text);
        bool bare = *text == '&' && text >= verbatim_end && !xml_reference_read(text, end, &code);
        if ((unsigned char)*text < ' ' && !text_is_space(*text))
            text++;
        else
            text += text_add_character(out, text);
        if (bare)
            buf_puts(out, "amp;");
    }
    if (out->size && out->data[out->size - 1] != '\n')
        buf_putc(out, '\n');
}

/* Moves on to the tag after this one, with its name in lower case. */
static bool next_tag(struct xml_tag *tag)
{
    enum { TAG_LONGEST = 1024 };
    for (const char *at = tag->end; (at = strchr(at, '<'));
         at = after_verbatim(at) > at ? after_verbatim(at) : at + 1) {
        struct xml_tag found;
        if (xml_tag_read(at, at + strnlen(at, TAG_LONGEST), true, &found)) {
            *tag = found;
            return true;
        }
    }
    return false;
}

const char *config_root_in(const char *text, const char *root)
{
    for (struct xml_tag tag = { .end = text }; next_tag(&tag);)
        if (text_equal(tag.name, root))
            return text_starts(tag.start + 1, root) ? tag.start : NULL;
    return NULL;
}

/* The tag that ends the element that `open` begins. */
static struct xml_tag end_of(struct xml_tag open)
{
    struct xml_tag tag = open;

    for (int depth = !open.empty && !open.closes; depth && next_tag(&tag);)
        if (!tag.empty && text_equal(tag.name, open.name))
            depth += tag.closes ? -1 : 1;
    return tag;
}

struct edit {
    const struct config_place *place;
    const char *path[3];   /* the root, any section, and the setting */
    size_t depth;          /* of the setting */
    struct strings values; /* those that are yet to be written */
    const char *newline;
    const char *copied; /* how far the old text has gone to `out` */
    struct buf out;
};

static void copy_to(struct edit *edit, const char *end)
{
    buf_add(&edit->out, edit->copied, (size_t)(end - edit->copied));
    edit->copied = end;
}

/* Removes the spaces at the end of the output, and returns whether its last line is then empty. */
static bool unindent(struct buf *out)
{
    size_t size = out->size;
    while (size && (out->data[size - 1] == ' ' || out->data[size - 1] == '\t'))
        size--;
    buf_truncate(out, size);
    return !size || out->data[size - 1] == '\n';
}

/* Writes the setting's element, with no indentation before it and no line's end after it. */
static void write_value(struct edit *edit, const char *value)
{
    const char *name = edit->place->name;
    int indent = INDENT * (int)edit->depth;
    buf_printf(&edit->out, "<%s>", name);
    if (edit->place->has_parts) {
        for (size_t length = 0; *value; value += length + (value[length] == '\n')) {
            length = strcspn(value, "\n");
            buf_printf(&edit->out, "%s%*s%.*s", edit->newline, indent + INDENT, "", (int)length,
                       value);
        }
        buf_printf(&edit->out, "%s%*s", edit->newline, indent, "");
    } else {
        xml_escape(&edit->out, value);
    }
    buf_printf(&edit->out, "</%s>", name);
}

/* Whether the section that `open` begins has the <name> that is sought, if one is. */
static bool has_key(const struct edit *edit, struct xml_tag open)
{
    if (!edit->place->key)
        return true;
    const char *end = end_of(open).start;
    for (struct xml_tag tag = open; next_tag(&tag) && tag.start < end; tag = end_of(tag))
        if (text_equal(tag.name, "name") && !tag.empty) {
            char *name = xstrndup(tag.end, (size_t)(end_of(tag).start - tag.end));
            bool is_sought = text_equal(text_trim(name), edit->place->key);
            free(name);
            return is_sought;
        }
    return false;
}

/* Writes a new element path[depth], with the rest of the path and the values inside it. */
static void write_new(struct edit *edit, size_t depth)
{
    int indent = INDENT * (int)depth;
    const char *name = edit->path[depth];
    if (depth < edit->depth) {
        buf_printf(&edit->out, "%*s<%s>%s", indent, "", name, edit->newline);
        if (depth == 1 && edit->place->key) {
            buf_printf(&edit->out, "%*s<name>", indent + INDENT, "");
            xml_escape(&edit->out, edit->place->key);
            buf_printf(&edit->out, "</name>%s", edit->newline);
        }
        write_new(edit, depth + 1);
        buf_printf(&edit->out, "%*s</%s>%s", indent, "", name, edit->newline);
        return;
    }
    for (size_t i = 0; i < edit->values.count; i++) {
        buf_printf(&edit->out, "%*s", indent, "");
        write_value(edit, edit->values.items[i]);
        buf_puts(&edit->out, edit->newline);
    }
    strings_free(&edit->values);
}

/* Whether an element stays as it is. The value that it amounts to need then not be written. */
static bool keep_element(struct edit *edit, struct xml_tag open, struct xml_tag close)
{
    char *element = xstrndup(open.start, (size_t)(close.end - open.start));
    char *value = edit->place->value_of(element);
    struct strings *values = &edit->values;
    size_t i = 0;
    while (value && i < values->count && !text_equal(values->items[i], value))
        i++;
    bool is_wanted = value && i < values->count, stays = is_wanted || !value;
    if (is_wanted) {
        free(values->items[i]);
        memmove(&values->items[i], &values->items[i + 1], (--values->count - i) * sizeof(char *));
    }
    free(value);
    free(element);
    return stays;
}

/* The first element of the setting is replaced by the new values, and any later one is removed.
 * But where elements may stay, the values that none of them has are added after them all. */
static void replace_setting(struct edit *edit, struct xml_tag open, struct xml_tag close)
{
    bool may_stay = edit->place->value_of != NULL;
    if (may_stay && keep_element(edit, open, close))
        return;
    copy_to(edit, open.start);
    edit->copied = close.end;
    for (size_t i = 0; !may_stay && i < edit->values.count; i++) {
        if (i)
            buf_printf(&edit->out, "%s%*s", edit->newline, INDENT * (int)edit->depth, "");
        write_value(edit, edit->values.items[i]);
    }
    const char *rest = close.end + strspn(close.end, " \t\r");
    if (*rest == '\n' && unindent(&edit->out))
        edit->copied = rest + 1; /* nothing is left on its line */
    if (!may_stay)
        strings_free(&edit->values);
}

/* Edits the element path[depth] that `open` begins. If the setting is not in it, adds it at the
 * end. */
static void edit_within(struct edit *edit, struct xml_tag open, size_t depth)
{
    struct xml_tag close = end_of(open);
    if (depth == edit->depth) {
        replace_setting(edit, open, close);
        return;
    }
    for (struct xml_tag tag = open; !open.empty && next_tag(&tag) && tag.start < close.start;
         tag = end_of(tag))
        if (text_equal(tag.name, edit->path[depth + 1]) && (depth > 0 || has_key(edit, tag)))
            edit_within(edit, tag, depth + 1);
    if (!edit->values.count)
        return;
    copy_to(edit, close.start);
    if (!unindent(&edit->out))
        buf_puts(&edit->out, edit->newline);
    write_new(edit, open.empty ? depth : depth + 1);
    if (open.empty)
        edit->copied = close.end + strspn(close.end, "\r\n");
    else
        buf_printf(&edit->out, "%*s", INDENT * (int)depth, "");
}

void config_edit(struct buf *text, const struct config_place *place, const struct strings *values)
{
    const char *old = buf_text(text), *root = place->root, *section = place->section;
    struct edit edit = { .place = place,
                         .path = { root, section ? section : place->name, place->name },
                         .depth = section ? 2 : 1,
                         .newline = strstr(old, "\r\n") ? "\r\n" : "\n",
                         .copied = old };
    struct xml_tag tag = { .end = old };
    bool found = false;
    strings_copy(&edit.values, values);
    while (!found && next_tag(&tag))
        found = text_equal(tag.name, root);
    if (found)
        edit_within(&edit, tag, 0);
    else
        write_new(&edit, 0);
    copy_to(&edit, old + text->size);
    strings_free(&edit.values);
    buf_free(text);
    *text = edit.out;
}
