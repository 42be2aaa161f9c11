/* The in-place reader of control replies. */
#include "lib/rng.h"
#include "lib/xml_scan.h"
#include "lib/xml_write.h"
#include "tests/unit/harness.h"

static const struct {
    const char *input, *value;
} texts[] = {
    { "<r><v> plain \n</v></r>", "plain" },
    { "<r><v>a &amp; b &lt;c&gt; &quot;&apos;</v></r>", "a & b <c> \"'" },
    { "<r><v>R&D &x; &#; &#0; 1 < 2</v></r>", "R&D &x; &#; &#0; 1 < 2" },
    { "<r><v>Zo&#195;&#171; &#8364;&#x1F600;</v></r>", "Zoë €😀" },
    { "<r><v><![CDATA[\n<b>&amp;</b>\n]]></v></r>", "<b>&amp;</b>" },
    { "<r><?xml version=\"1.0\"?>\n<!-- <v>no</v> --><v a=\"1\">yes</v></r>", "yes" },
    { "<r><w><br></w></stray><v>after</v></r>", "after" },
    { "<r><v /></r>trailing <junk", "" },
};

TEST_LOOP(text_is_what_the_writer_meant, COUNT(texts))
{
    struct xml_arena arena = { 0 };
    struct error error;
    char *text = xstrdup(texts[_i].input);
    const struct xml_node *value = xml_child(xml_scan(&arena, text, &error), "v");
    ck_assert_ptr_nonnull(value);
    ck_assert_str_eq(value->text, texts[_i].value);
    xml_arena_free(&arena);
    free(text);
}

TEST(what_is_cut_short_or_too_deep_is_an_error)
{
    struct xml_arena arena = { 0 };
    struct error error;
    char cut[] = "<r><v>1</v><w>", none[] = "HTTP/1.1 400";
    struct buf deep = { 0 };
    for (int i = 0; i <= XML_DEPTH_LIMIT; i++)
        xml_open(&deep, "a");
    ck_assert_ptr_null(xml_scan(&arena, cut, &error));
    ck_assert_str_eq(error.text, "<w> is never closed");
    ck_assert_ptr_null(xml_scan(&arena, none, &error));
    ck_assert_ptr_null(xml_scan(&arena, deep.data, &error));
    assert_contains(error.text, "nested");
    xml_arena_free(&arena);
    buf_free(&deep);
}

static const char *const scraps[] = { "<",   ">",     "&",  "</v>", "<v>",  "<![CDATA[",
                                      "]]>", "&amp;", "&#", "65;",  "<!--", "<?",
                                      "/",   "é",     "x",  "\"",   "</r>", "<w/>" };

TEST_LOOP(any_text_survives_writing_and_no_text_derails_the_reader, 20)
{
    struct rng rng = { (uint64_t)_i };
    for (int round = 0; round < 200; round++) {
        struct buf text = { 0 }, written = { 0 };
        struct xml_arena arena = { 0 };
        struct error error = { 0 };
        for (uint64_t left = 1 + rng_next(&rng) % 12; left; left--)
            buf_puts(&text, scraps[rng_next(&rng) % COUNT(scraps)]);
        xml_text(&written, "v", text.data);
        ck_assert_str_eq(xml_scan(&arena, written.data, &error)->text, text.data);
        char *hostile = xstrdup(text.data);
        ck_assert(xml_scan(&arena, hostile, &error) || error.code == ERR_XML);
        free(hostile);
        xml_arena_free(&arena);
        buf_free(&text);
        buf_free(&written);
    }
}
