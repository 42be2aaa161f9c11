/* The core's journal port, which appends to the job logs and time_stats_log. */
#include "client/proto/proto.h"
#include "client/store/store.h"

static void task_succeeded(void *writer, const struct task *task, double wall_time)
{
    struct buf line = { 0 };
    char *path = job_log_path(task->project);
    job_log_write(task, wall_time, &line);
    file_writer_append(writer, path, &line);
    free(path);
}

static void note_time(const struct client *client, const char *event)
{
    struct buf line = { 0 };
    buf_printf(&line, "%f %s\n", client_wall_now(client), event);
    file_writer_append(client->ports.journal.self, TIME_LOG_FILE, &line);
}

void journal_open(struct client *client, struct file_writer *writer)
{
    client->ports.journal = (struct journal_port){ writer, task_succeeded };
    note_time(client, "power_on");
}

void journal_close(struct client *client)
{
    note_time(client, "power_off");
}
