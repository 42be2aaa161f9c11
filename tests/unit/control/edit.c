/* Changing one setting in a file that a person keeps. */
#include "client/config/config.h"
#include "tests/unit/harness.h"

static const struct {
    const char *before, *value, *after;
} cases[] = {
    { "", "1", "<c>\n    <o>\n        <n>1</n>\n    </o>\n</c>\n" },
    { "<c>\n  <!-- <o><n>5</n></o> -->\n  <o>\n    <n>2</n> <!-- mine -->\n  </o>\n</c>\n", "1",
      "<c>\n  <!-- <o><n>5</n></o> -->\n  <o>\n    <n>1</n> <!-- mine -->\n  </o>\n</c>\n" },
    { "<C><O><N/></O></C>", "a&b", "<C><O><n>a&amp;b</n></O></C>" },
    { "<c>\r\n    <o>\r\n    </o>\r\n</c>\r\n", "1",
      "<c>\r\n    <o>\r\n        <n>1</n>\r\n    </o>\r\n</c>\r\n" },
    { "<c>\n<o>\n<n>2</n>\n<n>3</n>\n</o>\n</c>\n", "1", "<c>\n<o>\n<n>1</n>\n</o>\n</c>\n" },
    { "<c>\n<o>\n  <n>2</n>\n<m/>\n</o>\n</c>\n", NULL, "<c>\n<o>\n<m/>\n</o>\n</c>\n" },
    { "<c>\n<o/>\n</c>\n", "1", "<c>\n    <o>\n        <n>1</n>\n    </o>\n</c>\n" },
    { "<c>\n<p><n>2</n></p>\n</c>\n", "1",
      "<c>\n<p><n>2</n></p>\n    <o>\n        <n>1</n>\n    </o>\n</c>\n" },
    { "<c><o><g><n>2</n></g></o></c>", NULL, "<c><o><g><n>2</n></g></o></c>" },
};

TEST_LOOP(only_the_setting_changes, COUNT(cases))
{
    struct buf text = { 0 };
    struct strings values = { 0 };
    buf_puts(&text, cases[_i].before);
    if (cases[_i].value)
        strings_add(&values, cases[_i].value);
    config_edit(&text, &(struct config_place){ .root = "c", .section = "o", .name = "n" }, &values);
    ck_assert_str_eq(text.data, cases[_i].after);
    strings_free(&values);
    buf_free(&text);
}

TEST(a_section_is_found_by_its_name_or_made)
{
    struct buf text = { 0 };
    struct strings values = { 0 };
    buf_puts(&text, "<c>\n<o><name>a</name><n>1</n></o>\n<o><name> b </name><n>2</n></o>\n</c>\n");
    strings_add(&values, "5");
    config_edit(&text, &(struct config_place){ "c", "o", "b", "n", false, NULL }, &values);
    strings_free(&values);
    strings_add(&values, "<x>1</x>\n<y>2</y>\n");
    config_edit(&text, &(struct config_place){ "c", "o", "d", "g", true, NULL }, &values);
    ck_assert_str_eq(text.data,
                     "<c>\n<o><name>a</name><n>1</n></o>\n<o><name> b </name><n>5</n></o>\n"
                     "    <o>\n        <name>d</name>\n        <g>\n            <x>1</x>\n"
                     "            <y>2</y>\n        </g>\n    </o>\n</c>\n");
    strings_free(&values);
    buf_free(&text);
}

TEST(a_managers_bare_ampersand_is_escaped)
{
    struct buf out = { 0 };
    config_mend("<a>R&D &amp; &#38; \3\xe4<!-- & --><![CDATA[&]]>&</a>", &out);
    ck_assert_str_eq(out.data, "<a>R&amp;D &amp; &#38; ä<!-- & --><![CDATA[&]]>&amp;</a>\n");
    buf_free(&out);
}
