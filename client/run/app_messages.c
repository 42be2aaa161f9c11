/* The files that pass between the client and a running app.
 *
 * Each trickle message overwrites the one before, so it has to be taken at once. An empty
 * trickle_up.xml is put in the slot for the API to write into, and that one file is watched. */
#include <time.h>

#include "client/proto/proto.h"
#include "client/run/process.h"

static bool opens(const struct file_refs *refs, const char *name)
{
    for (size_t i = 0; i < refs->count; i++) {
        const struct file_ref *ref = &refs->items[i];
        if (text_compare_folded(ref->open_name ? ref->open_name : ref->file->name, name) == 0)
            return true;
    }
    return false;
}

/* An <app_file> is not signed, so it must not stand in for a file of the task or of the API. */
static bool is_free_name(const struct task *task, const char *name)
{
    static const char *const taken[] = { "init_data.xml", "stderr.txt", NULL };
    return !xml_name_is_listed(taken, name) && !text_starts(name, "boinc_") &&
           !text_starts(name, "trickle_") && !opens(&task->version->files, name) &&
           !opens(&task->workunit.inputs, name) && !opens(&task->outputs, name);
}

/* Lists the links to those <app_file>s of the project's preferences that have arrived. */
static void list_links(const struct task *task, struct strings *names, struct strings *texts)
{
    const struct project_prefs *prefs = &task->project->prefs;
    for (size_t i = 0; i < prefs->app_file_names.count; i++) {
        const struct file *file =
            INDEX_FIND(&task->project->files, prefs->app_file_names.items[i], struct file);
        if (!file || !file->present || !is_free_name(task, prefs->app_file_open_names.items[i]))
            continue;
        char *path = file_path(file);
        strings_add(names, prefs->app_file_open_names.items[i]);
        *ARRAY_ADD(texts->items, texts->count) = slot_link_text(path);
        free(path);
    }
}

static struct hex128 settings_digest(const struct process *process, const struct strings *links)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < links->count; i++)
        buf_puts(&text, links->items[i]);
    prefs_write(&process->run->client->settings.prefs, &text);
    buf_puts(&text, text_or_empty(process->task->project->prefs.for_apps));
    struct hex128 digest = md5_of(text.data, text.size);
    buf_free(&text);
    return digest;
}

void app_messages_prepare(struct process *process)
{
    const struct task *task = process->task;
    struct app_messages *messages = &process->messages;
    messages->trickle = text_format("%s/trickle_up.xml", process->launch.directory);
    if (file_name_is_safe(task->name) && !strchr(task->name, '/'))
        messages->stem =
            text_format("projects/%s/trickle_up_%s", task->project->escaped, task->name);
    list_links(task, &messages->link_names, &messages->link_texts);
    messages->settings = settings_digest(process, &messages->link_texts);
}

void app_messages_write_links(struct process *process)
{
    const struct app_messages *messages = &process->messages;
    struct error unused;
    for (size_t i = 0; i < messages->link_names.count; i++) {
        char *path = text_format("%s/%s", process->launch.directory, messages->link_names.items[i]);
        const char *text = messages->link_texts.items[i];
        fs_write(path, text, strlen(text), &unused);
        free(path);
    }
}

/* Writes init_data.xml and the links again if they have changed, and so tells the app. */
void app_messages_review_settings(struct process *process)
{
    struct strings names = { 0 }, texts = { 0 };
    list_links(process->task, &names, &texts);
    struct hex128 digest = settings_digest(process, &texts);
    if (!text_equal(digest.text, process->messages.settings.text)) {
        struct buf text = { 0 };
        process->messages.settings = digest;
        for (size_t i = 0; i < names.count; i++)
            app_messages_deliver(process->run, process->task, names.items[i], texts.items[i]);
        process_write_init_data(process, &text);
        app_messages_deliver(process->run, process->task, "init_data.xml", text.data);
        buf_free(&text);
    }
    strings_free(&names);
    strings_free(&texts);
}

/* Finds an unused name for a trickle message. Names hold the time, so a second message within
 * one second takes the next second's. */
static char *free_name(struct app_messages *messages)
{
    for (int64_t now = time(NULL);;) {
        messages->last_time = messages->last_time < now ? now : messages->last_time + 1;
        char *sent =
            text_format("%s_%lld.xml.sent", messages->stem, (long long)messages->last_time);
        bool taken = fs_exists(sent);
        *strrchr(sent, '.') = '\0';
        if (!taken && !fs_exists(sent))
            return sent;
        free(sent);
    }
}

void app_messages_take_trickle(struct process *process, bool await_next)
{
    struct app_messages *messages = &process->messages;
    struct error unused;
    if (messages->stem && fs_size(messages->trickle) > 0) {
        char *name = free_name(messages);
        messages->has_trickle |= fs_rename(messages->trickle, name, &unused);
        free(name);
    }
    FILE *file = await_next ? fs_open(messages->trickle, FS_APPEND, &unused) : NULL;
    if (file) {
        fclose(file);
        messages->watch = file_watcher_add(process->run->watcher, messages->trickle, WATCH_SAVE);
    }
}

void app_messages_post(struct process *process)
{
    struct app_messages *messages = &process->messages;
    struct event event = { .kind = EVENT_TRICKLE, .task = process->task };
    if (messages->has_trickle)
        client_post(process->run->client, &event);
    event.kind = EVENT_EARLY_OUTPUT;
    for (size_t i = 0; i < messages->output_count; i++) {
        event.early = messages->outputs[i];
        client_post(process->run->client, &event);
    }
    free(messages->outputs);
    messages->outputs = NULL;
    messages->output_count = 0;
    messages->has_trickle = false;
}

static void do_collect(struct work *work)
{
    struct process *process = OWNER(work, struct process, messages.work);
    struct app_messages *messages = &process->messages;
    app_messages_take_trickle(process, true);
    for (size_t i = 0; i < messages->plan.output_count; i++) {
        struct early_output early = { .index = i };
        if (slot_collect_early(&messages->plan, i, &early.output))
            *ARRAY_ADD(messages->outputs, messages->output_count) = early;
    }
    slot_plan_free(&messages->plan);
}

static void collect(struct process *process);

static void on_collected(struct work *work)
{
    struct process *process = OWNER(work, struct process, messages.work);
    process->messages.busy = false;
    app_messages_post(process);
    if (process->messages.then)
        process->messages.then(process);
    else if (process->messages.again)
        collect(process);
}

static void collect(struct process *process)
{
    struct app_messages *messages = &process->messages;
    if ((messages->again = messages->busy))
        return;
    if (messages->outputs_asked)
        messages->plan = slot_plan_make(process->task);
    messages->outputs_asked = false;
    messages->busy = true;
    work_start(process->run->loop, &messages->work, do_collect, on_collected);
}

/* A worker that is busy may have added the watch, and not yet have stored its id. */
void app_messages_on_saved(struct run *run, int id)
{
    LIST_EACH (process, &run->processes, struct process, link)
        if (process->messages.watch == id || process->messages.busy)
            collect(process);
}

void app_messages_tick(struct process *process)
{
    struct app_messages *messages = &process->messages;
    char text[CHANNEL_SIZE];
    if (channel_receive(process->segment, CHANNEL_TRICKLE_UP, text)) {
        messages->outputs_asked |= strstr(text, "<have_new_upload_file/>") != NULL;
        collect(process);
    }
    if (process->task->project->prefs.app_file_names.count)
        app_messages_review_settings(process);
    if (messages->reread && process->told == process->wanted)
        messages->reread = !channel_send(process->segment, CHANNEL_CONTROL, "<reread_app_info/>");
}

void app_messages_finish(struct process *process, void (*then)(struct process *))
{
    process->messages.then = then;
    if (!process->messages.busy)
        then(process);
}

void app_messages_free(struct process *process)
{
    file_watcher_remove(process->run->watcher, process->messages.watch);
    free(process->messages.trickle);
    free(process->messages.stem);
    strings_free(&process->messages.link_names);
    strings_free(&process->messages.link_texts);
}

struct delivery {
    struct work work;
    struct run *run;
    int slot;
    char *name, *text;
    bool is_public, is_quiet;
    struct error error;
};

/* The app acts as soon as it sees the name, so the file is written under another and then
 * renamed. */
static void do_deliver(struct work *work)
{
    struct delivery *delivery = OWNER(work, struct delivery, work);
    char *temporary = text_format("slots/%d/%%%p", delivery->slot, (void *)delivery);
    char *path = text_format("slots/%d/%s", delivery->slot, delivery->name);
    if ((delivery->is_public ? fs_write : fs_write_private)(
            temporary, delivery->text, strlen(delivery->text), &delivery->error) &&
        fs_rename(temporary, path, &delivery->error))
        delivery->error.code = 0;
    free(temporary);
    free(path);
}

/* Tells the app about the file. The message always has both tags, so if the channel is still
 * full, the earlier message serves for this file too. */
static void on_delivered(struct work *work)
{
    struct delivery *delivery = OWNER(work, struct delivery, work);
    struct run *run = delivery->run;
    if (delivery->error.code)
        log_say(run->client->log, LOG_FAULT, NULL, "%s", delivery->error.message);
    LIST_EACH (process, &run->processes, struct process, link) {
        if (process->task->slot != delivery->slot || delivery->error.code || delivery->is_quiet)
            continue;
        if (text_equal(delivery->name, "init_data.xml"))
            process->messages.reread = true;
        else
            channel_send(process->segment, CHANNEL_TRICKLE_DOWN,
                         "<have_trickle_down/><upload_file_status/>");
        app_messages_tick(process);
    }
    run->deliveries--;
    free(delivery->name);
    free(delivery->text);
    free(delivery);
}

static void deliver(struct run *run, const struct task *task, const char *name, const char *text,
                    bool is_quiet)
{
    const struct process *process = task->process;
    struct delivery *delivery = NEW(struct delivery);
    *delivery = (struct delivery){ .run = run,
                                   .slot = task->slot,
                                   .name = xstrdup(name),
                                   .text = xstrdup(text_or_empty(text)),
                                   .is_public = process && process->shows_graphics &&
                                                text_equal(name, "init_data.xml"),
                                   .is_quiet = is_quiet };
    run->deliveries++;
    work_start(run->loop, &delivery->work, do_deliver, on_delivered);
}

void app_messages_deliver(void *self, struct task *task, const char *name, const char *text)
{
    deliver(self, task, name, text, false);
}

void app_messages_replace(struct process *process, const char *name, const char *text)
{
    deliver(process->run, process->task, name, text, true);
}

void run_tell_settings(struct run *run)
{
    runtime_trials_refresh(run->runtime_trials);
    LIST_EACH (process, &run->processes, struct process, link)
        app_messages_review_settings(process);
}
