#include "tests/unit/config/desk.h"

#include <unistd.h>

struct desk *desk_new(void)
{
    struct desk *desk = NEW(struct desk);
    desk->directory = scratch_directory();
    ck_assert_int_eq(chdir(desk->directory.path), 0);
    desk->stage = stage_new(4, 0);
    desk->client = desk->stage->client;
    desk->config.log = &desk->stage->log;
    return desk;
}

void desk_free(struct desk *desk)
{
    struct error error;
    ck_assert(chdir("/") == 0 && fs_remove(desk->directory.path, &error));
    config_free(&desk->config);
    stage_free(desk->stage);
    free(desk);
}

const struct settings *desk_read(struct desk *desk)
{
    struct settings settings = config_read(&desk->config, desk->client);
    client_configure(desk->client, &settings);
    return &desk->client->settings;
}

int desk_notices(const struct desk *desk)
{
    int count = 0, seqno = 0;
    for (const struct log_entry *message; (message = log_after(&desk->stage->log, seqno));) {
        seqno = message->seqno;
        count += message->priority == LOG_ALERT;
    }
    return count;
}

void put(const char *path, const char *text)
{
    struct error error;
    ck_assert_msg(fs_write(path, text, strlen(text), &error), "%s", error.text);
}

const char *contents(const char *path)
{
    static struct buf text;
    struct error error;
    buf_truncate(&text, 0);
    ck_assert_msg(fs_read(path, 1 << 30, &text, &error), "%s", error.text);
    return buf_text(&text);
}
