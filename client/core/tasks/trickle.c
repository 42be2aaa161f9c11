/* What passes between a running app and its project: trickle messages, and outputs that are sent
 * before the task ends. */
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

void trickle_on_message(struct client *client, struct task *task)
{
    struct project *project = task->project;
    project->has_trickles = project->fresh_trickles = true;
    if (!project->pending)
        project->pending = PURPOSE_TRICKLE;
    record_changed(client, &project->record);
    if (client->log->flags.trickle_debug)
        say(client, project, LOG_INFO, "[trickle] %s: a message for the project", task->name);
}

static void deliver(struct client *client, struct task *task, char *name, const char *text)
{
    client->ports.run.deliver(client->ports.run.self, task, name, text);
    free(name);
}

void trickle_take_reply(struct client *client, struct project *project, const struct reply *reply)
{
    if (reply->message_ack)
        project->has_trickles = project->fresh_trickles;
    for (size_t i = 0; i < reply->trickle_count; i++) {
        const struct trickle *trickle = &reply->trickles[i];
        struct task *task = INDEX_FIND(&project->tasks, trickle->task, struct task);
        bool deliverable = task && task->slot != NO_SLOT && task->state < TASK_COLLECTING;
        if (deliverable)
            deliver(client, task, text_format("trickle_down_%d", trickle->time), trickle->body);
        if (client->log->flags.trickle_debug)
            say(client, project, LOG_INFO, "[trickle] %s: a message from the project%s",
                trickle->task, deliverable ? "" : " is dropped, as the task has no slot");
    }
}

static void tell_upload_status(struct client *client, struct task *task, const struct file_ref *ref,
                               int status)
{
    char *text = text_format("<status>%d</status>\n", status);
    deliver(client, task,
            text_format("boinc_ufs_%s", ref->open_name ? ref->open_name : ref->file->name), text);
    free(text);
}

void early_output_on_request(struct client *client, struct task *task,
                             const struct early_output *early)
{
    const struct file_ref *ref = &task->outputs.items[early->index];
    struct file *file = ref->file;
    int fault = early->output.size < 0 || !file->upload_urls.count              ? ERR_NOT_FOUND
                : file->max_nbytes > 0 && early->output.size > file->max_nbytes ? ERR_TOO_BIG
                                                                                : 0;
    if (file->transfer || task->failure)
        return;
    if (file->uploaded || fault) {
        tell_upload_status(client, task, ref, file->uploaded ? 0 : fault);
        return;
    }
    file->present = true;
    file->nbytes = early->output.size;
    text_set(&file->md5, early->output.md5.text);
    record_changed(client, &file->record);
    transfer_want(client, file, true);
}

void early_output_resume(struct client *client, struct task *task)
{
    for (size_t i = 0; i < task->outputs.count; i++) {
        struct file *file = task->outputs.items[i].file;
        if (file->present && !file->uploaded && file->upload_urls.count)
            transfer_want(client, file, true);
    }
}

void early_output_on_uploaded(struct client *client, const struct file *file, int status)
{
    LIST_EACH (task, &client->slotted, struct task, link)
        for (size_t i = 0; task->state < TASK_COLLECTING && i < task->outputs.count; i++)
            if (task->outputs.items[i].file == file)
                tell_upload_status(client, task, &task->outputs.items[i], status);
}
