/* Files as people save them, and what a mistake in one costs. */
#include <unistd.h>

#include "tests/unit/config/desk.h"

#define OPTIONS(text) "<cc_config>\n<options>\n" text "\n</options>\n</cc_config>\n"
#define CLEAN OPTIONS("<ncpus>3</ncpus><no_gpus>1</no_gpus><start_delay>1.5</start_delay>")

static void assert_clean(struct desk *desk)
{
    const struct options *options = &desk_read(desk)->options;
    ck_assert_int_eq(options->ncpus, 3);
    ck_assert(options->no_gpus);
    ck_assert_double_eq(options->start_delay, 1.5);
}

static const char *const variants[] = {
    CLEAN,
    "\xef\xbb\xbf" CLEAN,
    "<?xml version=\"1.0\" encoding=\"utf-16\"?>\r\n<!-- <cc_config> -->\r\n" CLEAN "\x1a",
    OPTIONS("<!-- <ncpus>9</ncpus> -->\r\n<ncpus >\r\n 3\t</ncpus ><no_gpus />\r\n[ ... ]"
            "<start_delay> 1.50 </start_delay>"),
    OPTIONS("\xc2\xa0<ncpus>\xc2\xa0"
            "3\u202f</ncpus><no_gpus>\xa0"
            "1\xa0</no_gpus>"
            "<start_delay>\u200b"
            "1.5 \u3000</start_delay>"),
    "<CC_Config><Options><NCPUS>3.0</ncpus><No_GPUs>True</No_GPUs>"
    "<start_delay>1,5</start_delay></OPTIONS></cc_config>",
};

TEST_LOOP(a_file_reads_the_same_however_it_was_saved, COUNT(variants))
{
    struct desk *desk = desk_new();
    put(OPTIONS_FILE, variants[_i]);
    assert_clean(desk);
    ck_assert_int_eq(desk_notices(desk), 0);
    desk_free(desk);
}

TEST_LOOP(utf16_is_read_in_either_byte_order, 2)
{
    struct desk *desk = desk_new();
    struct buf text = { 0 };
    struct error error;
    buf_puts(&text, _i ? "\xfe\xff" : "\xff\xfe");
    for (const char *at = CLEAN; *at; at++)
        buf_add(&text, _i ? (char[]){ 0, *at } : (char[]){ *at, 0 }, 2);
    ck_assert(fs_write(OPTIONS_FILE, text.data, text.size, &error));
    assert_clean(desk);
    ck_assert_int_eq(desk_notices(desk), 0);
    buf_free(&text);
    desk_free(desk);
}

#define REST "<no_gpus/><start_delay>1.5</start_delay>"
static const struct {
    const char *text, *notice;
} mistakes[] = {
    { OPTIONS("<ncpu>5</ncpu>" REST), "line 3: <ncpu> is unknown; did you mean <ncpus>?" },
    { OPTIONS("<ncpus>four</ncpus>" REST), "line 3: ncpus must be a whole number, not \"four\"" },
    { OPTIONS("<ncpus>-7</ncpus>" REST), "line 3: ncpus must be from -1 to 65536, not -7" },
    { OPTIONS("<ncpus><n>5</n></ncpus>" REST), "line 3: ncpus must hold a value" },
    { OPTIONS("<ncpus>3</ncpus><no_gpus/>\n<start_delay>1,500</start_delay>"),
      "line 4: start_delay must be a number" },
    { OPTIONS("<ncpus>3</ncpus><spoof_gpus>1</spoof_gpus>" REST),
      "nearest known name is <no_gpus>" },
    { OPTIONS("<ncpus>3</ncpus><mw_wait_interval/>" REST), "is unknown, and is ignored" },
    { OPTIONS("<ncpus>3</ncpus><ignore_ati_dev>0 1</ignore_ati_dev>" REST), "one device's number" },
    { OPTIONS("<ncpus>3</ncpus><force_auth>kerberos</force_auth>" REST), "force_auth must be" },
    { OPTIONS("<ncpus>3</ncpus><coproc><count>2</count></coproc>" REST), "needs a <type>" },
    { OPTIONS("<ncpus>3</ncpus><coproc><type>a</type><device_nums>0 1</device_nums></coproc>" REST),
      "a device number for each" },
    { OPTIONS("<ncpus>3</ncpus><task_debug/>" REST), "it belongs inside <log_flags>" },
    { OPTIONS("<ncpus>3</ncpus><run_if_user_active>0</run_if_user_active>" REST),
      "it belongs in global_prefs_override.xml, inside <global_preferences>" },
    { OPTIONS("<ncpus>3</ncpus><max_concurrent>1</max_concurrent>" REST),
      "in app_config.xml, inside <app>" },
    { OPTIONS("<ncpus>3</ncpus><max_price>1</max_price>" REST), "it belongs in gleaner.xml" },
    { OPTIONS("<ncpus>3</ncpus><no_proxy>a</no_proxy>" REST), "it belongs inside <proxy_info>" },
    { OPTIONS("<ncpus>5</ncpu>"), "line 3: </ncpu> does not close the <ncpus> of line 3" },
    { "<cc_config>\n<optoins><ncpus>5</ncpus></optoins></cc_config>", "did you mean <options>?" },
    { "<cc_config>\n<options>\n<ncpus>5</ncpus>", "line 2: <options> is never closed" },
    { "ncpus=5", "there is no <cc_config> element" },
};

TEST_LOOP(a_mistake_gives_one_notice_and_the_last_good_settings_stay, COUNT(mistakes))
{
    struct desk *desk = desk_new();
    put(OPTIONS_FILE, CLEAN);
    assert_clean(desk);
    put(OPTIONS_FILE, mistakes[_i].text);
    assert_clean(desk);
    assert_clean(desk);
    ck_assert_int_eq(desk_notices(desk), 1);
    ck_assert_int_eq(stage_logged(desk->stage, "cc_config.xml: "), 1);
    ck_assert_msg(stage_logged(desk->stage, mistakes[_i].notice), "%s", mistakes[_i].notice);
    unlink(OPTIONS_FILE);
    ck_assert_int_eq(desk_read(desk)->options.ncpus, -1);
    desk_free(desk);
}

#define SOUND_START "<global_preferences>\n<max_ncpus_pct>50</max_ncpus_pct>\n"
#define SOUND_END "\n<disk_interval>7</disk_interval>\n</global_preferences>"
static const struct {
    const char *text, *notice;
} broken[] = {
    { SOUND_START "<end_hour>9</start_hour>" SOUND_END, "line 3: </start_hour> does not close" },
    { SOUND_START "<end_hour>9<end_hour>" SOUND_END, "of line 3" },
    { SOUND_START "<end_hour>9" SOUND_END, "of line 3" },
    { SOUND_START "9</end_hour>" SOUND_END, "line 3: </end_hour> does not close" },
    { SOUND_START "<end_hour>9</end_hour" SOUND_END, "of line 3" },
    { SOUND_START "<disk_interval>7</disk_interval>\n<end_hour>1",
      "line 4: <end_hour> is never closed" },
};

TEST_LOOP(a_broken_tag_costs_only_its_own_setting, COUNT(broken))
{
    struct desk *desk = desk_new();
    put(OVERRIDE_FILE, broken[_i].text);
    const struct prefs *prefs = &desk_read(desk)->prefs;
    ck_assert(prefs->max_ncpus_pct == 50 && prefs->disk_interval == 7);
    ck_assert(prefs->start_hour == 0 && prefs->end_hour == 0);
    ck_assert_msg(stage_logged(desk->stage, broken[_i].notice), "%s", broken[_i].notice);
    desk_free(desk);
}

TEST(while_a_tag_is_broken_the_last_good_text_fills_the_gaps)
{
    struct desk *desk = desk_new();
    put(OPTIONS_FILE, OPTIONS("<ncpus>3</ncpus><exclusive_app>a</exclusive_app><exclusive_app>b"
                              "</exclusive_app><start_delay>1</start_delay>"));
    desk_read(desk);
    put(OPTIONS_FILE, OPTIONS("<ncpus>4</ncpu><start_delay>2</start_delay>"));
    const struct options *options = &desk_read(desk)->options;
    ck_assert(options->ncpus == 3 && options->start_delay == 2 &&
              options->exclusive_app.count == 2);
    put(OPTIONS_FILE, OPTIONS("<ncpus>4</ncpus>"));
    options = &desk_read(desk)->options;
    ck_assert(options->ncpus == 4 && options->start_delay == 0 && !options->exclusive_app.count);
    desk_free(desk);
}

TEST(a_bad_value_takes_the_last_good_one_of_its_own_element)
{
    struct desk *desk = desk_new();
    const char *format = "<global_preferences><day_prefs><day_of_week>1</day_of_week><end_hour>5"
                         "</end_hour></day_prefs><day_prefs><day_of_week>2</day_of_week><end_hour>"
                         "%s</end_hour></day_prefs></global_preferences>";
    for (int i = 0; i < 2; i++) {
        char *text = text_format(format, i ? "14:30" : "9");
        put(OVERRIDE_FILE, text);
        ck_assert_double_eq(desk_read(desk)->prefs.days[2].tasks.end, 9);
        free(text);
    }
    ck_assert_int_eq(desk_notices(desk), 1);
    desk_free(desk);
}

TEST(an_emptied_file_gives_the_defaults_and_says_so)
{
    struct desk *desk = desk_new();
    put(OPTIONS_FILE, CLEAN);
    assert_clean(desk);
    put(OPTIONS_FILE, "\r\n");
    desk_read(desk);
    ck_assert_int_eq(desk_read(desk)->options.ncpus, -1);
    ck_assert_int_eq(stage_logged(desk->stage, "cc_config.xml: it is empty"), 1);
    desk_free(desk);
}

TEST(the_last_good_settings_outlast_a_restart)
{
    struct desk *desk = desk_new();
    for (int run = 0; run < 2; run++) {
        desk->config.writer = file_writer_new(uv_default_loop(), desk->config.log);
        put(OPTIONS_FILE, run ? "<cc_config><options>" : CLEAN);
        assert_clean(desk);
        file_writer_free(desk->config.writer);
        config_free(&desk->config);
    }
    ck_assert_str_eq(contents(OPTIONS_FILE), "<cc_config><options>");
    desk_free(desk);
}

static void count_change(void *context)
{
    ++*(int *)context;
}

/* It is made, rewritten, replaced or removed; the last three also as a link, where one can be made.
 */
TEST_LOOP(a_saved_file_is_noticed, 7)
{
    int deed = _i > 3 ? _i - 3 : _i;
    uv_fs_t request;
    struct desk *desk = desk_new();
    struct error error;
    int changes = 0;
    if (_i > 3) {
        put("etc/options", OPTIONS(""));
        uv_fs_symlink(NULL, &request, "etc/options", OPTIONS_FILE, 0, NULL);
        uv_fs_req_cleanup(&request);
    }
    if (deed && !fs_exists(OPTIONS_FILE))
        put(OPTIONS_FILE, OPTIONS(""));
    desk_read(desk);
    struct watch *watch = watch_open(uv_default_loop(), &desk->config, count_change, &changes);
    watch_renew(watch);
    ck_assert_int_eq(changes, 0);
    if (deed == 3) {
        unlink(OPTIONS_FILE);
    } else if (deed == 2) {
        ck_assert(fs_replace(OPTIONS_FILE, CLEAN, strlen(CLEAN), &error));
    } else {
        FILE *file = fopen(OPTIONS_FILE, "w");
        fputs(CLEAN, file);
        fclose(file);
    }
    while (!changes)
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    ck_assert_int_eq(desk_read(desk)->options.ncpus, deed == 3 ? -1 : 3);
    watch_close(watch);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    desk_free(desk);
}
