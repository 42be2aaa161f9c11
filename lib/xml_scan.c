#include "lib/xml_scan.h"

#include "lib/text.h"

enum { BLOCK_NODES = 2048, BLOCKS_MOST = 4096 };

struct scan {
    char *at;
    char *text, *text_end; /* decoded so far for the innermost element; never ahead of `at` */
    struct xml_node *open[XML_DEPTH_LIMIT + 1], *last[XML_DEPTH_LIMIT + 1];
    int depth; /* open[0] stands for the document */
};

static void keep(struct scan *scan, size_t length)
{
    if (scan->text_end != scan->at)
        memmove(scan->text_end, scan->at, length);
    scan->text_end += length;
    scan->at += length;
}

/* BOINC writes each byte of UTF-8 as a reference of its own, so those below 256 are bytes. */
static void add_code(struct scan *scan, unsigned long code)
{
    int more = code < 0x100 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *scan->text_end++ = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
    while (more--)
        *scan->text_end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
}

static void take_reference(struct scan *scan)
{
    static const char *const named[] = { "&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;" };
    for (size_t i = 0; i < COUNT(named); i++)
        if (text_starts(scan->at, named[i] + 1)) {
            scan->at += strlen(named[i] + 1);
            *scan->text_end++ = *named[i];
            return;
        }
    char *end = scan->at;
    bool hex = text_starts(scan->at, "&#x");
    unsigned long code = scan->at[1] == '#' ? strtoul(scan->at + 2 + hex, &end, hex ? 16 : 10) : 0;
    if (!code || code > 0x10ffff || *end != ';') {
        keep(scan, 1);
        return;
    }
    scan->at = end + 1;
    add_code(scan, code);
}

static void skip_past(struct scan *scan, const char *mark)
{
    char *end = strstr(scan->at, mark);
    scan->at = end ? end + strlen(mark) : scan->at + strlen(scan->at);
}

static void take_cdata(struct scan *scan)
{
    skip_past(scan, "CDATA[");
    const char *end = strstr(scan->at, "]]>");
    keep(scan, end ? (size_t)(end - scan->at) : strlen(scan->at));
    skip_past(scan, "]]>");
}

/* The '>' of the tag that `at` is in, or the end of the text. */
static char *tag_end(char *at)
{
    while (*at && *at != '>')
        at++;
    return at;
}

static char *name_end(char *at)
{
    while ((unsigned char)*at > '>' || ((unsigned char)*at > ' ' && *at != '>' && *at != '/'))
        at++;
    return at;
}

static struct xml_node *new_node(struct xml_arena *arena)
{
    if (arena->used % BLOCK_NODES == 0)
        *ARRAY_ADD(arena->blocks, arena->block_count) =
            xrealloc(NULL, BLOCK_NODES * sizeof(struct xml_node));
    return &arena->blocks[arena->block_count - 1][arena->used++ % BLOCK_NODES];
}

static bool take_opening(struct scan *scan, struct xml_arena *arena, struct error *error)
{
    if (scan->depth == XML_DEPTH_LIMIT)
        return error_set(error, ERR_XML, _("elements are nested more than %d deep"),
                         XML_DEPTH_LIMIT);
    if (arena->block_count > BLOCKS_MOST)
        return error_set(error, ERR_TOO_BIG, _("there are more than %d elements"),
                         BLOCKS_MOST * BLOCK_NODES);
    char *name = scan->at + 1, *after = name_end(name), *end = tag_end(after);
    bool empty = end[-1] == '/';
    scan->text = scan->text_end = scan->at = *end ? end + 1 : end;
    *after = '\0';
    struct xml_node *node = new_node(arena), **last = &scan->last[scan->depth];
    *node = (struct xml_node){ .name = name, .text = "", .attribute = "" };
    *(*last ? &(*last)->next : &scan->open[scan->depth]->child) = node;
    *last = node;
    if (!empty) {
        scan->open[++scan->depth] = node;
        scan->last[scan->depth] = NULL;
    }
    return true;
}

static void take_closing(struct scan *scan)
{
    char *name = scan->at + 2, *after = name_end(name), *end = tag_end(after);
    scan->at = *end ? end + 1 : end;
    *after = '\0';
    int depth = scan->depth;
    while (depth && strcmp(scan->open[depth]->name, name) != 0)
        depth--;
    if (!depth)
        return;
    if (!scan->open[depth]->child) {
        while (scan->text < scan->text_end && text_is_space(scan->text_end[-1]))
            scan->text_end--;
        *scan->text_end = '\0';
        while (text_is_space(*scan->text))
            scan->text++;
        scan->open[depth]->text = scan->text;
    }
    scan->depth = depth - 1;
    scan->text = scan->text_end = scan->at;
}

static bool take_markup(struct scan *scan, struct xml_arena *arena, struct error *error)
{
    char next = text_lower(scan->at[1]);
    if ((next >= 'a' && next <= 'z') || next == '_')
        return take_opening(scan, arena, error);
    if (next == '/')
        take_closing(scan);
    else if (next == '?')
        skip_past(scan, ">");
    else if (text_starts(scan->at, "<![CDATA["))
        take_cdata(scan);
    else if (text_starts(scan->at, "<!--"))
        skip_past(scan, "-->");
    else
        keep(scan, 1);
    return true;
}

const struct xml_node *xml_scan(struct xml_arena *arena, char *text, struct error *error)
{
    struct xml_node document = { 0 };
    struct scan scan = { .at = text, .text = text, .text_end = text, .open = { &document } };
    while (*scan.at && (scan.depth || !document.child)) {
        const char *end = scan.at;
        while (*end && *end != '<' && *end != '&')
            end++;
        keep(&scan, (size_t)(end - scan.at));
        if (*scan.at == '&')
            take_reference(&scan);
        else if (*scan.at && !take_markup(&scan, arena, error))
            return NULL;
    }
    if (scan.depth)
        error_set(error, ERR_XML, _("<%.60s> is never closed"), scan.open[scan.depth]->name);
    else if (!document.child)
        error_set(error, ERR_XML, _("it is not XML"));
    return scan.depth ? NULL : document.child;
}

void xml_arena_free(struct xml_arena *arena)
{
    for (size_t i = 0; i < arena->block_count; i++)
        free(arena->blocks[i]);
    free(arena->blocks);
    *arena = (struct xml_arena){ 0 };
}
