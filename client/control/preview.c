/* Shows what a change of a share or a setting would do, before it is saved. The emulator runs
 * twice on the data directory, with and without the change, each time as a process of its own. */
#include <signal.h>

#include "client/control/changes.h"
#include "client/control/server.h"

#define EMULATOR "sched_sim"
#define PATIENCE 120.0
#define SILENCE 10.0 /* a caller that has not polled for this long has lost interest */

enum { DAYS_USUAL = 10, DAYS_MOST = 100 };
enum { OUTPUT_MOST = 1 << 20, READ_SIZE = 4096, RUNS = 2, CHANGES_MOST = 20 };
enum { OUTPUT, COMPLAINT, STREAMS };

struct emulation {
    struct preview *preview;
    uv_process_t process;
    uv_pipe_t pipes[STREAMS];
    struct buf texts[STREAMS];
    bool is_running, has_failed;
};

struct preview {
    struct control *control;
    const struct session *asker;
    struct emulation runs[RUNS]; /* without the change, and with it */
    uv_timer_t timer;
    int open_handles; /* of the runs */
    bool is_abandoned;
    double began;
    char room[READ_SIZE];
};

static void on_timer_closed(uv_handle_t *timer)
{
    struct preview *preview = timer->data;
    for (size_t i = 0; i < RUNS; i++)
        for (size_t stream = 0; stream < STREAMS; stream++)
            buf_free(&preview->runs[i].texts[stream]);
    preview->control->previews--;
    free(preview);
}

static void free_if_done(struct preview *preview)
{
    if (!preview->open_handles && preview->is_abandoned)
        uv_close((uv_handle_t *)&preview->timer, on_timer_closed);
}

static void on_closed(uv_handle_t *handle)
{
    struct preview *preview = ((struct emulation *)handle->data)->preview;
    preview->open_handles--;
    free_if_done(preview);
}

void preview_abandon(struct control *control)
{
    struct preview *preview = control->preview;
    control->preview = NULL;
    if (!preview)
        return;
    preview->is_abandoned = true;
    uv_timer_stop(&preview->timer);
    for (size_t i = 0; i < RUNS; i++)
        if (preview->runs[i].is_running)
            uv_process_kill(&preview->runs[i].process, SIGKILL);
    free_if_done(preview);
}

static void on_silence(uv_timer_t *timer)
{
    preview_abandon(((struct preview *)timer->data)->control);
}

static void on_ended(uv_process_t *process, int64_t status, int signal)
{
    struct emulation *run = process->data;
    run->is_running = false;
    run->has_failed |= status || signal;
    uv_close((uv_handle_t *)process, on_closed);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    *room = uv_buf_init(((struct emulation *)handle->data)->preview->room, READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct emulation *run = stream->data;
    struct buf *text = &run->texts[(uv_pipe_t *)stream - run->pipes];
    if (size > 0)
        buf_add(text, room->base, (size_t)size);
    run->has_failed |= text->size > OUTPUT_MOST;
    if (size < 0 || text->size > OUTPUT_MOST)
        uv_close((uv_handle_t *)stream, on_closed);
}

/* The words end with NULL. */
static void start_run(struct preview *preview, struct emulation *run, char **words)
{
    uv_loop_t *loop = preview->control->loop;
    uv_stdio_container_t streams[1 + STREAMS] = { { .flags = UV_IGNORE } };
    run->preview = preview;
    for (size_t i = 0; i < STREAMS; i++) {
        uv_pipe_init(loop, &run->pipes[i], false);
        run->pipes[i].data = run;
        streams[1 + i] = (uv_stdio_container_t){ .flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE,
                                                 .data.stream = (uv_stream_t *)&run->pipes[i] };
    }
    uv_process_options_t options = { .exit_cb = on_ended,
                                     .file = words[0],
                                     .args = words,
                                     .flags = UV_PROCESS_WINDOWS_HIDE,
                                     .stdio_count = COUNT(streams),
                                     .stdio = streams };
    int status = uv_spawn(loop, &run->process, &options);
    run->process.data = run;
    run->is_running = status == 0;
    preview->open_handles += 1 + STREAMS;
    if (status) {
        buf_printf(&run->texts[COMPLAINT], "%s: %s", words[0], uv_strerror(status));
        on_ended(&run->process, 1, 0);
    }
    for (size_t i = 0; i < STREAMS; i++)
        if (status || uv_read_start((uv_stream_t *)&run->pipes[i], on_allocate, on_read))
            uv_close((uv_handle_t *)&run->pipes[i], on_closed);
}

/* It is installed beside the daemon. In a build directory, which has the daemon in client/, it has
 * a directory of its own. */
static char *find_emulator(void)
{
    char *directory = language_program_path(), *slash = directory ? strrchr(directory, '/') : NULL;
    if (slash)
        *slash = '\0';
    bool is_built_here = slash && text_equal(strrchr(directory, '/'), "/client");
    char *path = text_format("%s/%s" EMULATOR, text_or_empty(directory),
                             is_built_here ? "../" EMULATOR "/" : "");
    free(directory);
    return path;
}

static void add_word(struct strings *words, char *word)
{
    *ARRAY_ADD(words->items, words->count) = word;
}

static bool add_share(struct call *call, struct strings *words)
{
    const struct project *project = call_project(call, "project_url");
    double share = 0;
    if (!project || !call_typed_share(call, &share))
        return false;
    if (share < 0)
        share =
            project->manager_share >= 0 ? project->manager_share : project->prefs.resource_share;
    strings_add(words, "--set");
    add_word(words, text_format("share:%s=%.15g", project->url, share));
    return true;
}

static bool add_setting(struct call *call, const struct xml_node *wish, struct strings *words)
{
    struct setting setting;
    char *value = setting_find(xml_child_text(wish, "name"), &setting, &call->error)
                      ? call_setting_value(call, &setting, xml_child_text(wish, "value"))
                      : NULL;
    if (!value)
        return false;
    strings_add(words, "--set");
    add_word(words, text_format("%s=%s", setting.guide->name, value));
    free(value);
    return true;
}

static void start_preview(struct call *call, struct strings *words, size_t common)
{
    struct control *control = call->control;
    preview_abandon(control);
    struct preview *preview = control->preview = NEW(struct preview);
    control->previews++;
    preview->control = control;
    preview->asker = call->session;
    uv_timer_init(control->loop, &preview->timer);
    preview->timer.data = preview;
    preview->began = monotonic_now();
    timer_after(&preview->timer, on_silence, SILENCE);
    char **list = xcalloc(words->count + 1, sizeof *list);
    for (size_t i = 0; i < RUNS; i++) {
        memcpy(list, words->items, (i ? words->count : common) * sizeof *list);
        start_run(preview, &preview->runs[i], list);
    }
    free(list);
}

/* There is one preview at a time, so a new one ends the last. */
bool handle_preview_change(struct call *call)
{
    const char *asked = xml_child_text(call->request, "days");
    int days = DAYS_USUAL;
    if (*asked && (!text_to_int(asked, &days) || days < 1 || days > DAYS_MOST))
        return error_set(&call->error, ERR_INVALID, _("%s must be from %g to %g, not %.60s"),
                         "days", 1.0, (double)DAYS_MOST, asked);
    struct strings words = { 0 };
    add_word(&words, find_emulator());
    strings_add(&words, "--json");
    strings_add(&words, "--dir");
    strings_add(&words, call->hooks->directory);
    strings_add(&words, "--duration");
    add_word(&words, text_format("%dd", days));
    size_t common = words.count;
    bool ok = !xml_child(call->request, "share") || add_share(call, &words);
    XML_EACH (wish, call->request)
        if (ok && xml_is(wish, "setting"))
            ok = words.count < common + (size_t)2 * CHANGES_MOST
                     ? add_setting(call, wish, &words)
                     : error_set(&call->error, ERR_INVALID,
                                 _("at most %d settings can be changed at once"), CHANGES_MOST);
    if (ok)
        start_preview(call, &words, common);
    strings_free(&words);
    return ok;
}

/* Why the preview has no result, as a message. It is empty if there is one. */
static struct message failure_of(const struct preview *preview)
{
    if (preview->open_handles)
        return message_format(_("the emulator has not finished in %.0f seconds"), PATIENCE);
    for (size_t i = 0; i < RUNS; i++) {
        const struct emulation *run = &preview->runs[i];
        if (!run->has_failed)
            continue;
        struct strings lines = text_lines(buf_text(&run->texts[COMPLAINT]));
        while (lines.count && !*lines.items[lines.count - 1])
            free(lines.items[--lines.count]);
        struct message failure = message_format(_("the emulator has failed: %.400s"),
                                                lines.count ? lines.items[lines.count - 1] : "");
        strings_free(&lines);
        return failure;
    }
    return (struct message){ "" };
}

/* <before> and <after> hold what the emulator prints with --json. */
bool handle_preview_change_poll(struct call *call)
{
    struct preview *preview = call->control->preview;
    if (!preview || preview->asker != call->session)
        return error_set(&call->error, ERR_NOT_FOUND,
                         _("no preview is being made for this caller"));
    if (preview->open_handles && monotonic_now() < preview->began + PATIENCE) {
        timer_after(&preview->timer, on_silence, SILENCE);
        xml_int(call->out, "error_num", ERR_IN_PROGRESS);
        return true;
    }
    struct message failure = failure_of(preview);
    xml_int(call->out, "error_num", 0);
    if (*failure.text) {
        call_write_message(call, call->out, "failure", failure.text);
    } else {
        xml_text(call->out, "before", preview->runs[0].texts[OUTPUT].data);
        xml_text(call->out, "after", preview->runs[1].texts[OUTPUT].data);
    }
    preview_abandon(call->control);
    return true;
}
