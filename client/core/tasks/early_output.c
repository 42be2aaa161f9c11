/* Outputs that an app asks to have uploaded while it still runs. The app learns how each upload
 * ended from a status file in its slot. */
#include "client/core/tasks/tasks.h"
#include "client/core/transfers/transfers.h"

static void tell_upload_status(struct client *client, struct task *task, const struct file_ref *ref,
                               int status)
{
    char *name = text_format("boinc_ufs_%s", ref->open_name ? ref->open_name : ref->file->name);
    char *text = text_format("<status>%d</status>\n", status);
    client->ports.run.deliver(client->ports.run.self, task, name, text);
    free(name);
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
    file->checked = early->output.changed;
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
