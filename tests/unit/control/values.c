/* Durations, dates and JSON. */
#include <math.h>
#include <time.h>

#include "tests/unit/harness.h"

static const struct {
    const char *text;
    double seconds; /* negative if it is refused */
} durations[] = {
    { "90", 90 },
    { "0", 0 },
    { "2h", 7200 },
    { "1h30m", 5400 },
    { "1.5 days", 129600 },
    { "1,5h", 5400 },
    { "2 Hours 5 min", 7500 },
    { "1w", 604800 },
    { "3600.000000", 3600 },
    { "", -1 },
    { "h", -1 },
    { "-5", -1 },
    { "1h30", -1 },
    { "5ms", -1 },
    { "2 months", -1 },
    { "1,500", -1 },
    { "1 2", -1 },
    { "99999999999999d", -1 },
};

TEST_LOOP(durations_are_read, COUNT(durations))
{
    struct error error;
    double seconds = -1;
    ck_assert_int_eq(duration_parse(durations[_i].text, &seconds, &error),
                     durations[_i].seconds >= 0);
    ck_assert_double_eq(seconds, durations[_i].seconds);
}

static const struct {
    const char *text;
    bool day_end;
    double time; /* negative if it is refused */
} dates[] = {
    { "2027-01-01", false, 1798761600 },
    { "2027-01-01", true, 1798848000 },
    { "2027-01-01 08:30", true, 1798792200 },
    { "2027-01-01T08:30:15", false, 1798792215 },
    { "2d", false, 2e9 - 172800 },
    { "2027-02-30", false, -1 },
    { "01/02/2027", false, -1 },
    { "01-02-2027", false, -1 },
    { "2027", false, -1 },
    { "20270101", false, -1 },
    { "2027-01-01 25:00", false, -1 },
};

TEST_LOOP(dates_are_read, COUNT(dates))
{
    struct error error;
    double time = -1;
    set_time_zone("UTC");
    ck_assert_int_eq(date_parse(dates[_i].text, 2e9, dates[_i].day_end, &time, &error),
                     dates[_i].time >= 0);
    ck_assert_double_eq(time, dates[_i].time);
}

TEST(json_is_valid_whatever_the_text)
{
    struct buf out = { 0 };
    json_open(&out, NULL, '{');
    json_text(&out, "a", "\"\\\n\x7f é\xe4");
    json_open(&out, "b", '[');
    json_int(&out, NULL, -3);
    json_real(&out, NULL, INFINITY);
    json_text(&out, NULL, "[");
    json_bool(&out, NULL, true);
    json_close(&out, ']');
    json_real(&out, "c", 0.25);
    json_close(&out, '}');
    ck_assert_str_eq(out.data,
                     "{\"a\":\"\\\"\\\\\\u000a\\u007f éä\",\"b\":[-3,null,\"[\",true],\"c\":0.25}");
    buf_free(&out);
}
