/* Checks BOINC's state against the slots and files on disk. The state lags behind them: BOINC does
 * not rewrite it at a checkpoint, and a power cut can come between an action and its record. */
#include <math.h>

#include "client/handover/private.h"
#include "client/run/run.h"

enum { SLOT_FILE_LIMIT = 1 << 20 };

struct labelled_slot {
    struct entry entry, slot_entry;
    char *task; /* the project's directory name, a slash and the task's name */
    char *path;
    int slot;
};

static void note_slot(struct inspection *inspection, int slot)
{
    struct error unused;
    char *path = slot_path(slot), *label = NULL;
    if (index_find(&inspection->by_slot, path) || !slot_label_read(path, &label, &unused) ||
        !label) {
        free(path);
        return;
    }
    struct labelled_slot *labelled = NEW(struct labelled_slot);
    *labelled = (struct labelled_slot){ .task = label, .path = path, .slot = slot };
    index_add(&inspection->by_task, &labelled->entry, labelled->task);
    index_add(&inspection->by_slot, &labelled->slot_entry, labelled->path);
}

void inspection_begin(struct inspection *inspection, struct log *log)
{
    struct strings names = { 0 };
    struct error unused;
    *inspection = (struct inspection){ .log = log };
    fs_list("slots", &names, &unused);
    for (size_t i = 0; i < names.count; i++) {
        int slot = 0;
        if (text_to_int(names.items[i], &slot) && slot >= 0 && slot <= SLOT_NUMBER_MOST)
            note_slot(inspection, slot);
    }
    strings_free(&names);
}

void inspection_end(struct inspection *inspection)
{
    INDEX_EACH (labelled, &inspection->by_task, struct labelled_slot) {
        index_remove(&inspection->by_task, &labelled->entry);
        index_remove(&inspection->by_slot, &labelled->slot_entry);
        free(labelled->task);
        free(labelled->path);
        free(labelled);
    }
}

static bool slot_has_file(const char *slot, const char *name)
{
    char *path = text_format("%s/%s", slot, name);
    bool found = fs_exists(path);
    free(path);
    return found;
}

void inspect_slots(struct client *client)
{
    struct inspection inspection;
    struct found_slot *found = NULL;
    size_t count = 0;
    inspection_begin(&inspection, client->log);
    INDEX_EACH (labelled, &inspection.by_task, struct labelled_slot)
        *ARRAY_ADD(found, count) =
            (struct found_slot){ labelled->slot, labelled->task,
                                 slot_has_file(labelled->path, "init_data.xml") };
    client_take_slots(client, found, count);
    free(found);
    inspection_end(&inspection);
}

/* A slot that names a task is that task's, whatever the state says. */
static int true_slot(const struct inspection *inspection, const struct task *task)
{
    char *key = task_slot_label(task);
    char *listed = task->slot == NO_SLOT ? NULL : slot_path(task->slot);
    const struct labelled_slot *own = INDEX_FIND(&inspection->by_task, key, struct labelled_slot);
    const struct labelled_slot *occupant =
        listed ? OWNER(index_find(&inspection->by_slot, listed), struct labelled_slot, slot_entry)
               : NULL;
    bool stays = occupant ? text_equal(occupant->task, key) : listed && !own && fs_exists(listed);
    free(key);
    free(listed);
    return stays ? task->slot : own ? own->slot : NO_SLOT;
}

static void take_checkpoint(struct task *task, const char *slot)
{
    static const struct field fields[] = {
        FIELD_AS("checkpoint_cpu_time", struct checkpoint, cpu_time, IN_FILE),
        FIELD_AS("checkpoint_elapsed_time", struct checkpoint, elapsed, IN_FILE),
        FIELD_AS("fraction_done", struct checkpoint, fraction, IN_FILE),
        { 0 },
    };
    static const struct xml_dialect dialect = { .root = "active_task" };
    struct xml_reader *reader = xml_reader_new(&dialect);
    struct checkpoint saved = { 0 };
    struct buf text = { 0 };
    struct error unused;
    char *path = text_format("%s/boinc_task_state.xml", slot);
    fs_read_head(path, SLOT_FILE_LIMIT, &text, &unused);
    const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, &unused);
    if (text_equal(xml_child_text(root, "result_name"), task->name) &&
        url_same_project(xml_child_text(root, "project_master_url"), task->project->url) &&
        fields_read(fields, IN_FILE, &saved, root, &unused) &&
        (saved.elapsed > task->checkpoint.elapsed || saved.cpu_time > task->checkpoint.cpu_time))
        task->checkpoint = (struct checkpoint){ fmax(saved.cpu_time, task->checkpoint.cpu_time),
                                                fmax(saved.elapsed, task->checkpoint.elapsed),
                                                fmin(saved.fraction, 1) };
    xml_reader_free(reader);
    buf_free(&text);
    free(path);
}

/* Labels a slot that is already prepared. BOINC 7 does not mark one, and preparing it again would
 * undo what the app has done to its copies of files. A stderr.txt shows that the app has run. */
static void mark_prepared(const struct task *task, const char *slot)
{
    struct error unused;
    char *label = task_slot_label(task);
    if (slot_has_file(slot, "stderr.txt") || slot_has_file(slot, SETUP_FILE))
        slot_label_write(slot, label, &unused);
    free(label);
}

static void inspect_unfinished(const struct inspection *inspection, struct task *task)
{
    if (task->slot != NO_SLOT || inspection->by_task.head)
        task->slot = true_slot(inspection, task);
    if (task->slot == NO_SLOT) {
        task->checkpoint = (struct checkpoint){ 0 };
        task->cpu_time = task->job.elapsed = 0;
        return;
    }
    char *slot = slot_path(task->slot);
    take_checkpoint(task, slot);
    mark_prepared(task, slot);
    free(slot);
}

/* Returns false if a finished task's output has the wrong size, which can happen since BOINC never
 * syncs one. A missing one may have been uploaded and deleted; the upload will ask the server. */
static bool inspect_output(struct file *file, bool finished)
{
    if (file->uploaded || !file->md5 || !file->upload_urls.count)
        return true;
    char *path = file_path(file);
    double size = (double)fs_size(path);
    free(path);
    file->present = size == file->nbytes || (size < 0 && finished);
    return file->present || !finished;
}

void inspect_task(struct inspection *inspection, struct task *task)
{
    bool finished = task->completed > 0, sound = true;
    for (size_t i = 0; i < task->outputs.count; i++)
        sound &= inspect_output(task->outputs.items[i].file, finished);
    if (!finished) {
        inspect_unfinished(inspection, task);
    } else if (!sound && !task->failure) {
        log_say(inspection->log, LOG_INFO, project_title(task->project),
                _("An output of task %s is damaged, so the task will run again"), task->name);
        task_unfinish(task);
    }
}

void inspect_trickles(struct project *project)
{
    struct strings names = { 0 };
    struct error unused;
    char *directory = project_path(project);
    fs_list(directory, &names, &unused);
    project->has_trickles = false;
    for (size_t i = 0; i < names.count; i++)
        project->has_trickles |= text_starts(names.items[i], "trickle_up_");
    if (project->has_trickles && !project->pending)
        project->pending = PURPOSE_TRICKLE;
    strings_free(&names);
    free(directory);
}
