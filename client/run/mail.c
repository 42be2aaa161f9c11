/* The files that pass between the client and a running app.
 *
 * Each trickle message overwrites the one before, so it has to be taken at once. An empty
 * trickle_up.xml is put in the slot for the API to write into, and that one file is watched. */
#include <time.h>

#include "client/proto/app.h"
#include "client/proto/record_write.h"
#include "client/run/internal.h"
#include "client/run/saves.h"
#include "lib/fs.h"
#include "lib/url.h"

static struct hex128 settings_digest(const struct process *process)
{
    struct buf text = { 0 };
    prefs_write(&process->run->client->settings.prefs, &text);
    buf_puts(&text, text_or_empty(process->task->project->prefs.for_apps));
    struct hex128 digest = md5_of(text.data, text.size);
    buf_free(&text);
    return digest;
}

void mail_prepare(struct process *process)
{
    const struct task *task = process->task;
    struct mailbox *mail = &process->mail;
    mail->trickle = text_format("%s/trickle_up.xml", process->launch.directory);
    if (file_name_is_safe(task->name) && !strchr(task->name, '/'))
        mail->stem = text_format("projects/%s/trickle_up_%s", task->project->escaped, task->name);
    mail->settings = settings_digest(process);
}

/* A second message within a second takes the next second's name. */
static char *free_name(struct mailbox *mail)
{
    for (int64_t now = time(NULL);;) {
        mail->last_time = mail->last_time < now ? now : mail->last_time + 1;
        char *sent = text_format("%s_%lld.xml.sent", mail->stem, (long long)mail->last_time);
        bool taken = fs_exists(sent);
        *strrchr(sent, '.') = '\0';
        if (!taken && !fs_exists(sent))
            return sent;
        free(sent);
    }
}

void mail_take_trickle(struct process *process, bool await_next)
{
    struct mailbox *mail = &process->mail;
    struct error unused;
    if (mail->stem && fs_size(mail->trickle) > 0) {
        char *name = free_name(mail);
        mail->has_trickle |= fs_rename(mail->trickle, name, &unused);
        free(name);
    }
    FILE *file = await_next ? fs_open(mail->trickle, FS_APPEND, &unused) : NULL;
    if (file) {
        fclose(file);
        mail->watch = saves_await(process->run->saves, mail->trickle);
    }
}

void mail_post(struct process *process)
{
    struct mailbox *mail = &process->mail;
    struct event event = { .kind = EVENT_TRICKLE, .task = process->task };
    if (mail->has_trickle)
        client_post(process->run->client, &event);
    event.kind = EVENT_EARLY_OUTPUT;
    for (size_t i = 0; i < mail->output_count; i++) {
        event.early = mail->outputs[i];
        client_post(process->run->client, &event);
    }
    free(mail->outputs);
    mail->outputs = NULL;
    mail->output_count = 0;
    mail->has_trickle = false;
}

static void do_collect(struct work *work)
{
    struct process *process = OWNER(work, struct process, mail.work);
    struct mailbox *mail = &process->mail;
    mail_take_trickle(process, true);
    for (size_t i = 0; i < mail->plan.output_count; i++) {
        struct early_output early = { .index = i };
        if (slot_collect_early(&mail->plan, i, &early.output))
            *ARRAY_ADD(mail->outputs, mail->output_count) = early;
    }
    slot_plan_free(&mail->plan);
}

static void collect(struct process *process);

static void on_collected(struct work *work)
{
    struct process *process = OWNER(work, struct process, mail.work);
    process->mail.busy = false;
    mail_post(process);
    if (process->mail.then)
        process->mail.then(process);
    else if (process->mail.again)
        collect(process);
}

static void collect(struct process *process)
{
    struct mailbox *mail = &process->mail;
    if ((mail->again = mail->busy))
        return;
    if (mail->outputs_asked)
        mail->plan = slot_plan_make(process->task);
    mail->outputs_asked = false;
    mail->busy = true;
    work_start(process->run->loop, &mail->work, do_collect, on_collected);
}

void mail_on_saved(void *context, int id)
{
    LIST_EACH (process, &((struct run *)context)->processes, struct process, link)
        if (process->mail.watch == id || process->mail.busy)
            collect(process);
}

void mail_tick(struct process *process)
{
    struct mailbox *mail = &process->mail;
    char text[CHANNEL_SIZE];
    if (channel_receive(process->segment, CHANNEL_TRICKLE_UP, text)) {
        mail->outputs_asked |= strstr(text, "<have_new_upload_file/>") != NULL;
        collect(process);
    }
    if (mail->reread && process->told == process->wanted)
        mail->reread = !channel_send(process->segment, CHANNEL_CONTROL, "<reread_app_info/>");
}

void mail_finish(struct process *process, void (*then)(struct process *))
{
    process->mail.then = then;
    if (!process->mail.busy)
        then(process);
}

void mail_free(struct process *process)
{
    saves_forget(process->run->saves, process->mail.watch);
    free(process->mail.trickle);
    free(process->mail.stem);
}

struct delivery {
    struct work work;
    struct run *run;
    int slot;
    char *name, *text;
    struct error error;
};

/* The app looks for the name, so the file gets it only when it is whole. */
static void do_deliver(struct work *work)
{
    struct delivery *delivery = OWNER(work, struct delivery, work);
    char *draft = text_format("slots/%d/%%%p", delivery->slot, (void *)delivery);
    char *path = text_format("slots/%d/%s", delivery->slot, delivery->name);
    if (fs_write_private(draft, delivery->text, strlen(delivery->text), &delivery->error) &&
        fs_rename(draft, path, &delivery->error))
        delivery->error.code = 0;
    free(draft);
    free(path);
}

/* Both tags are always sent, so a message that is still in the channel serves for this one too. */
static void on_delivered(struct work *work)
{
    struct delivery *delivery = OWNER(work, struct delivery, work);
    struct run *run = delivery->run;
    if (delivery->error.code)
        log_say(run->client->log, LOG_FAULT, NULL, "%s", delivery->error.text);
    LIST_EACH (process, &run->processes, struct process, link) {
        if (process->task->slot != delivery->slot || delivery->error.code)
            continue;
        if (text_equal(delivery->name, "init_data.xml"))
            process->mail.reread = true;
        else
            channel_send(process->segment, CHANNEL_TRICKLE_DOWN,
                         "<have_trickle_down/><upload_file_status/>");
        mail_tick(process);
    }
    run->deliveries--;
    free(delivery->name);
    free(delivery->text);
    free(delivery);
}

void mail_deliver(void *self, struct task *task, const char *name, const char *text)
{
    struct delivery *delivery = NEW(struct delivery);
    *delivery = (struct delivery){
        .run = self, .slot = task->slot, .name = xstrdup(name), .text = xstrdup(text_or_empty(text))
    };
    delivery->run->deliveries++;
    work_start(delivery->run->loop, &delivery->work, do_deliver, on_delivered);
}

void run_tell_settings(struct run *run)
{
    LIST_EACH (process, &run->processes, struct process, link) {
        struct hex128 digest = settings_digest(process);
        if (text_equal(digest.text, process->mail.settings.text))
            continue;
        struct buf text = { 0 };
        process->mail.settings = digest;
        process_write_init_data(process, &text);
        mail_deliver(run, process->task, "init_data.xml", text.data);
        buf_free(&text);
    }
}
