#include "lib/xml/xml.h"

/* No decision looks further ahead, so the result does not depend on how the input was split. */
enum { LOOKAHEAD = 1024 };

struct span {
    const char *at, *end;
};

bool xml_name_is_listed(const char *const *names, const char *name)
{
    for (; names && *names; names++)
        if (**names == *name && strcmp(*names, name) == 0)
            return true;
    return false;
}

static bool take(struct span *in, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(in->end - in->at) < length || memcmp(in->at, word, length) != 0)
        return false;
    in->at += length;
    return true;
}

static bool take_space(struct span *in)
{
    const char *start = in->at;
    while (in->at < in->end && text_is_space(*in->at))
        in->at++;
    return in->at > start;
}

static bool is_name_byte(char byte, bool first)
{
    char lower = text_lower(byte);
    return (lower >= 'a' && lower <= 'z') || byte == '_' ||
           (!first && ((byte >= '0' && byte <= '9') || byte == '-' || byte == '.' || byte == ':'));
}

static size_t take_name(struct span *in)
{
    const char *start = in->at;
    while (in->at < in->end && is_name_byte(*in->at, in->at == start))
        in->at++;
    return (size_t)(in->at - start);
}

static bool take_attribute(struct span *in)
{
    struct span rest = *in;
    if (!take_space(&rest) || !take_name(&rest))
        return false;
    take_space(&rest);
    if (!take(&rest, "="))
        return false;
    take_space(&rest);
    if (!take(&rest, "\"") && !take(&rest, "'"))
        return false;
    const char *quote = memchr(rest.at, rest.at[-1], (size_t)(rest.end - rest.at));
    if (quote)
        in->at = quote + 1;
    return quote != NULL;
}

bool xml_tag_read(const char *at, const char *end, bool fold_case, struct xml_tag *tag)
{
    struct span in = { at + 1, end };
    tag->start = at;
    tag->closes = take(&in, "/");
    const char *name = in.at;
    size_t length = take_name(&in);
    if (!length || length > XML_NAME_LONGEST)
        return false;
    memcpy(tag->name, name, length);
    tag->name[length] = '\0';
    for (size_t i = 0; fold_case && i < length; i++)
        tag->name[i] = text_lower(name[i]);
    tag->attributes = in.at;
    while (!tag->closes && take_attribute(&in))
        continue;
    take_space(&in);
    tag->attributes_end = in.at;
    tag->empty = !tag->closes && take(&in, "/");
    tag->end = in.at + 1;
    return take(&in, ">");
}

static bool is_plain(char byte)
{
    return (byte >= ' ' && (unsigned char)byte < 0x80 && byte != '<' && byte != '>' &&
            byte != '&' && byte != ']') ||
           byte == '\n' || byte == '\t';
}

static void add_literal(struct buf *out, char byte)
{
    unsigned char code = (unsigned char)byte;
    if (code >= 0x80 || byte == '<' || byte == '>' || byte == '&')
        buf_printf(out, "&#%d;", code);
    else if (code >= ' ' || byte == '\n' || byte == '\t' || byte == '\r')
        buf_putc(out, byte);
}

size_t xml_reference_read(const char *at, const char *end, unsigned *code)
{
    static const char *const named[] = { "&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;" };
    struct span in = { at, end };
    for (size_t i = 0; i < COUNT(named); i++)
        if (take(&in, named[i] + 1)) {
            *code = (unsigned)*named[i];
            return (size_t)(in.at - at);
        }
    unsigned base = take(&in, "&#x") ? 16 : take(&in, "&#") ? 10 : 0;
    const char *first = in.at, *digits = "0123456789abcdef", *digit = NULL;
    for (*code = 0;
         in.at < in.end && *code <= 0x10ffff && (digit = memchr(digits, text_lower(*in.at), base));
         in.at++)
        *code = *code * base + (unsigned)(digit - digits);
    return in.at > first && take(&in, ";") ? (size_t)(in.at - at) : 0;
}

/* Copies the reference at the start of `in`, or else escapes its '&'. */
static size_t add_reference(struct buf *out, struct span in)
{
    unsigned code = 0;
    size_t length = xml_reference_read(in.at, in.end, &code);
    if (!length)
        add_literal(out, '&');
    else if (code == '\t' || code == '\n' || code == '\r' || (code >= ' ' && code < 0xd800) ||
             (code >= 0xe000 && code < 0xfffe) || (code >= 0x10000 && code <= 0x10ffff))
        buf_printf(out, "&#%u;", code);
    return length ? length : 1;
}

/* The parser refuses a document before it gets any deeper. */
static const char *innermost(const struct xml_repair *repair)
{
    return repair->open[repair->depth > XML_DEPTH_LIMIT ? XML_DEPTH_LIMIT : repair->depth - 1];
}

static void close_down_to(struct xml_repair *repair, int depth, struct buf *out)
{
    for (; repair->depth > depth; repair->depth--) {
        buf_printf(out, XML_UNCLOSED "</%s>", innermost(repair));
        repair->has_closed = true;
    }
}

/* Closes what is open inside the element that the tag ends. False if it ends none. */
static bool close_inner(struct xml_repair *repair, const struct xml_tag *tag, struct buf *out)
{
    int depth = repair->depth > XML_DEPTH_LIMIT ? XML_DEPTH_LIMIT : repair->depth;
    while (depth && strcmp(repair->open[depth - 1], tag->name) != 0)
        depth--;
    repair->has_closed |= !depth;
    if (depth)
        close_down_to(repair, depth, out);
    return depth;
}

/* Closes what the outline says cannot hold the element that the tag starts. */
static void close_before(struct xml_repair *repair, const struct xml_tag *tag, struct buf *out)
{
    const struct xml_outline *outline = repair->outline;
    if (!outline || repair->depth < 2)
        return;
    if (xml_name_is_listed(outline->outermost, tag->name))
        close_down_to(repair, 1, out);
    else if (repair->depth - 1 <= outline->flat_depth &&
             !xml_name_is_listed(outline->parents, innermost(repair)))
        close_down_to(repair, repair->depth - 1, out);
}

/* Only the first attribute is ever read, and the parser would refuse one that is repeated. */
static void add_attribute(const struct xml_tag *tag, struct buf *out)
{
    struct span others = { tag->attributes, tag->attributes_end };
    take_attribute(&others);
    for (struct span in = { tag->attributes, others.at }; in.at < in.end;)
        if (*in.at == '&')
            in.at += add_reference(out, in);
        else
            add_literal(out, *in.at++);
    for (; others.at < others.end; others.at++)
        if (*others.at == '\n')
            buf_putc(out, '\n');
}

static void add_tag(struct xml_repair *repair, const struct xml_tag *tag, struct buf *out)
{
    bool balances = repair->outline || repair->dialect->options & XML_CLOSE_OPEN;
    if (!tag->closes)
        close_before(repair, tag, out);
    else if (balances && !close_inner(repair, tag, out))
        return;
    if (!tag->closes && !tag->empty && repair->depth <= XML_DEPTH_LIMIT)
        memcpy(repair->open[repair->depth], tag->name, sizeof tag->name);
    buf_add(out, "</", tag->closes ? 2 : 1);
    buf_puts(out, tag->name);
    add_attribute(tag, out);
    buf_puts(out, tag->empty ? "/>" : ">");

    repair->depth += tag->closes ? -1 : !tag->empty;
    repair->given_depth = tag->closes ? repair->depth : repair->given_depth + !tag->empty;
    repair->mode = repair->depth ? REPAIR_MARKUP : REPAIR_AFTER_ROOT;
    if (repair->given_depth > XML_DEPTH_LIMIT)
        repair->mode = REPAIR_TOO_DEEP;
    if (tag->closes || tag->empty || repair->depth == 1 || repair->mode == REPAIR_TOO_DEEP)
        return;
    if (xml_name_is_listed(repair->dialect->raw_elements, tag->name))
        repair->mode = REPAIR_RAW;
    else if (xml_name_is_listed(repair->dialect->text_elements, tag->name))
        repair->mode = REPAIR_TEXT;
}

/* Whether a tag inside a text or raw element shows that the element was left open. Such an element
 * may hold any markup, so only a tag that begins a line is believed. */
static bool ends_content(const struct xml_repair *repair, const struct xml_tag *tag)
{
    if (!repair->outline || !repair->starts_line)
        return false;
    if (tag->closes)
        return strcmp(tag->name, repair->open[0]) == 0 ||
               (repair->mode == REPAIR_TEXT && strcmp(tag->name, repair->open[1]) == 0);
    return repair->mode == REPAIR_TEXT && repair->depth == 2 &&
           xml_name_is_listed(repair->outline->outermost, tag->name);
}

static bool counts_as_markup(const struct xml_repair *repair, const struct xml_tag *tag)
{
    if (repair->mode == REPAIR_BEFORE_ROOT)
        return !tag->closes &&
               (!repair->dialect->root || strcmp(tag->name, repair->dialect->root) == 0);
    return repair->mode == REPAIR_MARKUP ||
           (tag->closes && strcmp(tag->name, innermost(repair)) == 0) || ends_content(repair, tag);
}

static void enter(struct xml_repair *repair, enum xml_repair_mode mode)
{
    repair->outer_mode = repair->mode;
    repair->mode = mode;
}

/* Takes the markup that begins with the '<' at the start of `in`, if there is any. */
static bool take_markup(struct xml_repair *repair, struct span *in, struct buf *out)
{
    enum xml_repair_mode mode = repair->mode;
    struct xml_tag tag;
    if (xml_tag_read(in->at, in->end, repair->dialect->options & XML_FOLD_CASE, &tag)) {
        if (!counts_as_markup(repair, &tag))
            return false;
        add_tag(repair, &tag, out);
        in->at = tag.end;
    } else if ((mode == REPAIR_MARKUP || mode == REPAIR_TEXT) && take(in, "<![CDATA[")) {
        enter(repair, REPAIR_CDATA);
    } else if ((mode == REPAIR_MARKUP || mode == REPAIR_BEFORE_ROOT) && take(in, "<!--")) {
        enter(repair, REPAIR_COMMENT);
    } else {
        return false;
    }
    return true;
}

/* Servers wrap a post in CDATA whatever it holds, so in a text element the last end counts. */
static bool ends_again(const struct xml_repair *repair, struct span in)
{
    if (repair->mode != REPAIR_CDATA || repair->outer_mode != REPAIR_TEXT)
        return false;
    for (; in.at < in.end; in.at++) {
        struct span rest = in;
        if (take(&rest, "]]>"))
            return true;
        if (take(&rest, "<![CDATA[") || (take(&rest, "</") && take(&rest, innermost(repair))))
            return false;
    }
    return false;
}

/* Repairs one construct or byte, and returns where the next begins. */
static const char *step(struct xml_repair *repair, struct span in, struct buf *out)
{
    enum xml_repair_mode mode = repair->mode;
    if (mode == REPAIR_COMMENT || mode == REPAIR_CDATA) {
        struct span rest = in;
        if (take(&rest, mode == REPAIR_COMMENT ? "-->" : "]]>") && !ends_again(repair, rest)) {
            repair->mode = repair->outer_mode;
            return rest.at;
        }
    } else if (*in.at == '<' && take_markup(repair, &in, out)) {
        return in.at;
    }
    if (mode == REPAIR_COMMENT || mode == REPAIR_BEFORE_ROOT) {
        if (*in.at == '\n')
            buf_putc(out, '\n');
    } else if (*in.at == '&' && (mode == REPAIR_MARKUP || mode == REPAIR_TEXT)) {
        return in.at + add_reference(out, in);
    } else if (*in.at == '\r' && mode == REPAIR_RAW) {
        buf_puts(out, "&#13;"); /* a parser would turn a bare one into LF */
    } else {
        add_literal(out, *in.at);
    }
    return in.at + 1;
}

size_t xml_repair(struct xml_repair *repair, const char *input, size_t size, bool last,
                  struct buf *out)
{
    if (!last && size <= LOOKAHEAD)
        return 0;
    const char *at = input, *end = input + size, *limit = last ? end : end - LOOKAHEAD;
    while (at < limit && repair->mode < REPAIR_AFTER_ROOT) {
        const char *run = at;
        if (repair->mode != REPAIR_BEFORE_ROOT && repair->mode != REPAIR_COMMENT)
            while (at < limit && is_plain(*at))
                at++;
        if (at > run)
            buf_add(out, run, (size_t)(at - run));
        else
            at =
                step(repair, (struct span){ at, end - at > LOOKAHEAD ? at + LOOKAHEAD : end }, out);
        repair->starts_line = at[-1] == '\n';
    }
    if (last && repair->mode < REPAIR_AFTER_ROOT && repair->depth &&
        repair->dialect->options & XML_CLOSE_OPEN) {
        close_down_to(repair, 0, out);
        repair->mode = REPAIR_AFTER_ROOT;
    }
    return repair->mode >= REPAIR_AFTER_ROOT ? size : (size_t)(at - input);
}
