/* Runs one of the daemon's own programs just as a GPU task's app would be run: from a directory of
 * its own, with an app's environment, and confined. */
#include "client/run/process.h"

#define KILL_PATIENCE 2.0         /* a process that is stuck in a driver cannot be killed */
#define COPY_NAME "rehearsal.exe" /* Windows needs the ending */
enum { OUTPUT_MOST = 1 << 20 };

struct rehearsal {
    uv_timer_t timer;
    struct work work;
    struct link link;
    struct run *run;
    char *program;
    double patience;
    struct launch launch;
    struct child *child;
    int pid;
    bool killed, ended;
    struct ending ending;
    struct buf output;
    rehearsal_handler *handler; /* NULL once it has been called */
    void *context;
};

/* A confined process can run only the system's programs and those in its own directory. */
static bool copy_program(const struct rehearsal *rehearsal, struct error *error)
{
    char *copy = text_format("%s/" COPY_NAME, rehearsal->launch.directory);
    struct buf content = { 0 };
    bool ok = fs_read(rehearsal->program, SIZE_MAX / 2, &content, error) &&
              fs_write(copy, content.data, content.size, error) && fs_make_executable(copy, error);
    buf_free(&content);
    free(copy);
    return ok;
}

static void start(struct work *work)
{
    struct rehearsal *rehearsal = OWNER(work, struct rehearsal, work);
    struct launch *launch = &rehearsal->launch;
    struct error error = { 0 };
    char *output = text_format("%s/stderr.txt", launch->directory);
    if (launch->sandbox)
        sandbox_vet_grants(launch, &error);
    if (fs_remove(launch->directory, &error) && copy_program(rehearsal, &error) &&
        (launch->stderr_file = fs_open(output, FS_APPEND, &error))) {
        rehearsal->child = child_start(launch, &rehearsal->pid, &error);
        fclose(launch->stderr_file);
    }
    free(output);
}

static void collect(struct work *work)
{
    struct rehearsal *rehearsal = OWNER(work, struct rehearsal, work);
    struct error ignored;
    char *output = text_format("%s/stderr.txt", rehearsal->launch.directory);
    fs_read_head(output, OUTPUT_MOST, &rehearsal->output, &ignored);
    fs_remove(rehearsal->launch.directory, &ignored);
    free(output);
}

static void rehearsal_free(struct rehearsal *rehearsal)
{
    launch_free(&rehearsal->launch);
    free(rehearsal->program);
    buf_free(&rehearsal->output);
    handle_close_and_free(&rehearsal->timer);
}

static void on_collected(struct work *work)
{
    struct rehearsal *rehearsal = OWNER(work, struct rehearsal, work);
    rehearsal_handler *handler = rehearsal->handler;
    for (size_t i = 0; i < rehearsal->output.size; i++)
        if (!rehearsal->output.data[i]) /* a NUL that a driver prints must not end the text */
            rehearsal->output.data[i] = ' ';
    rehearsal->handler = NULL;
    handler(rehearsal->context, buf_text(&rehearsal->output),
            rehearsal->killed ? NULL : &rehearsal->ending);
    if (rehearsal->ended)
        rehearsal_free(rehearsal);
}

static void finish(struct rehearsal *rehearsal)
{
    uv_timer_stop(&rehearsal->timer);
    list_remove(&rehearsal->run->rehearsals, &rehearsal->link);
    work_start(rehearsal->run->loop, &rehearsal->work, collect, on_collected);
}

static void on_ended(void *context, struct ending *ending)
{
    struct rehearsal *rehearsal = context;
    rehearsal->ended = true;
    rehearsal->ending = *ending;
    if (link_is_listed(&rehearsal->link))
        finish(rehearsal);
    else if (!rehearsal->handler)
        rehearsal_free(rehearsal);
}

static void on_unkillable(uv_timer_t *timer)
{
    finish(timer->data);
}

static void on_overdue(uv_timer_t *timer)
{
    struct rehearsal *rehearsal = timer->data;
    rehearsal->killed = true;
    tree_kill(rehearsal->pid);
    timer_after(timer, on_unkillable, KILL_PATIENCE);
}

static void on_started(struct work *work)
{
    struct rehearsal *rehearsal = OWNER(work, struct rehearsal, work);
    rehearsal->ended = !rehearsal->child;
    if (!rehearsal->child) {
        finish(rehearsal);
        return;
    }
    child_watch(rehearsal->child, rehearsal->run->loop, on_ended, rehearsal);
    timer_after(&rehearsal->timer, on_overdue, rehearsal->patience);
}

static void plan_rehearsal(struct run *run, const struct rehearsal_order *order,
                           struct launch *launch)
{
    launch->directory = text_format("gleaner_tmp/rehearsal_%u", run->rehearsals_begun++);
    launch->project_directory = xstrdup(launch->directory);
    launch->library_path = xstrdup(".");
    launch->priority = PRIORITY_UNCHANGED; /* on a busy host it would get no time */
    launch->uses_gpu = true;
    launch->arguments = text_format("%s %s", order->flag, order->word);
    strings_add(&launch->words, "./" COPY_NAME);
    strings_add(&launch->words, order->flag);
    strings_add(&launch->words, order->word);
    strings_copy(&launch->passed, &run->client->settings.own.app_environment);
    if (order->conditions == APPS_UNCONFINED || !run->sandbox)
        return;
    const struct settings *settings = &run->client->settings;
    launch->sandbox = run->sandbox;
    launch->home = text_format("%s/%s/.home", run->directory, launch->directory);
    launch->temporary = text_format("%s/%s/tmp", run->directory, launch->directory);
    for (size_t i = 0; order->conditions == APPS_GRANTED_DEVICES && i < settings->grant_count; i++)
        if (settings->grants[i].allow_device.count)
            grants_add(&launch->grants, &settings->grants[i]);
}

static void begin_rehearsal(void *self, const struct rehearsal_order *order)
{
    struct run *run = self;
    struct rehearsal *rehearsal = NEW(struct rehearsal);
    rehearsal->run = run;
    rehearsal->program = xstrdup(order->program);
    rehearsal->patience = order->patience;
    rehearsal->handler = order->handler;
    rehearsal->context = order->context;
    rehearsal->timer.data = rehearsal;
    uv_timer_init(run->loop, &rehearsal->timer);
    plan_rehearsal(run, order, &rehearsal->launch);
    list_append(&run->rehearsals, &rehearsal->link);
    work_start(run->loop, &rehearsal->work, start, on_started);
}

static void hurry_rehearsals(void *self)
{
    struct run *run = self;
    LIST_EACH (rehearsal, &run->rehearsals, struct rehearsal, link) {
        rehearsal->patience = 0;
        if (uv_is_active((uv_handle_t *)&rehearsal->timer) && !rehearsal->killed)
            on_overdue(&rehearsal->timer);
    }
}

struct rehearsal_runner run_rehearsal_runner(struct run *run)
{
    return (struct rehearsal_runner){ run, begin_rehearsal, hurry_rehearsals };
}
