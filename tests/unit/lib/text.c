#include <math.h>

#include "lib/boinc/boinc.h"
#include "tests/unit/harness.h"

static const struct {
    const char *text;
    double value; /* NAN if it is refused */
} reals[] = { { "1.5", 1.5 },     { ".5", 0.5 },      { "-2e3", -2000 }, { "0,5", 0.5 },
              { "0,125", 0.125 }, { "12,25", 12.25 }, { "1,500", NAN },  { "1.5x", NAN },
              { "nan", NAN },     { "1e999", NAN },   { "", NAN },       { "010", 10 },
              { "1,2,3", NAN } };

TEST_LOOP(reals_are_read_whole_or_not_at_all, COUNT(reals))
{
    double value = NAN;
    bool ok = text_to_real(reals[_i].text, &value);
    ck_assert_msg(isnan(reals[_i].value) ? !ok : value == reals[_i].value, "%s: got %g",
                  reals[_i].text, value);
}

TEST(whole_numbers_and_booleans)
{
    int whole = 0;
    bool flag = false;
    ck_assert(text_to_int("4.0", &whole) && whole == 4);
    ck_assert(!text_to_int("4.5", &whole) && !text_to_int("3000000000", &whole));
    ck_assert(text_to_bool("TRUE", &flag) && flag);
    ck_assert(text_to_bool("0", &flag) && !flag);
    ck_assert(!text_to_bool("maybe", &flag));
}

TEST_LOOP(reals_are_written_to_within_a_millionth, 20)
{
    struct rng rng = { (uint64_t)_i };
    for (int i = 0; i < 500; i++) {
        double value = rng_between(&rng, -1, 1) * pow(10, rng_between(&rng, -8, 20));
        struct buf text = { 0 };
        buf_real(&text, value);
        if (fabs(strtod(text.data, NULL) - value) > 1e-6 || strlen(strchr(text.data, '.')) != 7)
            ck_abort_msg("%.9f became %s", value, text.data);
        buf_free(&text);
    }
}

TEST(numbers_at_the_edges)
{
    struct buf text = { 0 };
    buf_real(&text, 0.9999999);
    buf_putc(&text, ' ');
    buf_real(&text, INFINITY);
    buf_putc(&text, ' ');
    buf_int(&text, INT64_MIN);
    ck_assert_str_eq(text.data, "1.000000 0.000000 -9223372036854775808");
    buf_free(&text);
}

static const struct {
    const char *given, *canonical, *escaped;
} urls[] = {
    { "HTTP://Project.TEST//test", "http://project.test/test/", "project.test_test" },
    { "project.test:80/Test/a~b", "http://project.test:80/Test/a~b/", "project.test_80_Test_a_b" },
    { " https://127.0.0.1:9 \n", "https://127.0.0.1:9/", "127.0.0.1_9" },
    { "ftp://project.test/" },
    { "https://../" },
    { "https://a b/" },
    { "" },
};

TEST_LOOP(master_urls_take_their_canonical_form, COUNT(urls))
{
    struct error error = { 0 };
    char *canonical = url_canonical(urls[_i].given, &error);
    char *escaped = canonical ? url_escaped(canonical) : NULL;
    ck_assert_pstr_eq(canonical, urls[_i].canonical);
    ck_assert_pstr_eq(escaped, urls[_i].escaped);
    ck_assert_int_eq(error.code, canonical ? 0 : ERR_URL);
    free(canonical);
    free(escaped);
}

TEST(one_project_can_have_several_urls)
{
    ck_assert(url_same_project("http://www.a.test/P/", "https://a.test/p/"));
    ck_assert(!url_same_project("https://a.test/p/", "https://a.test/q/"));
}

TEST(a_file_name_cannot_leave_its_directory)
{
    static const char *const unsafe[] = { "",     "..",   "../x", "a/../../x", "/etc/passwd", "a%b",
                                          "a\nb", "a\\b", "a/",   ".",         NULL };
    for (size_t i = 0; i < COUNT(unsafe); i++)
        ck_assert_msg(!file_name_is_safe(unsafe[i]), "%s", unsafe[i]);
    ck_assert(file_name_is_safe("dir/in put_1.0.gz"));
}

TEST(the_log_keeps_the_latest_messages_as_one_printable_line_each)
{
    struct log *log = NEW(struct log);
    for (int i = 1; i <= LOG_KEPT + 5; i++)
        log_say(log, LOG_INFO, "p\n", "%d\x1b[2J\n\xc2\x9b\xe9", i);
    ck_assert_int_eq(log_after(log, 0)->seqno, 6);
    ck_assert_str_eq(log_after(log, 6)->text, "7 [2J  é");
    ck_assert_str_eq(log_after(log, 6)->project, "p ");
    ck_assert_ptr_null(log_after(log, LOG_KEPT + 5));
    log_free(log);
    free(log);
}

TEST(every_kind_of_space_is_trimmed_and_no_letter_is_cut)
{
    static const char *const cases[][2] = { { "\xc2\xa0 a b\u202f\t", "a b" },
                                            { "\xa0"
                                              "5\xa0",
                                              "5" },
                                            { "voil\xc3\xa0", "voil\xc3\xa0" },
                                            { "voil\xc3\xa0\xc2\xa0", "voil\xc3\xa0" },
                                            { "\u3000", "" } };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *text = xstrdup(cases[i][0]);
        ck_assert_str_eq(text_trim(text), cases[i][1]);
        free(text);
    }
    double value = 0;
    ck_assert(text_to_real("\xc2\xa0"
                           "1,5\xc2\xa0",
                           &value) &&
              value == 1.5);
}
