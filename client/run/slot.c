#include "client/run/slot.h"

#include <errno.h>
#include <math.h>
#include <zlib.h>

#include "client/cell/cell.h"
#include "client/proto/proto.h"
#include "client/run/run.h"
#include "client/run/stopping.h"
#include "client/run/stores.h"

#define FINISH_FILE "boinc_finish_called"
#define STOP_FILE "%stopped"  /* see slot_note_stop */
#define SURVIVOR_TIMEOUT 70.0 /* by then an app has noticed that its client is gone */

enum { STDERR_KEPT = 63 << 10, MARKER_MOST = 4096, PATH_SIZE = 128 };
enum { SPARE_THREADS = 8, SPARE_DESCRIPTORS = 8 }; /* with fewer left, the host is short of them */

/* The path of a file with a fixed name in a slot, which needs no freeing. */
struct fixed_path {
    char text[PATH_SIZE];
};

static struct fixed_path path_in(const char *slot, const char *name)
{
    struct fixed_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", slot, name);
    return path;
}

static void add_files(struct slot_file **files, size_t *count, const char *slot,
                      const struct task *task, const struct file_refs *refs)
{
    const char *prefix = task_prefix(task, refs);
    for (size_t i = 0; i < refs->count; i++) {
        const struct file_ref *ref = &refs->items[i];
        *ARRAY_ADD(*files, *count) = (struct slot_file){
            .file = ref->file,
            .path = file_path(ref->file),
            .slot_path = text_format("%s/%s%s%s", slot, text_or_empty(prefix), prefix ? "/" : "",
                                     ref->open_name ? ref->open_name : ref->file->name),
            .size = llround(fmax(ref->file->nbytes, 0)),
            .copy = task_copies(task, refs, i),
            .gzip = ref->file->gzip_when_done,
            .proof = refs != &task->outputs && ref->file->download_urls.count
                         ? file_proof(ref->file)
                         : (struct proof){ 0 },
            .checked = ref->file->present ? ref->file->checked : -1,
            .in_program = refs == &task->version->files,
            .executable = ref->main_program || ref->file->executable || ref->file->must_be_signed,
            .is_users = ref->file->is_users && task->project->anonymous,
            .uploaded = ref->file->uploaded,
        };
    }
}

struct slot_plan slot_plan_make(const struct task *task)
{
    struct slot_plan plan = { .path = slot_path(task->slot),
                              .project_path = project_path(task->project),
                              .label = task_slot_label(task),
                              .is_file_job = version_moves_files(task->version),
                              .runtime = task_runtime(task),
                              .verify = task->project->verify_files,
                              .finish_has_status = version_api_from(task->version, 7, 6) };
    add_files(&plan.inputs, &plan.input_count, plan.path, task, &task->version->files);
    add_files(&plan.inputs, &plan.input_count, plan.path, task, &task->workunit.inputs);
    add_files(&plan.outputs, &plan.output_count, plan.path, task, &task->outputs);
    return plan;
}

static void free_files(struct slot_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(files[i].path);
        free(files[i].slot_path);
        proof_free(&files[i].proof);
    }
    free(files);
}

void slot_plan_free(struct slot_plan *plan)
{
    free_files(plan->inputs, plan->input_count);
    free_files(plan->outputs, plan->output_count);
    free(plan->path);
    free(plan->project_path);
    free(plan->label);
    *plan = (struct slot_plan){ 0 };
}

/* An app of a client that was killed still holds the slot's lock. It may be about to finish, or
 * be writing a checkpoint, so it is asked to quit before it is killed. */
static void evict_app(const char *slot, const struct runtime *runtime)
{
    struct fixed_path lock = path_in(slot, "boinc_lockfile");
    int holder = fs_lock_holder(lock.text);
    if (!holder)
        return;
    struct error ignored;
    struct segment *segment = segment_open(slot, &ignored);
    struct stopping stopping = stopping_begin(monotonic_now());
    stopping_suit(&stopping, runtime);
    bool told = !segment;
    if (holder > 0)
        tree_hold(holder, HOLD_NONE);
    while (holder && monotonic_now() < stopping.since + SURVIVOR_TIMEOUT + runtime->saving_grace) {
        told = told || channel_send(segment, CHANNEL_CONTROL, "<resume/><quit/>");
        if (holder > 0)
            stopping_escalate(&stopping, runtime, holder, monotonic_now());
        uv_sleep(20);
        holder = fs_lock_holder(lock.text);
    }
    segment_close(segment);
}

static void evict(const struct slot_plan *plan)
{
    evict_app(plan->path, runtime_of(plan->runtime));
    survivors_kill(plan->survivors, plan->path);
}

char *slot_temporary_path(const char *path)
{
    return text_format("gleaner_tmp%s", strrchr(path, '/'));
}

bool slot_clear(const struct slot_plan *plan, struct error *error)
{
    evict(plan);
    char *temporary = slot_temporary_path(plan->path);
    bool ok = (stores_remove_tree(plan->path, error) ||
               (fs_make_writable("slots", error) && fs_remove(plan->path, error))) &&
              fs_remove(temporary, error) && stores_clear_slot(plan->path, error);
    free(temporary);
    return ok;
}

static void read_marker(const char *slot, const char *name, struct ending *ending,
                        void (*read)(const char *, struct ending *))
{
    struct error ignored;
    struct buf text = { 0 };
    if (fs_read_head(path_in(slot, name).text, MARKER_MOST, &text, &ignored))
        read(buf_text(&text), ending);
    buf_free(&text);
}

void slot_read_ending(const char *path, bool told_to_quit, struct ending *ending)
{
    struct error ignored;
    read_marker(path, FINISH_FILE, ending, finish_file_read);
    /* A wrapper reports a failure when its child is told to quit, so that finish file is
     * discarded. A real failure will happen again. */
    if (told_to_quit && ending->finish_status &&
        fs_remove(path_in(path, FINISH_FILE).text, &ignored))
        ending->finished = false;
    if (!ending->finished)
        read_marker(path, "boinc_temporary_exit", ending, temporary_exit_file_read);
    ending->disk_full = (!ending->finished || ending->finish_status) && fs_is_full(path);
}

bool slot_is_finished(const char *path)
{
    return fs_size(path_in(path, FINISH_FILE).text) >= 0;
}

double slot_finish_time(const char *path)
{
    return fs_time(path_in(path, FINISH_FILE).text);
}

/* Reads the finish file of an app that ended while no client ran. It is discarded if it is
 * empty, since a power cut may then have damaged the outputs too. It is also discarded if it
 * reports a failure, since whatever ended the client may have caused that. A real failure will
 * happen again. */
static bool read_earlier_finish(const struct slot_plan *plan, struct ending *ending,
                                struct error *error)
{
    struct fixed_path finish = path_in(plan->path, FINISH_FILE);
    int64_t size = fs_size(finish.text);
    read_marker(plan->path, FINISH_FILE, ending, finish_file_read);
    if (size < 0 ||
        (ending->finished && !ending->finish_status && (size || !plan->finish_has_status)))
        return true;
    if (!ending->finished) /* it is there, and cannot be read */
        return fs_read_head(finish.text, 0, &(struct buf){ 0 }, error);
    *ending = (struct ending){ 0 };
    return fs_remove(finish.text, error);
}

char *slot_link_text(const char *path)
{
    return text_format("<soft_link>../../%s</soft_link>\n", path);
}

static bool copy_input(const struct slot_file *file, struct error *error)
{
    char *source = slot_file_source(file);
    bool ok = fs_copy(source, file->slot_path, error);
    free(source);
    return ok;
}

static bool write_link(const struct slot_file *file, struct error *error)
{
    char *link = slot_link_text(file->path);
    bool ok = fs_write(file->slot_path, link, strlen(link), error);
    free(link);
    return ok;
}

/* A copy that cannot fit would fill the disk, and so stop all other tasks too. */
static bool copies_fit(const struct slot_plan *plan, struct error *error)
{
    double bytes = 0, total = 0;
    for (size_t i = 0; i < plan->input_count; i++)
        bytes += plan->inputs[i].copy ? (double)plan->inputs[i].size : 0;
    if (bytes <= 0)
        return true;
    const char *disk = fs_exists("slots") ? "slots" : ".";
    return bytes <= fs_free_space(disk, &total) || total <= 0 || fs_is_full(disk) ||
           error_set(error, ERR_TOO_BIG, _("the disk has no room for %.0f MB of its inputs"),
                     ceil(bytes / 1e6));
}

static bool populate(const struct slot_plan *plan, struct error *error)
{
    if (!copies_fit(plan, error))
        return false;
    for (size_t i = 0; i < plan->input_count; i++) {
        const struct slot_file *file = &plan->inputs[i];
        if (!(file->copy ? copy_input(file, error) : write_link(file, error)))
            return false;
    }
    for (size_t i = 0; i < plan->output_count; i++) {
        const struct slot_file *file = &plan->outputs[i];
        if (!(file->copy ? fs_make_parents(file->slot_path, error) : write_link(file, error)) ||
            !fs_make_parents(file->path, error))
            return false;
    }
    return true;
}

/* Links are not synced, so a power cut can leave them empty. An app may have removed an input's on
 * purpose, but without an output's it would write where nothing looks. */
static bool repair_links(const struct slot_file *files, size_t count, bool also_missing,
                         struct error *error)
{
    for (const struct slot_file *file = files; file < files + count; file++)
        if (!file->copy &&
            (fs_size(file->slot_path) == 0 || (also_missing && !fs_exists(file->slot_path))) &&
            !write_link(file, error))
            return false;
    return true;
}

/* What an earlier run wrote must not be taken for this one's output. */
static bool remove_outputs(const struct slot_plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->output_count; i++)
        if (!fs_remove(plan->outputs[i].path, error))
            return false;
    return true;
}

static bool has_own_label(const struct slot_plan *plan, bool *own, struct error *error)
{
    char *label = NULL;
    bool ok = slot_label_read(plan->path, &label, error);
    *own = text_equal(label, plan->label);
    free(label);
    return ok;
}

/* A failure is the task's own fault (ERR_FILE_NAME) only if it comes from a path that the
 * project chose or the app damaged. Returns false. */
static bool classify_failure(const struct slot_plan *plan, struct error *error)
{
    int cause = error->cause;
    if ((cause == ENAMETOOLONG || cause == EISDIR || cause == ENOTDIR || cause == ELOOP) &&
        fs_is_writable(plan->path) && fs_is_writable(plan->project_path))
        error->code = ERR_FILE_NAME;
    return false;
}

static bool start_afresh(const struct slot_plan *plan, struct staged *staged, struct error *error)
{
    if (slot_clear(plan, error))
        return remove_outputs(plan, error) && fs_make_writable("slots", error);
    staged->stuck = error->code == ERR_WRITE && fs_is_writable("slots");
    return false;
}

static bool reopen(const struct slot_plan *plan, struct staged *staged, struct error *error)
{
    bool own = false;
    evict(plan);
    stores_reopen(plan);
    if ((fs_exists(plan->path) && !fs_make_writable(plan->path, error)) ||
        !has_own_label(plan, &own, error))
        return false;
    staged->renewed = !own;
    return own ? read_earlier_finish(plan, &staged->ending, error)
               : start_afresh(plan, staged, error);
}

static bool set_up(const struct slot_plan *plan, struct error *error)
{
    int64_t label_size = fs_size(path_in(plan->path, SETUP_FILE).text);
    if (label_size < 0)
        return populate(plan, error) && slot_label_write(plan->path, plan->label, error);
    return (label_size || slot_label_write(plan->path, plan->label, error)) &&
           repair_links(plan->inputs, plan->input_count, false, error) &&
           repair_links(plan->outputs, plan->output_count, true, error) &&
           fs_remove(path_in(plan->path, STOP_FILE).text, error) &&
           fs_remove(path_in(plan->path, "boinc_temporary_exit").text, error);
}

void slot_note_stop(const struct slot_plan *plan)
{
    struct error ignored;
    struct buf marks = { 0 };
    for (size_t i = 0; i < plan->output_count; i++)
        buf_putc(&marks, fs_size(plan->outputs[i].path) >= 0 ? '1' : '0');
    fs_write(path_in(plan->path, STOP_FILE).text, buf_text(&marks), marks.size, &ignored);
    buf_free(&marks);
}

/* Whether the checkpoint may rest on an output that is gone since, or on an input that was damaged
 * while the app ran. If no client saw the app stop, there is only what the disk shows now. */
static bool has_unsound_checkpoint(const struct slot_plan *plan, const struct staged *staged,
                                   bool had_project_directory)
{
    struct error ignored;
    struct buf marks = { 0 };
    bool stop_seen =
        fs_read_head(path_in(plan->path, STOP_FILE).text, plan->output_count, &marks, &ignored);
    bool unsound = !stop_seen && plan->verify && staged->bad.is_damaged;
    for (size_t i = 0; i < plan->output_count; i++) {
        const struct slot_file *file = &plan->outputs[i];
        bool may_have_existed =
            stop_seen ? i < marks.size && marks.data[i] == '1' : !had_project_directory;
        unsound |= may_have_existed && !file->copy && !file->uploaded && !fs_exists(file->path);
    }
    buf_free(&marks);
    return unsound;
}

bool slot_stage(const struct slot_plan *plan, bool fresh, struct staged *staged,
                struct error *error)
{
    bool had_project_directory = fs_exists(plan->project_path);
    if (!fs_make_writable(plan->project_path, error) ||
        !(fresh ? start_afresh : reopen)(plan, staged, error))
        return classify_failure(plan, error);
    if (staged->ending.finished && !plan->verify)
        return true;
    bool resumes = !fresh && !staged->renewed;
    enum check_level level = plan->verify ? CHECK_ALL
                             : resumes    ? CHECK_CHANGED_PROGRAM
                                          : CHECK_CHANGED;
    if (!slot_check_inputs(plan, level, staged, error))
        return classify_failure(plan, error);
    if (resumes && has_unsound_checkpoint(plan, staged, had_project_directory)) {
        staged->renewed = true;
        staged->ending = (struct ending){ 0 };
        if (!start_afresh(plan, staged, error))
            return classify_failure(plan, error);
    }
    return staged->ending.finished || staged->bad.file || set_up(plan, error) ||
           classify_failure(plan, error);
}

void slot_find_damage(const struct slot_plan *plan, enum check_level level, struct ending *ending)
{
    struct staged found = { 0 };
    struct error ignored;
    slot_check_inputs(plan, level, &found, &ignored);
    ending->bad = found.bad;
    free(found.checked);
}

void slot_find_cause(const struct slot_plan *plan, struct ending *ending)
{
    struct error error = { 0 };
    bool own = true;
    if (!work_has_room(SPARE_THREADS, SPARE_DESCRIPTORS, &error)) {
        ending->host_trouble = ERR_SHORTAGE;
    } else if (!fs_is_writable(plan->project_path)) {
        error_set(&error, ERR_WRITE, _("%s cannot be written"), plan->project_path);
        ending->host_trouble = ERR_WRITE;
    } else if (has_own_label(plan, &own, &error) && !own) {
        ending->slot_lost = true;
    } else {
        slot_find_damage(plan, CHECK_ALL, ending);
    }
    if (ending->host_trouble && *error.message)
        snprintf(ending->reason, sizeof ending->reason, "%.*s", (int)sizeof ending->reason - 1,
                 error.message);
}

static bool compress_to(const char *from, const char *to, struct error *error)
{
    FILE *in = fs_open(from, FS_READ, error), *out = in ? fs_open(to, FS_CREATE, error) : NULL;
    z_stream stream = { 0 };
    if (!out || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8,
                             Z_DEFAULT_STRATEGY) != Z_OK) {
        if (out) { /* with these arguments, zlib fails only for lack of memory */
            error_set(error, ERR_SHORTAGE, "%s: %s", to, strerror(ENOMEM));
            fclose(out);
        }
        if (in)
            fclose(in);
        return false;
    }
    unsigned char plain[32 << 10], packed[32 << 10];
    for (int status = Z_OK; status == Z_OK;) {
        if (!stream.avail_in) {
            stream.next_in = plain;
            stream.avail_in = (uInt)fread(plain, 1, sizeof plain, in);
        }
        stream.next_out = packed;
        stream.avail_out = sizeof packed;
        status = deflate(&stream, feof(in) || ferror(in) ? Z_FINISH : Z_NO_FLUSH);
        fwrite(packed, 1, sizeof packed - stream.avail_out, out);
    }
    deflateEnd(&stream);
    bool ok = !ferror(in) || error_system(error, ERR_READ, from);
    fclose(in);
    return fs_close(out, to, true, error) && ok;
}

/* Compresses an output under its own name. A marker in the slot keeps a retry from compressing
 * it twice. */
static bool pack(const struct slot_plan *plan, size_t index, struct error *error)
{
    const char *path = plan->outputs[index].path;
    char *marker = text_format("%s/%%packed%zu", plan->path, index);
    char *packed = text_format("%s%%", path);
    bool ok = (fs_size(marker) >= 0 ||
               (compress_to(path, packed, error) && fs_write(marker, "", 0, error) &&
                fs_sync_parent(marker, error))) &&
              (fs_size(packed) < 0 || fs_rename(packed, path, error));
    free(packed);
    free(marker);
    return ok;
}

static bool look_at_output(const char *path, struct fs_status *status, struct error *error)
{
    return fs_status(path, status, error) &&
           (status->size < 0 || status->readable || fs_make_readable(path, error));
}

static bool describe_output(const char *path, struct output *output, struct error *error)
{
    struct fs_status status;
    if (!look_at_output(path, &status, error))
        return false;
    output->size = (double)status.size;
    output->changed = status.changed;
    return output->size < 0 || fs_md5(path, &output->md5, error);
}

static bool collect_output(const struct slot_plan *plan, size_t index, struct output *output,
                           struct error *error)
{
    const struct slot_file *file = &plan->outputs[index];
    struct fs_status status = { .size = -1 };
    if (file->copy && (!look_at_output(file->slot_path, &status, error) ||
                       (status.size >= 0 && !fs_rename(file->slot_path, file->path, error))))
        return false;
    if (file->gzip && (!look_at_output(file->path, &status, error) ||
                       (status.size >= 0 && !pack(plan, index, error))))
        return false;
    return describe_output(file->path, output, error) &&
           (output->size < 0 || (fs_sync(file->path, error) && fs_sync_parent(file->path, error)));
}

bool slot_collect_early(const struct slot_plan *plan, size_t index, struct output *output)
{
    struct error ignored;
    const char *name = plan->outputs[index].slot_path + strlen(plan->path) + 1;
    char *request = text_format("%s/boinc_ufr_%s", plan->path, name);
    bool asked = fs_size(request) >= 0 && collect_output(plan, index, output, &ignored) &&
                 fs_remove(request, &ignored);
    free(request);
    return asked;
}

static char *read_stderr(const struct slot_plan *plan)
{
    struct error ignored;
    struct buf text = { 0 };
    (plan->stderr_head ? fs_read_head : fs_read_tail)(path_in(plan->path, "stderr.txt").text,
                                                      STDERR_KEPT, &text, &ignored);
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i])
            text.data[i] = ' ';
    return buf_take(&text);
}

static bool collect_for_file_job(const struct slot_plan *plan, struct task_outputs *outputs,
                                 struct error *error)
{
    outputs->files = xcalloc(plan->output_count, sizeof *outputs->files);
    for (size_t i = 0; i < plan->output_count; i++)
        if (!describe_output(plan->outputs[i].path, &outputs->files[i], error))
            return false;
    return true;
}

bool slot_collect(const struct slot_plan *plan, struct task_outputs *outputs, struct error *error)
{
    if (plan->is_file_job)
        return collect_for_file_job(plan, outputs, error);
    stores_reclaim(plan);
    bool reachable = fs_is_writable(plan->project_path) && fs_is_writable(plan->path);
    outputs->disk = slot_disk_usage(plan);
    outputs->stderr_text = read_stderr(plan);
    outputs->files = xcalloc(plan->output_count, sizeof *outputs->files);
    if (!reachable &&
        !(fs_make_writable(plan->project_path, error) && fs_make_writable(plan->path, error)))
        return false;
    for (size_t i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].uploaded)
            continue;
        if (!collect_output(plan, i, &outputs->files[i], error))
            return classify_failure(plan, error);
        if (outputs->files[i].size < 0) {
            outputs->disk_full = fs_is_full(plan->path);
            outputs->out_of_reach = !reachable;
        }
    }
    return true;
}

double slot_disk_usage(const struct slot_plan *plan)
{
    double bytes = fs_tree_size(plan->path);
    if (plan->runtime == RUNTIME_CONTAINER) {
        char *note = text_format(STORES "/%s/" CLOSED_IN_SLOT, plan->path);
        bytes += fmax((double)fs_size(note), 0);
        free(note);
    }
    for (size_t i = 0; i < plan->output_count; i++)
        bytes += plan->outputs[i].uploaded ? 0 : fmax((double)fs_size(plan->outputs[i].path), 0);
    return bytes;
}
