#include "client/store/journal.h"

#include "client/proto/logs.h"

static void task_succeeded(void *scribe, const struct task *task)
{
    struct buf line = { 0 };
    char *path = job_log_path(task->project);
    job_log_write(task, &line);
    scribe_append(scribe, path, &line);
    free(path);
}

static void note_time(const struct client *client, const char *event)
{
    struct buf line = { 0 };
    buf_printf(&line, "%f %s\n", client->now, event);
    scribe_append(client->ports.journal.self, TIME_LOG_FILE, &line);
}

void journal_open(struct client *client, struct scribe *scribe)
{
    client->ports.journal = (struct journal_port){ scribe, task_succeeded };
    note_time(client, "power_on");
}

void journal_close(struct client *client)
{
    note_time(client, "power_off");
}
