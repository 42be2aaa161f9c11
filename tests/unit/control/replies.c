/* How control replies are read. */
#include "lib/rpc/rpc.h"
#include "tests/unit/harness.h"

static const struct {
    const char *input, *value;
} texts[] = {
    { "<r><v> plain \n</v></r>", "plain" },
    { "<r><v>a &amp; b &lt;c&gt; &quot;&apos;</v></r>", "a & b <c> \"'" },
    { "<r><v>R&D &x; &#; 1 < 2</v></r>", "R&D &x; &#; 1 < 2" },
    { "<r><v>Zo&#195;&#171; &#8364;&#x1F600;</v></r>", "Zoë €😀" },
    { "<r><v><![CDATA[\n<b>&amp;</b>\n]]></v></r>", "<b>&amp;</b>" },
    { "<r><?xml version=\"1.0\"?>\n<!-- <v>no</v> --><v a=\"1\">yes</v></r>", "yes" },
    { "<r><w><br></w></stray><v>after</v></r>", "after" },
    { "<r><w><v>inner</w><v>last", "last" },
    { "<r><v /></r>trailing <junk", "" },
};

static const struct xml_node *read_reply(struct rpc *rpc, const char *text, struct error *error)
{
    return xml_reader_finish(rpc_reader(rpc), text, strlen(text), error);
}

TEST_LOOP(text_is_what_the_writer_meant, COUNT(texts))
{
    struct rpc rpc = { 0 };
    struct error error;
    const struct xml_node *value = xml_child(read_reply(&rpc, texts[_i].input, &error), "v");
    ck_assert_ptr_nonnull(value);
    ck_assert_str_eq(value->text, texts[_i].value);
    rpc_close(&rpc);
}

TEST(what_is_not_xml_or_too_deep_is_an_error)
{
    struct rpc rpc = { 0 };
    struct error error;
    struct buf deep = { 0 };
    for (int i = 0; i < 100 * XML_DEPTH_LIMIT; i++)
        xml_open(&deep, "a");
    xml_close(&deep, "a");
    ck_assert_ptr_null(read_reply(&rpc, "HTTP/1.1 400", &error));
    ck_assert_str_eq(error.text, "it is not XML");
    ck_assert_ptr_null(read_reply(&rpc, deep.data, &error));
    assert_contains(error.text, "nested");
    rpc_close(&rpc);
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
        struct rpc rpc = { 0 };
        struct error error = { 0 };
        for (uint64_t left = 1 + rng_next(&rng) % 12; left; left--)
            buf_puts(&text, scraps[rng_next(&rng) % COUNT(scraps)]);
        xml_text(&written, "v", text.data);
        ck_assert_str_eq(read_reply(&rpc, written.data, &error)->text, text.data);
        ck_assert(read_reply(&rpc, text.data, &error) || error.code == ERR_XML);
        rpc_close(&rpc);
        buf_free(&text);
        buf_free(&written);
    }
}
