#include "tests/unit/harness.h"

TEST(an_alert_is_one_notice_however_often_it_is_said)
{
    struct log *log = NEW(struct log);
    for (int i = 0; i < 3; i++) {
        log_say(log, LOG_ALERT, "alpha", "look");
        log_say(log, LOG_INFO, "alpha", "never mind");
    }
    log_say(log, LOG_ALERT, "beta", "look");
    ck_assert_int_eq(index_count(&log->notices.all), 2);
    ck_assert_int_eq(log->notices.removals, 0);
    for (int i = 0; i < 2 * NOTICES_KEPT; i++)
        log_say(log, LOG_ALERT, NULL, "%d", i);
    ck_assert_int_eq(index_count(&log->notices.all), NOTICES_KEPT);
    log_free(log);
    free(log);
}

TEST(renewing_a_source_drops_only_what_it_no_longer_says)
{
    struct notices notices = { 0 };
    struct notice kept = { .description = "kept", .source = "feed" };
    notices_raise(&notices, &kept);
    notices_raise(&notices, &(struct notice){ .description = "gone", .source = "feed" });
    notices_raise(&notices, &(struct notice){ .description = "other" });
    notices_mark(&notices, NULL, "feed");
    notices_raise(&notices, &kept);
    notices_sweep(&notices);
    struct buf left = { 0 };
    INDEX_EACH (notice, &notices.all, struct notice)
        buf_printf(&left, "%d %s;", notice->seqno, notice->description);
    ck_assert_str_eq(left.data, "1 kept;3 other;");
    buf_free(&left);
    notices_free(&notices);
}
