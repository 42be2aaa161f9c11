/* prices.csv, and the hours that follow from it. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "client/config/prices.h"
#include "tests/unit/config/desk.h"

#define NOON 1801396800.0           /* on 31 January 2027, in UTC */
#define CLOCKS_FORWARD 1806195600.0 /* in Europe, in that year */
#define CLOCKS_BACK 1824944400.0
#define MIDNIGHT (START_TIME - 6400) /* on 9 September 2001 */

/* Each has 0.25 from noon and -1.5 from half past, for a reader an hour east of UTC. */
static const char *const spellings[] = {
    "time,price\n2027-01-31 13:00,0.25\n2027-01-31 13:30,-1.5",
    "Prices for 2027\r\n\r\nVon;Preis\r\n31.01.2027 13:00;0,250 "
    "\xe2\x82\xac\r\n31.01.2027 13:30;-1,500 \xe2\x82\xac\r\nMittel;0,1\r\n",
    "value,from,to\n-1.5,2027-01-31T12:30:00Z,2027-01-31T13:00:00Z\n0.25,2027-01-31T12:00:00.000Z,"
    "2027-01-31T12:30:00Z\n",
    "2027-01-31T07:00-05:00\t.25\r2027-01-31T17:00:00+04:30\t-1.5e0\r",
    "\"1/31/2027\",\"1:00 PM\",\"$0.25\"\n\"1/31/2027\",\"1:30:00 PM\",\"-$1.50\"\n,,\n",
    "\"31/01/2027 13:00 - 31/01/2027 13:30\",\"0,25\",EUR,SE3\n\"31/01/2027 13:30 - 31/01/2027 "
    "14:00\",\"-1,5\",EUR,SE3",
    "2027-01-31;13:00-13:30;0.25\n2027-01-31;13:30-14:00;-1.5",
    "2027-01-31 12:30;#DIV/0!\n2027-01-31 13:00;0.000,25 gCO2\n2027-01-31 13:30;1,5-",
    "1801396800,0.25\n1801398600,-1.5\n",
    "start_timestamp,end_timestamp,marketprice,unit\n1801396800000,1801398600000,0.25,Eur/MWh\n"
    "1801398600000,1801400400000,-1.5,Eur/MWh",
    "Datetime (UTC),Zone id,gCO2\n2027-01-31 12:00:00,SE,0.25\n2027-01-31 12:30:00,SE,-1.5",
    "HourUTC;HourDK;Price\n2027-01-31 12:30;2027-01-31 13:30;-1,5\n"
    "2027-01-31 12:00;2027-01-31 13:00;0,25",
    "Saved at 10:00 UTC\nStart,Price\n31.01.27 13.00,0.25\n31.01.27 13.30,-1.5",
    "Date;Time (EET);Price\n31-Jan-27;14:00;0,25\n31-Jan-27;14:30;-1,5\n31-Jan-27;15:00;n/e",
    "\"Sun, Jan 31, 2027 1 PM\",\"a;b\",0.25\t\n\"January 31, 2027 1:30 PM\",,\t-1.5",
    "2027-01-31 07:00:00 -0500,0.25\n2027-01-31 13:30 (CET),-1.5",
    "end,start,price\n2027-01-31 13:30,2027-01-31 13:00,0.25\n2027-01-31 14:00,2027-01-31 "
    "13:30,-1.5",
    "day,start,price\n2027-01-31,2027-01-31 13:00,0.25\n2027-01-31,2027-01-31 13:30,-1.5",
    "at,updated,gCO2\n2027-01-31T12:00Z,2027-01-31T12:09Z,0.25\n2027-01-31T12:30Z,2027-01-31T12:"
    "41Z,-1.5",
    "2027-01-31 13h00;Off-peak 0,25\n2027-01-31 13h30;\xe2\x80\x93"
    "1,5",
    "2027-01-31 13;kr0,25\n2027-01-31 1:30 p.m.;EUR -1,5",
    "2027-01-31 13:00,0.25 # night; cheap\n2027-01-31 13:30,$(1.50)",
    "Time (UTC-5),Price\n2027-01-31 07:00,0.25\n2027-01-31 07:30,-1.5",
    "\"MTU (CET/CEST),\"\"Price\"\"\"\n\"31.01.2027 13:00 - 31.01.2027 "
    "13:30,\"\"0.25\"\"\"\n\"31.01.2027 13:30 - 31.01.2027 14:00,\"\"-1.5\"\"\"",
    "2027-01-31 13:00,peak; no wind,0.25\n2027-01-31 13:30,calm,-1.5",
    "2027-01-31 13:00;0.25\n2027-01-31 13:30;-1.500",
    "2027-01-31 13:00;0.25 kr\n2027-01-31 13:30;-1.500 kr",
    "Sund. 31. Januar 2027 13:00;0,25\n31 janv. 2027 13:30;-1,5",
    "Jan. 31, 2027 13:00;0.25\n31 Jan, 2027 13:30;-1.5",
    "Jan-31-2027 13:00,0.25\n31/Jan/27 13:30,-1.5",
};

TEST_LOOP(prices_are_read_as_they_are_saved, COUNT(spellings))
{
    struct prices prices;
    struct error error;
    set_time_zone("CET-1");
    ck_assert_msg(prices_parse(spellings[_i], 0, &prices, &error), "%s", error.text);
    ck_assert(prices.count == 2 && prices.items[0].start == NOON && prices.items[0].value == 0.25);
    ck_assert(prices.items[1].end == NOON + HOUR && prices.items[1].value == -1.5);
    free(prices.items);
}

/* For a reader in Helsinki. Each price is its start, in hours from `from`, its hours and its value.
 */
static const struct {
    const char *text;
    double from;
    const char *prices;
} timetables[] = {
    { "MTU (CET/CEST),Price\n31.10.2027 01:00 - 31.10.2027 02:00,1\n31.10.2027 02:00 - 31.10.2027 "
      "03:00,2\n"
      "31.10.2027 02:00 - 31.10.2027 03:00,3\n31.10.2027 03:00 - 31.10.2027 04:00,4",
      CLOCKS_BACK, "-2+1=1 -1+1=2 0+1=3 1+1=4 " },
    { "2027-10-31 04:00,6\n2027-10-31 03:30,5\n2027-10-31 03:00,4\n2027-10-31 03:30,3\n"
      "2027-10-31 03:00,2\n2027-10-31 02:30,1",
      CLOCKS_BACK, "-1.5+0.5=1 -1+0.5=2 -0.5+0.5=3 0+0.5=4 0.5+0.5=5 1+0.5=6 " },
    { "Date;Hours (CET);NOK\n28-03-2027;01 - 02;1 234,5\n28-03-2027;02 - 03;\n28-03-2027;03 - 04;3",
      CLOCKS_FORWARD, "-1+1=1234.5 0+1=3 " },
    { "MTU (UTC),Price\n01/02/2027 23:00:00 - 02/02/2027 00:00:00,1", NOON, "35+1=1 " },
    { "2/1/27 23:00,1\n2/2/27 0:00,2", NOON, "33+1=1 34+1=2 " },
    { "2027-01-31T12:00Z,2027-01-31T12:59Z,1\n2027-01-31T13:00Z,2027-01-31T14:00Z,2\n"
      "2027-01-31T14:00Z,2027-01-31T15:00Z,3\n2027-01-31T18:00Z,2027-01-31T18:15Z,4",
      NOON, "0+1=1 1+1=2 2+1=3 6+0.25=4 " },
    { "22:00-06:00,1\n12:00,14:00,2", 0, "12+2=2 22+8=1 " },
    { "12:00 a.m.,1\n4:00 p.m.,2\n9 P.M.,3", 0, "0+16=1 16+5=2 21+3=3 " },
    { "4:00 - 9:00 pm,1\n11:00 - 2:00 pm,2\n12:00 - 6:00 am,3", 0, "0+6=3 11+3=2 16+5=1 " },
    { "12 midnight,1\n12:00,Noon,2\n18h,3", 0, "0+12=1 12+6=2 18+6=3 " },
    { "00:00,1\n06:00,2\n#08:00,9\n# was: ,10:00,9\n12:00,3", 0, "0+6=1 6+6=2 12+12=3 " },
    { "Strompreis (ct/kWh)\nDate et heure;Prix\nOMIE PT\n00:00;10,-\n06:00;3;T2.0TD", 0,
      "0+6=10 6+18=3 " },
    { "00:00-06:00,1\n06:00-10:00 PM,2\n22:00-midnight,3", 0, "0+6=1 6+16=2 22+2=3 " },
    { "2027-01-30 13:00 prices for 2 days\nDate,Time,Price\n2027-01-31 14:00,10", NOON, "0+1=10 " },
    { "MTU (CET),Price\n2027-03-28 01:45-03:00,1\n2027-03-28 03:00-03:15,2", CLOCKS_FORWARD,
      "-0.25+0.25=1 0+0.25=2 " },
    { "Priser i \x80/MWh;;\n;Hours;Troms\xf8\n31-01-2027;14\xa0-\xa0"
      "15;1\xa0"
      "234,5\n31-01-2027;15 \x96 16;2",
      NOON, "0+1=1234.5 1+1=2 " },
    { "00:00,calm,10\n07:00,peak; no wind,900\n09:00,calm,20", 0, "0+7=10 7+2=900 9+15=20 " },
    { "00:00;980,5\n07:00;1.250", 0, "0+7=980.5 7+17=1250 " },
    { "Hour,Price\n0,1\n7,2\n22,3", 0, "0+7=1 7+15=2 22+2=3 " },
    { "Date,Hour (UTC),Price\n2027-01-31,23,1\n2027-02-01,0,2", NOON, "11+1=1 12+1=2 " },
    { "Fecha;Hora "
      "(CET);Precio\n31/10/2027;3;1\n31/10/2027;4;2\n31/10/2027;5;\n31/10/2027;24;3\n31/10/"
      "2027;25;4",
      CLOCKS_BACK, "-1+1=1 0+1=2 20+1=3 21+1=4 " },
    { "Date,HourEnding,Price\n2027-01-31,23:00,1\n2027-01-31,24:00,2", NOON, "8+1=1 9+1=2 " },
    { "Hour Ending,Price\n1,1\n13,2", 0, "0+12=1 12+12=2 " },
    { "Hour,Start (UTC),Price\n7,2027-01-31 12:00,1", NOON, "0+1=1 " },
};

/* Windows' C library does not take the dates of summer time from TZ. */
static bool clocks_go_back_at(double instant)
{
    time_t before = (time_t)instant - 1, after = before + 1;
    bool was_summer = localtime(&before)->tm_isdst;
    return was_summer && !localtime(&after)->tm_isdst;
}

TEST_LOOP(each_price_has_its_own_span, COUNT(timetables))
{
    struct prices prices;
    struct error error;
    struct buf found = { 0 };
    set_time_zone("EET-2EEST,M3.5.0/3,M10.5.0/4");
    if (_i == 1 && !clocks_go_back_at(CLOCKS_BACK))
        return;
    ck_assert_msg(prices_parse(timetables[_i].text, 0, &prices, &error), "%s", error.text);
    for (const struct price *price = prices.items; price < prices.items + prices.count; price++)
        buf_printf(&found, "%g+%g=%g ", (price->start - timetables[_i].from) / HOUR,
                   (price->end - price->start) / HOUR, price->value);
    ck_assert_str_eq(buf_text(&found), timetables[_i].prices);
    buf_free(&found);
    free(prices.items);
}

TEST(a_zone_moves_the_times_of_every_day_and_the_hosts_own_does_not)
{
    static const char *const texts[] = { "Time (UTC),Price\n02:00,1", "04:00+02:00,1",
                                         "21:00 EST,1", "datetime_beginning_ept,lmp\n21:00,1" };
    set_time_zone("EST5");
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct prices prices;
        struct error error;
        bool readable = i < 2 || text_equal(tzname[0], "EST"); /* Windows names zones otherwise */
        ck_assert_int_eq(prices_parse(texts[i], 0, &prices, &error), readable);
        ck_assert(!readable || prices.items[0].start == 21 * HOUR);
        free(prices.items);
    }
}

static const char *const mistakes[][2] = {
    { "00:00,1\nfrom 07:00,900", "line 2: \"from 07:00\" is not a time" },
    { "31 Jan 18:00,1\n31 Jan 19:00,2", "no line has both" },
    { "01/02/2027 00:00,1\n01/02/2027 01:00,2", "day/month" },
    { "from,net,gross\n2027-01-31 00:00,1,1.2", "line 2: it has several numbers" },
    { "2027-01-31 00:00,1\n2027-13-31 01:00,2", "line 2" },
    { "2027-01-31 00:00,\"1,500\"", "not clearly a number" },
    { "2027-01-31 00:00;12 34,5", "not clearly a number" },
    { "01/02/2027 00:00,1\n01/03/2027 00:00,2", "day/month" },
    { "00:00,1\n00:00,2\n01:00,1\n01:00,3", "the same time" },
    { "00:00,0,10\n06:00,0,30", "write 0,25 as 0.25" },
    { "Date,00:00,06:00,16:00,21:00\n2027-01-31,1,2,3,4", "line 1: its times run across" },
    { "2027-01-31,1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9,1,2,3,4,5,6", "run across" },
    { "00:00,1\n06:00 - 0.30", "line 2: a comma" },
    { "00:00 10,5", "must part" },
    { "00:00;980\n07:00;1.250", "line 2: \"1.250\" is not clearly a number" },
    { "00:00,1\n06:00,2\n07:00;900\n09:00,3", "line 3: a comma" },
    { "00:00,1\n07:00 peak 900\n09:00,3", "line 2: a comma" },
    { "midnight,1\n6am,2", "\"midnight\" is not a time" },
    { "00:00,Day - 0.30", "not clearly a number" },
    { "00:00,Night (0.10)", "not clearly a number" },
    { "2027-01-31 12:00 AEST,1", "zone is not known" },
    { "Time (AEST),Price\n2027-01-31 12:00,1", "zone is not known" },
    { "Time (CET),Price\n15:00,1", "summer time" },
    { "07:00-23:00,2\n16:00-19:00,4\n23:00-07:00,1", "within another" },
    { "00:00-24:00,2\n00:00-06:00,1", "within another" },
    { "22:00-08:00,2\n02:00-05:00,1", "within another" },
    { "Mon-Fri,07:00-22:00,3\nSat-Sun,22:00-07:00,1", "line 1: \"Mon-Fri\"" },
    { "Hour,Price\n7,1\n22,2", "from 0 or from 1" },
    { "{\"data\": [{\"start_timestamp\": 1801396800000, \"marketprice\": 1}]}", "JSON" },
    { "<html>Service unavailable</html>", "no line has" },
};

TEST_LOOP(what_is_unclear_is_named, COUNT(mistakes))
{
    struct prices prices;
    struct error error;
    set_time_zone("UTC");
    ck_assert(!prices_parse(mistakes[_i][0], 0, &prices, &error));
    assert_contains(error.text, mistakes[_i][1]);
}

static struct desk *desk_with(const char *settings, const char *prices)
{
    struct desk *desk = desk_new();
    char *text = text_format("<gleaner>%s</gleaner>", settings);
    set_time_zone("UTC");
    put(OWN_FILE, text);
    if (prices)
        put(PRICES_FILE, prices);
    free(text);
    desk_read(desk);
    stage_settle(desk->stage);
    return desk;
}

static bool computes_at(struct desk *desk, double hour)
{
    stage_wait(desk->stage, MIDNIGHT + hour * HOUR - desk->client->now);
    return !client_suspend_reason(desk->client, ACTIVITY_TASKS);
}

TEST(the_cheapest_hours_are_used_and_planned_for)
{
    struct desk *desk =
        desk_with("<cheapest_hours>6</cheapest_hours>", "04:00,2\n08:00,9\n20:00,1\n22:00,5");
    ck_assert_double_eq_tol(desk->client->workload.resources[CPU].availability, 0.25, 0.001);
    ck_assert_double_gt(desk->client->workload.resources[CPU].wait, 2 * HOUR);
    ck_assert(!computes_at(desk, 3.99) && computes_at(desk, 4.01) && computes_at(desk, 7.99));
    ck_assert(!computes_at(desk, 8.01) && computes_at(desk, 21) && !computes_at(desk, 26));
    ck_assert_int_eq(desk_notices(desk), 0);
    desk_free(desk);
}

TEST(stale_prices_repeat_their_last_day_and_a_broken_file_keeps_them)
{
    struct desk *desk = desk_with("<max_price>3</max_price><price_column>3</price_column>",
                                  "2001-09-09 00:00,7,3\n2001-09-09 12:00,0,4");
    ck_assert(computes_at(desk, 11) && !computes_at(desk, 13) && desk_notices(desk) == 0);
    ck_assert(computes_at(desk, 35) && !computes_at(desk, 37) && desk_notices(desk) == 1);
    put(PRICES_FILE, "oops");
    desk_read(desk);
    desk_read(desk);
    ck_assert(computes_at(desk, 59) && desk_notices(desk) == 2);
    desk_free(desk);
}

TEST(a_file_that_goes_missing_leaves_its_prices_and_a_notice)
{
    struct desk *desk = desk_with("<max_price>3</max_price>", "00:00,1\n12:00,5");
    ck_assert_int_eq(remove(PRICES_FILE), 0);
    desk_read(desk);
    ck_assert(computes_at(desk, 11) && !computes_at(desk, 13) && desk_notices(desk) == 1);
    desk_free(desk);
}

TEST(an_hour_with_no_figure_takes_that_of_the_nearest_day_before_or_after)
{
    struct desk *desk = desk_with("<max_price>3</max_price>",
                                  "2001-09-09 00:00,5\n2001-09-09 06:00,-\n2001-09-10 00:00,5\n"
                                  "2001-09-10 06:00,1\n2001-09-10 12:00,-\n2001-12-31 00:00,-");
    ck_assert(computes_at(desk, 7) && !computes_at(desk, 13) && computes_at(desk, 24 * 30 + 7));
    desk_free(desk);
}

TEST(a_rule_with_no_prices_waits_and_says_so)
{
    struct desk *desk = desk_with("<max_price>3</max_price>", NULL);
    ck_assert(!computes_at(desk, 50) && desk_notices(desk) == 1);
    desk_free(desk);
}

TEST(quiet_hours_use_fewer_cpus_and_no_gpu)
{
    struct desk *desk = desk_with(
        "<quiet_start_hour>22.5</quiet_start_hour><quiet_end_hour>7</quiet_end_hour>", NULL);
    const double hours[] = { 6.99, 7.01, 22.49, 22.51 };
    for (size_t i = 0; i < COUNT(hours); i++) {
        bool quiet = i % 3 == 0;
        ck_assert(computes_at(desk, hours[i]));
        ck_assert_int_eq(desk->client->workload.resources[CPU].count, quiet ? 2 : 4);
        ck_assert_int_eq(client_suspend_reason(desk->client, ACTIVITY_GPU),
                         quiet ? SUSPEND_TIME_OF_DAY : 0);
    }
    desk_free(desk);
}

TEST(quiet_hours_from_0_to_24_are_the_whole_day)
{
    struct desk *desk = desk_with("<quiet_end_hour>24</quiet_end_hour>", NULL);
    for (int hour = 2; hour < 30; hour++)
        ck_assert(computes_at(desk, hour) && desk->client->workload.resources[CPU].count == 2);
    desk_free(desk);
}

TEST(quiet_hours_and_those_of_the_preferences_are_planned_for)
{
    struct desk *desk = desk_with("<quiet_start_hour>18</quiet_start_hour>", NULL);
    const struct resource *cpu = &desk->client->workload.resources[CPU];
    ck_assert_double_eq_tol(cpu->availability, (18 + 6 * 0.5) / 24, 0.001);
    ck_assert_double_eq_tol(desk->client->limits.prices.gpus.off_part, 0.25, 0.001);
    put("global_prefs_override.xml", "<global_preferences><start_hour>12</start_hour>"
                                     "<end_hour>21</end_hour></global_preferences>");
    desk_read(desk);
    stage_settle(desk->stage);
    ck_assert_double_eq_tol(cpu->availability, (6 + 3 * 0.5) / 24, 0.001);
    ck_assert_double_eq_tol(cpu->wait, 15 * 7.5 / 24 * HOUR, 0.2 * HOUR);
    ck_assert_double_eq_tol(desk->client->limits.prices.gpus.off_part, 0.75, 0.001);
    desk_free(desk);
}
