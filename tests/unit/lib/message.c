/* Messages, which keep their ids and values until they are shown. */
#include "tests/unit/harness.h"

static const char *look_up(const char *language, const char *one, const char *many, uint64_t count)
{
    static const char *const sample[][2] = {
        { "Task %s waits: %s", "Aufgabe %s wartet: %s" },
        { "it is full", "sie ist voll" },
        { "line %d", "Zeile %d" },
        { "%.1f%% busy", "zu %.1f%% belegt" },
    };
    ck_assert_str_eq(language, "de");
    if (many)
        return count == 1 ? "eine Aufgabe" : "%zu Aufgaben";
    for (size_t i = 0; i < COUNT(sample); i++)
        if (text_equal(one, sample[i][0]))
            return sample[i][1];
    return one;
}

static void check(const char *message, const char *english, const char *german)
{
    struct buf text = { 0 };
    translator.look_up = look_up;
    message_show(&text, NULL, message);
    ck_assert_str_eq(buf_text(&text), english);
    buf_truncate(&text, 0);
    message_show(&text, "de", message);
    ck_assert_str_eq(buf_text(&text), german);
    buf_free(&text);
}

TEST(a_message_is_shown_in_the_language_of_its_reader)
{
    check(M_("Task %s waits: %s", "a", M_("it is full")), "Task a waits: it is full",
          "Aufgabe a wartet: sie ist voll");
    check(M_("%.1f%% busy", 12.34), "12.3% busy", "zu 12.3% belegt");
    check(M_("unknown %.*s|%5d", 2, "abc", 7), "unknown ab|    7", "unknown ab|    7");
    check(message_plural("%zu task", "%zu tasks", 1, (size_t)1).text, "1 task", "eine Aufgabe");
    check(message_plural("%zu task", "%zu tasks", 2, (size_t)2).text, "2 tasks", "2 Aufgaben");
}

TEST(what_a_project_wrote_is_never_translated_nor_taken_for_a_format)
{
    check(M_("Task %s waits: %s", "%s%n", "it is full"), "Task %s%n waits: it is full",
          "Aufgabe %s%n wartet: it is full");
    check("it is full", "it is full", "it is full");
}

TEST(an_error_has_its_english_and_its_message)
{
    struct error error;
    error_set(&error, ERR_DISK, "it is full");
    error_wrap(&error, "line %d", 3);
    error_wrap(&error, "%s", "a.xml");
    ck_assert_str_eq(error.text, "a.xml: line 3: it is full");
    error_unwrap(&error, "a.xml");
    check(error.message, "line 3: it is full", "Zeile 3: sie ist voll");
}

TEST_LOOP(any_bytes_can_be_shown_and_take_no_more_room, 200)
{
    static const char marks[] = "\x1c\x1c\x1d\x1e\x1e\x1f%%sd 1";
    struct rng rng = { (uint64_t)_i };
    struct buf bytes = { 0 }, text = { 0 };
    for (int i = 0; i < 10 * _i + 1; i++)
        buf_putc(&bytes, marks[rng_next(&rng) % (sizeof marks - 1)]);
    message_show(&text, NULL, bytes.data);
    ck_assert_uint_le(text.size, bytes.size);
    buf_free(&bytes);
    buf_free(&text);
}
