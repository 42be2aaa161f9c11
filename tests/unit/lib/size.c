/* Sizes and rates as people type them. */
#include "tests/unit/harness.h"

static const struct {
    const char *typed;
    double size, rate; /* -1 if it is refused */
} cases[] = {
    { "500MB", 500 << 20, 500 << 20 },
    { "1.5 GiB", 3 << 29, 3 << 29 },
    { "1,5 Go", 3 << 29, 3 << 29 },
    { "2k", 2048, 2048 },
    { "7 bytes", 7, 7 },
    { "200 kB/s", -1, 204800 },
    { "8 Mbit/s", -1, 1e6 },
    { "8 Mbps", 1e6, 1e6 },
    { "500", -1, -1 },
    { "1,500 MB", -1, -1 },
    { "-1 GB", -1, -1 },
    { "GB", -1, -1 },
    { "", -1, -1 },
    { "3 kg", -1, -1 },
    { "3 MB/h", -1, -1 },
    { "/s", -1, -1 },
};

TEST_LOOP(a_size_needs_a_number_and_a_unit, COUNT(cases))
{
    struct error error;
    double size = -1, rate = -1;
    ck_assert(size_parse(cases[_i].typed, &size, &error) == (cases[_i].size >= 0));
    ck_assert(rate_parse(cases[_i].typed, &rate, &error) == (cases[_i].rate >= 0));
    ck_assert_msg(size == cases[_i].size && rate == cases[_i].rate, "%s: %g, %g", cases[_i].typed,
                  size, rate);
}

TEST(a_size_is_written_in_the_unit_that_suits_it)
{
    static const double sizes[] = { 0, 999, 1000, 1536, 1e9 };
    struct buf text = { 0 };
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_write(&text, sizes[i]);
        buf_putc(&text, ';');
    }
    ck_assert_str_eq(text.data, "0 B;999 B;0.977 kB;1.5 kB;954 MB;");
    buf_free(&text);
}
