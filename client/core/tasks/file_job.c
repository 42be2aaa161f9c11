/* File jobs, with which a server's put_file and get_file bring a file to the host or fetch one from
 * it. Such a task has no program and gets no slot: once its inputs are there, its outputs are
 * whatever the project's directory holds under their names. */
#include "client/core/tasks/tasks.h"

/* Whether it is the output of another task, which may still be writing it. */
static bool is_being_made(const struct file *file)
{
    return !file->present && !file->download_urls.count && file->users > 1;
}

void file_job_begin(struct client *client, struct task *task)
{
    /* A file that only this job names was left by an app or by the user, and is theirs to delete.
     */
    for (size_t i = 0; i < task->outputs.count; i++) {
        struct file *file = task->outputs.items[i].file;
        file->is_users |= !file->present && !file->download_urls.count && file->users == 1;
    }
    task_begin(client, task);
}

bool file_job_awaits_output(const struct task *task)
{
    bool awaits = version_moves_files(task->version) && !task->workunit.inputs.count;
    for (size_t i = 0; awaits && i < task->outputs.count; i++)
        awaits = task->outputs.items[i].file->download_urls.count > 0;
    return awaits;
}

static bool check_output(const struct file *file, const struct output *found, struct error *error)
{
    if (is_being_made(file) && !file->is_users)
        return error_set(error, ERR_NOT_FOUND, _("%s is the output of a task"), file->name);
    if (found->size < 0 || !file->upload_urls.count)
        return error_set(error, ERR_NOT_FOUND, _("there is no file %s to send"), file->name);
    return file->max_nbytes <= 0 || found->size <= file->max_nbytes ||
           error_set(error, ERR_TOO_BIG, _("%s is larger than the project allows"), file->name);
}

bool file_job_take_outputs(struct client *client, struct task *task,
                           const struct task_outputs *outputs, struct error *error)
{
    for (size_t i = 0; i < task->outputs.count; i++) {
        struct file *file = task->outputs.items[i].file;
        const struct output *found = &outputs->files[i];
        if (!check_output(file, found, error)) {
            say(client, task->project, LOG_INFO, _("Task %s failed: %s"), task->name,
                error->message);
            return false;
        }
        if (file->transfer)
            continue;
        file->resend = true; /* the server may hold a copy from an earlier job */
        file->uploaded = false;
        file->present = true;
        file->nbytes = found->size;
        file->checked = found->changed;
        text_set(&file->md5, found->md5.text);
        record_touched(client, &file->record);
    }
    return true;
}

void file_job_end(struct client *client, const struct task *task)
{
    for (size_t i = 0; i < task->outputs.count; i++) {
        struct file *file = task->outputs.items[i].file;
        if (!file->download_urls.count || file->transfer)
            continue;
        file->uploaded = false;
        strings_free(&file->upload_urls);
        record_touched(client, &file->record);
    }
}
