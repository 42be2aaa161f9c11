#include <unistd.h>

#include "tests/unit/config/desk.h"

#define PREFS(text) "<global_preferences>\n" text "\n</global_preferences>\n"

static const char servers[] =
    PREFS("<source_project>https://alpha.test/</source_project><mod_time>500</mod_time>"
          "<max_ncpus_pct>75</max_ncpus_pct><disk_interval>11</disk_interval><newfangled/>"
          "<venue name=\"work\"><max_ncpus_pct>25</max_ncpus_pct></venue>"
          "<venue name=\"home\"><max_ncpus_pct>50</max_ncpus_pct></venue>");

TEST(the_values_in_force_follow_from_the_files_as_they_are_now)
{
    struct desk *desk = desk_new();
    put(PREFS_FILE, servers);
    put(OVERRIDE_FILE, PREFS("<disk_interval>22</disk_interval><mod_time>9</mod_time>"));
    const struct prefs *prefs = &desk_read(desk)->prefs;
    ck_assert_double_eq(prefs->disk_interval, 22);
    ck_assert_double_eq(prefs->max_ncpus_pct, 75);
    ck_assert_double_eq(prefs->niu_max_ncpus_pct, 75);
    ck_assert_double_eq(prefs->mod_time, 500);
    ck_assert(!prefs->run_if_user_active);
    stage_settle(desk->stage);
    ck_assert_int_eq(desk->client->workload.resources[CPU].count, 3);
    unlink(OVERRIDE_FILE);
    ck_assert_double_eq(desk_read(desk)->prefs.disk_interval, 11);
    ck_assert_int_eq(desk_notices(desk), 0);
    desk_free(desk);
}

TEST(a_venue_replaces_the_outer_settings)
{
    struct desk *desk = desk_new();
    put(PREFS_FILE, servers);
    text_set(&stage_attach(desk->stage, "alpha", 100)->account.host_venue, "work");
    ck_assert_double_eq(desk_read(desk)->prefs.max_ncpus_pct, 25);
    ck_assert_double_eq(desk_read(desk)->prefs.disk_interval, 60);
    put(OVERRIDE_FILE, PREFS("<host_venue>home</host_venue>"));
    ck_assert_double_eq(desk_read(desk)->prefs.max_ncpus_pct, 50);
    desk_free(desk);
}

TEST(days_and_special_values_are_read)
{
    struct desk *desk = desk_new();
    put(OVERRIDE_FILE, PREFS("<day_prefs><day_of_week>6</day_of_week><start_hour>8</start_hour>"
                             "<end_hour>14,5</end_hour></day_prefs><ram_max_used_idle_pct/>"
                             "<work_buf_min_days>-1</work_buf_min_days>\n"
                             "<day_prefs><day_of_week>7</day_of_week></day_prefs>"));
    const struct prefs *prefs = &desk_read(desk)->prefs;
    ck_assert(prefs->days[6].has_tasks && !prefs->days[6].has_network && !prefs->days[0].has_tasks);
    ck_assert_double_eq(prefs->days[6].tasks.end, 14.5);
    ck_assert_double_eq(prefs->ram_max_used_idle_pct, 100);
    ck_assert_double_eq(prefs->work_buf_min_days, 0);
    ck_assert_int_eq(stage_logged(desk->stage, "line 3: <day_prefs> needs a day_of_week"), 1);
    desk_free(desk);
}

TEST(an_override_changes_the_limits_for_a_host_not_in_use_only_with_their_twins)
{
    struct desk *desk = desk_new();
    put(PREFS_FILE,
        PREFS("<max_ncpus_pct>50</max_ncpus_pct><niu_max_ncpus_pct>100</niu_max_ncpus_pct>"
              "<cpu_usage_limit>60</cpu_usage_limit><niu_cpu_usage_limit>90</niu_cpu_usage_limit>"
              "<suspend_cpu_usage>20</suspend_cpu_usage><niu_suspend_cpu_usage>70</"
              "niu_suspend_cpu_usage>"));
    put(OVERRIDE_FILE, PREFS("<disk_max_used_gb>10</disk_max_used_gb>"));
    const struct prefs *prefs = &desk_read(desk)->prefs;
    ck_assert(prefs->max_ncpus_pct == 50 && prefs->cpu_usage_limit == 60 &&
              prefs->suspend_cpu_usage == 20);
    ck_assert(prefs->niu_max_ncpus_pct == 100 && prefs->niu_cpu_usage_limit == 90 &&
              prefs->niu_suspend_cpu_usage == 70);
    put(OVERRIDE_FILE, PREFS("<max_ncpus_pct>25</max_ncpus_pct>"));
    prefs = &desk_read(desk)->prefs;
    ck_assert(prefs->niu_max_ncpus_pct == 25 && prefs->niu_cpu_usage_limit == 90);
    desk_free(desk);
}
