#include "lib/xml/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdalign.h>

enum { BLOCK_SIZE = 16 << 10, FEED_SIZE = 32 << 10 };

struct block {
    struct block *older;
    size_t size, used;
    alignas(struct xml_node) char bytes[];
};

struct open_element {
    struct xml_node *node, *last_child;
};

struct xml_reader {
    struct xml_repair repair;
    xmlParserCtxt *parser;
    struct buf pending, repaired, text;
    struct error error;

    struct open_element open[XML_DEPTH_LIMIT];
    int depth;
    struct xml_node *root;

    struct block *blocks, *mark_block; /* the mark is where the streamed element began */
    size_t mark_used, held;

    int stream_depth;
    xml_handler *handler;
    void *context;
};

static void *allocate(struct xml_reader *reader, size_t size)
{
    size += -size % alignof(struct xml_node);
    struct block *block = reader->blocks;
    if (!block || block->size - block->used < size) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block = xrealloc(NULL, sizeof *block + room);
        *block = (struct block){ .older = reader->blocks, .size = room };
        reader->blocks = block;
        reader->held += room;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

static void release_to(struct xml_reader *reader, struct block *kept, size_t used)
{
    while (reader->blocks != kept) {
        struct block *block = reader->blocks;
        reader->blocks = block->older;
        reader->held -= block->size;
        free(block);
    }
    if (kept)
        kept->used = used;
}

static void stop(struct xml_reader *reader, int line)
{
    error_wrap(&reader->error, _("line %d"), line);
    xmlStopParser(reader->parser);
}

static bool within_memory_limit(struct xml_reader *reader)
{
    int limit = (reader->repair.dialect->options & XML_LARGE ? 16 : 1) * XML_MEMORY_LIMIT;
    if (reader->held + reader->text.size <= (size_t)limit)
        return true;
    error_set(&reader->error, ERR_TOO_BIG, _("an element is larger than the limit of %d MB"),
              limit >> 20);
    stop(reader, xmlSAX2GetLineNumber(reader->parser));
    return false;
}

static void refuse_depth(struct xml_reader *reader)
{
    error_set(&reader->error, ERR_XML, _("elements are nested more than %d deep"), XML_DEPTH_LIMIT);
}

static bool within_shape_limits(struct xml_reader *reader, int line)
{
    if (reader->depth == XML_DEPTH_LIMIT)
        refuse_depth(reader);
    else if (xmlDictSize(reader->parser->dict) > XML_NAMES_LIMIT)
        error_set(&reader->error, ERR_TOO_BIG, _("its tags have more than %d different names"),
                  XML_NAMES_LIMIT);
    else
        return true;
    stop(reader, line);
    return false;
}

/* Undoes the repair's one character a byte. Higher characters came from references; they stay. */
static void on_characters(void *context, const xmlChar *text, int length)
{
    struct xml_reader *reader = context;
    if (!within_memory_limit(reader))
        return;
    char *out = buf_reserve(&reader->text, (size_t)length);
    for (int i = 0; i < length; i++) {
        unsigned byte = text[i];
        if ((byte & 0xfe) == 0xc2 && i + 1 < length)
            byte = byte << 6 | (text[++i] & 0x3fU);
        *out++ = (char)byte;
    }
    *out = '\0';
    reader->text.size = (size_t)(out - reader->text.data);
}

static const char *keep_text(struct xml_reader *reader, bool raw)
{
    if (!reader->text.size)
        return "";
    const char *text = raw ? reader->text.data : text_trim(reader->text.data);
    size_t size = strlen(text) + 1;
    return memcpy(allocate(reader, size), text, size);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted_count;
    struct xml_reader *reader = context;
    int line = xmlSAX2GetLineNumber(reader->parser);
    if (!within_shape_limits(reader, line) || !within_memory_limit(reader))
        return;
    bool streamed = reader->handler && reader->depth == reader->stream_depth;
    if (streamed) {
        reader->mark_block = reader->blocks;
        reader->mark_used = reader->blocks->used;
    }
    buf_truncate(&reader->text, 0);
    if (attribute_count) /* five pointers each; the last two bound the value */
        on_characters(reader, attributes[3], (int)(attributes[4] - attributes[3]));
    struct xml_node *node = allocate(reader, sizeof *node);
    *node = (struct xml_node){ .name = (const char *)name, /* lives in the parser's dictionary */
                               .text = "",
                               .attribute = keep_text(reader, false),
                               .line = line };
    buf_truncate(&reader->text, 0);

    if (!reader->depth) {
        reader->root = node;
    } else if (!streamed) {
        struct open_element *parent = &reader->open[reader->depth - 1];
        *(parent->last_child ? &parent->last_child->next : &parent->node->child) = node;
        parent->last_child = node;
    }
    reader->open[reader->depth++] = (struct open_element){ .node = node };
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    struct xml_reader *reader = context;
    if (reader->error.code)
        return;
    struct xml_node *node = reader->open[--reader->depth].node;
    if (!node->child)
        node->text =
            keep_text(reader, xml_name_is_listed(reader->repair.dialect->raw_elements, node->name));
    buf_truncate(&reader->text, 0);
    if (reader->handler && reader->depth == reader->stream_depth) {
        if (!reader->handler(reader->context, node, &reader->error))
            xmlStopParser(reader->parser);
        release_to(reader, reader->mark_block, reader->mark_used);
    }
}

/* The only instruction that gets past the repair is its own XML_UNCLOSED. */
static void on_unclosed(void *context, const xmlChar *target, const xmlChar *data)
{
    (void)target, (void)data;
    struct xml_reader *reader = context;
    for (int i = 0; i < reader->depth; i++)
        reader->open[i].node->unclosed = true;
}

#if LIBXML_VERSION >= 21200
static void on_fault(void *context, const xmlError *fault)
#else
static void on_fault(void *context, xmlError *fault)
#endif
{
    struct xml_reader *reader = context;
    if (fault->level != XML_ERR_FATAL || reader->error.code)
        return;
    const struct xml_node *open = reader->depth ? reader->open[reader->depth - 1].node : NULL;
    if (fault->code == XML_ERR_TAG_NAME_MISMATCH && open && fault->str2)
        error_set(&reader->error, ERR_XML, _("</%s> does not close the <%s> of line %d"),
                  fault->str2, open->name, open->line);
    else
        error_set(&reader->error, ERR_XML, "%.*s", (int)strcspn(fault->message, "\n"),
                  fault->message);
    error_wrap(&reader->error, _("line %d"), fault->line);
}

void xml_init(void)
{
    xmlInitParser();
}

struct xml_reader *xml_reader_new(const struct xml_dialect *dialect)
{
    xmlSAXHandler sax = { .initialized = XML_SAX2_MAGIC,
                          .startElementNs = on_start,
                          .endElementNs = on_end,
                          .characters = on_characters,
                          .ignorableWhitespace = on_characters,
                          .processingInstruction = on_unclosed,
                          .serror = on_fault };
    struct xml_reader *reader = NEW(struct xml_reader);
    reader->repair.dialect = dialect;
    reader->parser = xmlCreatePushParserCtxt(&sax, reader, NULL, 0, NULL);
    if (!reader->parser)
        abort();
    /* NOENT decodes "&amp;" in attributes. No other entity exists: the repair lets no DTD by. */
    xmlCtxtUseOptions(reader->parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    return reader;
}

void xml_reader_free(struct xml_reader *reader)
{
    if (!reader)
        return;
    xmlFreeParserCtxt(reader->parser);
    release_to(reader, NULL, 0);
    buf_free(&reader->pending);
    buf_free(&reader->repaired);
    buf_free(&reader->text);
    free(reader);
}

void xml_reader_stream(struct xml_reader *reader, int depth, xml_handler *handler, void *context)
{
    reader->stream_depth = depth;
    reader->handler = handler;
    reader->context = context;
}

void xml_reader_forgive(struct xml_reader *reader, const struct xml_outline *outline)
{
    reader->repair.outline = outline;
}

static void parse_pending(struct xml_reader *reader, bool last)
{
    buf_consume(&reader->pending, xml_repair(&reader->repair, buf_text(&reader->pending),
                                             reader->pending.size, last, &reader->repaired));
    if (reader->repaired.size)
        xmlParseChunk(reader->parser, reader->repaired.data, (int)reader->repaired.size, 0);
    buf_truncate(&reader->repaired, 0);
    if (reader->repair.mode == REPAIR_TOO_DEEP && !reader->error.code) {
        refuse_depth(reader);
        stop(reader, xmlSAX2GetLineNumber(reader->parser));
    }
}

static bool verdict(const struct xml_reader *reader, struct error *error)
{
    if (reader->error.code)
        *error = reader->error;
    return !reader->error.code;
}

bool xml_reader_feed(struct xml_reader *reader, const char *data, size_t size, struct error *error)
{
    for (size_t at = 0; at < size && !reader->error.code; at += FEED_SIZE) {
        buf_add(&reader->pending, data + at, size - at < FEED_SIZE ? size - at : FEED_SIZE);
        parse_pending(reader, false);
    }
    return verdict(reader, error);
}

const struct xml_node *xml_reader_finish(struct xml_reader *reader, const char *data, size_t size,
                                         struct error *error)
{
    if (!xml_reader_feed(reader, data, size, error))
        return NULL;
    parse_pending(reader, true);
    if (reader->repair.mode == REPAIR_AFTER_ROOT && !reader->error.code)
        xmlParseChunk(reader->parser, NULL, 0, 1);
    if (!verdict(reader, error))
        return NULL;
    if (!reader->root) {
        const char *root = reader->repair.dialect->root;
        error_set(error, ERR_XML, root ? _("there is no <%s> element") : _("it is not XML"), root);
        return NULL;
    }
    if (reader->depth) {
        const struct xml_node *open = reader->open[reader->depth - 1].node;
        error_set(error, ERR_XML, _("line %d: <%s> is never closed"), open->line, open->name);
        return NULL;
    }
    return reader->root;
}

bool xml_reader_has_closed(const struct xml_reader *reader)
{
    return reader->repair.has_closed;
}

const struct xml_node *xml_read_children(struct xml_reader **reader, const char *text)
{
    static const struct xml_dialect dialect = { .options = XML_CLOSE_OPEN };
    struct error unused;
    char *whole = text_format("<root>%s</root>", text);
    *reader = xml_reader_new(&dialect);
    const struct xml_node *root = xml_reader_finish(*reader, whole, strlen(whole), &unused);
    free(whole);
    return root;
}

bool xml_is_well_formed(const struct buf *text)
{
    xmlDoc *document = xmlReadMemory(buf_text(text), (int)text->size, NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    bool well_formed = document != NULL;
    xmlFreeDoc(document);
    return well_formed;
}

bool xml_is(const struct xml_node *node, const char *name)
{
    return *node->name == *name && strcmp(node->name, name) == 0;
}

const struct xml_node *xml_child(const struct xml_node *parent, const char *name)
{
    XML_EACH (node, parent)
        if (xml_is(node, name))
            return node;
    return NULL;
}

const char *xml_child_text(const struct xml_node *parent, const char *name)
{
    const struct xml_node *node = xml_child(parent, name);
    return node ? node->text : "";
}

double xml_child_number(const struct xml_node *parent, const char *name)
{
    double value = strtod(xml_child_text(parent, name), NULL);
    return value > -1e300 && value < 1e300 ? value : 0;
}

bool xml_child_flag(const struct xml_node *parent, const char *name)
{
    const struct xml_node *node = xml_child(parent, name);
    bool value = false;
    return node && (!*node->text || (text_to_bool(node->text, &value) && value));
}
