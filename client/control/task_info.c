/* get_task_info, which tells all about one task, whether it is on hand or has been reported. */
#include <math.h>

#include "client/control/operations.h"
#include "client/control/views.h"
#include "client/store/store.h"

static void write_outcome(const struct call *call, const struct finished *task, struct buf *out)
{
    enum task_outcome outcome = outcome_of(task->state, task->exit_status);
    xml_text(out, "outcome", outcome_names[outcome]);
    if (outcome != OUTCOME_SUCCESS)
        call_write_message(call, out, "cause",
                           failure_cause(task->exit_status, task->message, task->stderr_tail).text);
}

static void write_facts(const struct finished *task, struct buf *out)
{
    xml_text(out, "name", task->result_name);
    xml_text(out, "project", task->project_name ? task->project_name : task->project_url);
    xml_text(out, "project_url", task->project_url);
    xml_text(out, "app_name", task->app_name);
    xml_int(out, "version_num", task->version_num);
    xml_text(out, "plan_class", task->plan_class);
    xml_text(out, "resource", task->gpu_type ? task->gpu_type : "CPU");
    xml_real(out, "received_time", task->received_time);
    xml_real(out, "report_deadline", task->report_deadline);
    xml_real(out, "completed_time", task->completed_time);
    xml_real(out, "reported_time", task->create_time);
    xml_real(out, "elapsed_time", task->elapsed_time);
    xml_real(out, "cpu_time", task->cpu_time);
    xml_real(out, "peak_memory", task->peak_memory);
    xml_real(out, "peak_disk", task->peak_disk);
    xml_int(out, "exit_status", task->exit_status);
    xml_text(out, "message", task->message);
}

void finished_write(const struct call *call, const struct finished *task, struct buf *out)
{
    write_facts(task, out);
    write_outcome(call, task, out);
}

void task_write_standing(const struct call *call, const struct task *task, struct buf *out)
{
    struct finished facts = finished_from(call->client, task);
    xml_text(out, "stage", stage_names[view_stage(task)]);
    xml_flag(out, "finishing", task->state == TASK_EXITING || task->state == TASK_COLLECTING);
    xml_flag(out, "ended", view_has_ended(task));
    xml_flag(out, "suspended", task->suspended);
    xml_flag(out, "suspends_at_checkpoint", task->suspends_at_checkpoint);
    xml_flag(out, "runs_next", task->job.favoured);
    if (task->failure || task->state >= TASK_UPLOADING)
        write_outcome(call, &facts, out);
    reason_for_task(call, task, out);
}

static const char *file_state(const struct task *task, const struct file *file, bool is_output)
{
    if (file->transfer)
        return is_output ? "uploading" : "downloading";
    if (file->uploaded)
        return "uploaded";
    return file->present ? "present" : is_output && task->completed <= 0 ? "to_come" : "absent";
}

static void write_files(const struct task *task, const struct file_refs *refs, const char *role,
                        struct buf *out)
{
    for (size_t i = 0; i < refs->count; i++) {
        const struct file *file = refs->items[i].file;
        xml_open(out, "file");
        xml_text(out, "name", file->name);
        xml_text(out, "role", role);
        xml_real(out, "nbytes", file->nbytes);
        xml_text(out, "state", file_state(task, file, refs == &task->outputs));
        xml_close(out, "file");
    }
}

static void write_devices(const struct client *client, const struct task *task, struct buf *out)
{
    const struct version_queue *queue = task->job.queue;
    xml_real(out, "cpus", queue->cpus);
    xml_real(out, "gpus", queue->resource == CPU ? 0 : queue->gpus);
    for (int i = 0; queue->resource != CPU && i < client->workload.resources[queue->resource].count;
         i++)
        if (task_has_process(task) && task->job.devices & device_bit(i)) {
            char *title = device_title(client, queue->resource, i);
            xml_text(out, "device", title);
            free(title);
        }
}

static void write_progress(const struct client *client, const struct task *task, struct buf *out)
{
    double time_limit = task_time_limit(task), disk_limit = task_disk_limit(task);
    xml_real(out, "fraction_done", view_fraction(client, task));
    xml_real(out, "remaining_time", estimate_remaining(&task->job, client->now));
    xml_real(out, "checkpoint_elapsed_time", task->checkpoint.elapsed);
    xml_real(out, "memory", task->memory);
    xml_real(out, "memory_bound", task->workunit.rsc_memory_bound);
    xml_real(out, "time_limit", isfinite(time_limit) ? time_limit : 0);
    xml_real(out, "disk_limit", isfinite(disk_limit) ? disk_limit : 0);
    if (task->slot != NO_SLOT)
        xml_int(out, "slot", task->slot);
    if (task->pid)
        xml_int(out, "pid", task->pid);
}

/* The async_op's one word is the file's path. An app that has yet to start has written nothing. */
static bool read_stderr(struct async_op *async_op)
{
    struct buf *text = &async_op->text;
    struct error unused;
    fs_read_tail(async_op->words.items[0], STDERR_TAIL + 1, text, &unused);
    for (size_t i = 0; i < text->size; i++)
        if (!text->data[i])
            text->data[i] = ' ';
    xml_text(&async_op->reply, "stderr", stderr_tail(text->data));
    return true;
}

static void write_stderr(struct call *call, const struct task *task)
{
    if (task->slot == NO_SLOT || task->slot_unprepared) {
        xml_text(call->out, "stderr", stderr_tail(task->stderr_text));
        return;
    }
    char *slot = slot_path(task->slot), *path = text_format("%s/stderr.txt", slot);
    strings_add(&call_async_op(call, read_stderr)->words, path);
    free(path);
    free(slot);
}

/* As in the history, <project_url> may also be a project's name. */
static const struct task *find_task(const struct call *call, const char *name)
{
    const char *given = xml_child_text(call->request, "project_url");
    EACH_PROJECT (project, call->client) {
        const struct task *task = INDEX_FIND(&project->tasks, name, struct task);
        if (task && (text_equal(project->url, given) ||
                     text_compare_folded(project_title(project), given) == 0))
            return task;
    }
    return NULL;
}

bool handle_get_task_info(struct call *call)
{
    const struct client *client = call->client;
    const char *name = xml_child_text(call->request, "name");
    if (!*name || !*xml_child_text(call->request, "project_url"))
        return error_set(&call->error, ERR_INVALID, _("a project and a task must be named"));
    call->hooks->catch_up(call->hooks->context, true);
    const struct task *task = find_task(call, name);
    xml_real(call->out, "now", client_wall_now(client));
    if (!task) {
        call_reported_task(call);
        return true;
    }
    struct finished facts = finished_from(client, task);
    facts.elapsed_time = job_elapsed(&task->job, client->now);
    write_facts(&facts, call->out);
    xml_text(call->out, "app_title", task->version->app->user_friendly_name);
    xml_text(call->out, "wu_name", task->workunit.name);
    task_write_standing(call, task, call->out);
    write_devices(client, task, call->out);
    if (!view_has_ended(task))
        write_progress(client, task, call->out);
    write_files(task, &task->version->files, "program", call->out);
    write_files(task, &task->workunit.inputs, "input", call->out);
    write_files(task, &task->outputs, "output", call->out);
    write_stderr(call, task);
    return true;
}
