#include <libxml/parser.h>
#include <uv.h>

#include "lib/xml/xml.h"
#include "tests/unit/harness.h"

static const char *const texts[] = { "text", NULL }, *const raws[] = { "raw", NULL };
static const struct xml_dialect dialect = { "root", texts, raws, 0 };

/* The text of the root's first child, or "error: " and the message. The caller frees it. */
static char *first_text(const char *document, size_t chunk)
{
    struct error error;
    struct xml_reader *reader = xml_reader_new(&dialect);
    size_t size = strlen(document), at = 0;
    bool ok = true;
    for (; ok && size - at > chunk; at += chunk)
        ok = xml_reader_feed(reader, document + at, chunk, &error);
    const struct xml_node *root =
        ok ? xml_reader_finish(reader, document + at, size - at, &error) : NULL;
    char *text =
        root ? xstrdup(root->child ? root->child->text : "") : text_format("error: %s", error.text);
    xml_reader_free(reader);
    return text;
}

static const struct {
    const char *name, *document, *expected;
} cases[] = {
    { "a bare ampersand", "<root><a>x?id=7&part=2&name=y</a></root>", "x?id=7&part=2&name=y" },
    { "good references after a bad one", "<root><a>R&D &amp; &lt;3</a></root>", "R&D & <3" },
    { "a less-than that starts no tag", "<root><a>0 bytes < offset <3</a></root>",
      "0 bytes < offset <3" },
    { "markup in a text element", "<root><text>--n 1 <in> && <b></text></root>",
      "--n 1 <in> && <b>" },
    { "references to bytes", "<root><a>Zo&#195;&#171;</a></root>", "Zo\xc3\xab" },
    { "a reference to a wide character", "<root><a>&#8364;&#x20AC;</a></root>", "€€" },
    { "Latin-1 among UTF-8", "<root><a>\xe9 \xc3\xa9</a></root>", "\xe9 \xc3\xa9" },
    { "control bytes", "<root><a>a\x1b[0m&#27;&#0;b</a></root>", "a[0mb" },
    { "a warning before the root", "<br />\n<b>Warning</b>: x<root><a>1</a></root>junk<", "1" },
    { "a root in a comment", "<!-- <root><a>1</a></root> --><root><a>2</a></root>", "2" },
    { "a comment with dashes", "<root><!-- a -- b --><a>1</a></root>", "1" },
    { "CDATA", "<root><a><![CDATA[a<b>&amp;]]> ]]></a></root>", "a<b>&amp; ]]>" },
    { "a raw block", "<root><raw>\r\n <x a=b>&amp;&\xff</x>\n</raw></root>",
      "\r\n <x a=b>&amp;&\xff</x>\n" },
    { "trimming", "<root><a>\r\n  one two \r\n</a></root>", "one two" },
    { "entities are never expanded", "<!DOCTYPE root [<!ENTITY e \"x\">]><root><a>&e;</a></root>",
      "&e;" },
    { "no root", "<html>oops</html>", "error: there is no <root> element" },
    { "nothing", "", "error: there is no <root> element" },
    { "cut short", "\n<root>\n<a>1", "error: line 3: <a> is never closed" },
    { "a wrong end tag", "<!--\n-->\n<root>\n<options>\n</optoins></root>",
      "error: line 5: </optoins> does not close the <options> of line 4" },
};

TEST_LOOP(the_dialect_is_read_to_the_bytes_that_were_meant, COUNT(cases))
{
    char *got = first_text(cases[_i].document, SIZE_MAX);
    ck_assert_msg(text_equal(got, cases[_i].expected), "%s: got \"%s\"", cases[_i].name, got);
    free(got);
}

static char *nested(int depth)
{
    struct buf document = { 0 };
    buf_puts(&document, "<root>");
    for (int i = 0; i < 2 * (depth - 1); i++)
        buf_puts(&document, i < depth - 1 ? "<a>" : "</a>");
    buf_puts(&document, "</root>");
    char *text = first_text(document.data, SIZE_MAX);
    buf_free(&document);
    return text;
}

TEST(nesting_is_refused_just_past_the_limit)
{
    char *at_limit = nested(XML_DEPTH_LIMIT), *past = nested(XML_DEPTH_LIMIT + 1);
    ck_assert_str_eq(at_limit, "");
    assert_contains(past, "nested more than 64 deep");
    free(at_limit);
    free(past);
}

TEST_LOOP(the_result_does_not_depend_on_how_the_input_is_split, 50)
{
    static const char *const pieces[] = { "&amp;", "&",        "<",
                                          "]]>",   "&#233;",   "<![CDATA[<x>]]>",
                                          "word ", "\xc3\xa9", "<!-- c -->",
                                          "\n" };
    struct rng rng = { (uint64_t)_i };
    struct buf document = { 0 };
    buf_puts(&document, "<root><a>");
    for (int i = 0; i < 3000; i++)
        buf_puts(&document, pieces[rng_next(&rng) % COUNT(pieces)]);
    buf_puts(&document, "</a></root>");
    char *whole = first_text(document.data, SIZE_MAX);
    char *split = first_text(document.data, 1 + rng_next(&rng) % 2000);
    ck_assert_uint_gt(strlen(whole), 3000);
    ck_assert(text_equal(whole, split));
    free(whole);
    free(split);
    buf_free(&document);
}

TEST_LOOP(written_text_reads_back_as_the_same_text, 50)
{
    static const char *const pieces[] = { "&", "<", ">", "</a>", "]]>", "&amp;",
                                          "é", "€", "😀", "\"",   "x\ny" };
    struct rng rng = { (uint64_t)_i };
    struct buf text = { 0 }, document = { 0 };
    for (int i = 0; i < 40; i++)
        buf_puts(&text, pieces[rng_next(&rng) % COUNT(pieces)]);
    xml_open(&document, "root");
    xml_text(&document, "a", text.data);
    xml_close(&document, "root");
    char *read = first_text(document.data, SIZE_MAX);
    ck_assert_str_eq(read, text.data);
    free(read);
    buf_free(&text);
    buf_free(&document);
}

TEST(the_writer_emits_only_valid_utf8_and_no_controls)
{
    struct buf out = { 0 };
    xml_text(&out, "a", "\xe9\x1b\x03 \xed\xa0\x80");
    xml_flag(&out, "off", false);
    xml_flag(&out, "on", true);
    xml_lines(&out, "key", "1024\nab\n.");
    ck_assert_str_eq(
        out.data, "<a>\xc3\xa9 \xc3\xad\xc2\xa0\xc2\x80</a>\n<on/>\n<key>\n1024\nab\n.\n</key>\n");
    buf_free(&out);
}

static bool count_item(void *context, const struct xml_node *node, struct error *error)
{
    (void)error;
    *(int *)context +=
        text_equal(xml_child_text(node, "n"), "7") && text_equal(node->attribute, "a&b");
    return true;
}

TEST(a_stream_can_be_far_larger_than_the_memory_limit)
{
    enum { ITEMS = XML_MEMORY_LIMIT / 64 };
    static const char item[] = "<item kind=\"a&b\"><n>7</n></item>\n";
    struct error error;
    int count = 0;
    struct xml_reader *reader = xml_reader_new(&dialect);
    struct buf block = { 0 };
    for (int i = 0; i < 1024; i++)
        buf_puts(&block, item);
    xml_reader_stream(reader, 1, count_item, &count);
    xml_reader_feed(reader, "<root>", 6, &error);
    for (int i = 0; i < ITEMS / 1024; i++)
        xml_reader_feed(reader, block.data, block.size, &error);
    ck_assert_ptr_nonnull(xml_reader_finish(reader, "</root>", 7, &error));
    ck_assert_int_eq(count, ITEMS);
    xml_reader_free(reader);

    reader = xml_reader_new(&dialect);
    bool ok = xml_reader_feed(reader, "<root>", 6, &error);
    for (int i = 0; ok && i < ITEMS / 1024; i++)
        ok = xml_reader_feed(reader, block.data, block.size, &error);
    ck_assert_int_eq(error.code, ERR_TOO_BIG);
    xml_reader_free(reader);
    buf_free(&block);
}

TEST(utf16_is_decoded)
{
    struct buf text = { 0 };
    buf_add(&text, "\xff\xfe<\0a\0>\0\xe9\0", 10);
    text_decode(&text);
    assert_contains(text.data, "<a>é");
    buf_free(&text);
}

TEST(a_last_nul_or_an_added_line_end_does_not_spoil_a_file)
{
    struct buf plain = { 0 }, wide = { 0 };
    buf_add(&plain, "<a/>\0", 5);
    buf_add(&wide, "\xff\xfe<\0a\0>\0\n", 9);
    ck_assert(text_decode(&plain) && plain.size == 4 && text_decode(&wide));
    ck_assert_str_eq(wide.data, "<a>");
    buf_free(&plain);
    buf_free(&wide);
}

TEST_LOOP(markup_is_escaped_wherever_it_stands_in_a_long_text, 50)
{
    static const char *const cases[][2] = {
        { "<", "&lt;" }, { ">", "&gt;" }, { "&", "&amp;" }, { "\x03", "" }, { "\xe9", "\xc3\xa9" }
    };
    static const char plain[] = "0123456789 =?;%'\"/~!abcdefghijklmnopqrstuvwxyzABCD";
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *text = text_format("%.*s%s%s", _i, plain, cases[i][0], plain + _i);
        char *expected = text_format("%.*s%s%s", _i, plain, cases[i][1], plain + _i);
        struct buf out = { 0 };
        xml_escape(&out, text);
        ck_assert_str_eq(out.data, expected);
        buf_free(&out);
        free(text);
        free(expected);
    }
}

static void look_for_error(void *found)
{
    *(bool *)found = xmlGetLastError() != NULL;
}

/* The main thread always has its own, so the error is made on another. */
static void make_error(void *found)
{
    uv_thread_t thread;
    xmlReadMemory("<", 1, NULL, NULL, XML_PARSE_NOERROR);
    if (xmlGetLastError() && uv_thread_create(&thread, look_for_error, found) == 0)
        uv_thread_join(&thread);
}

TEST(each_thread_has_its_own_xml_state)
{
    bool seen = true;
    uv_thread_t thread;
    xmlInitParser();
    ck_assert(uv_thread_create(&thread, make_error, &seen) == 0 && uv_thread_join(&thread) == 0);
    ck_assert(!seen);
}
