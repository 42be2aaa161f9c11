/* Runs one of the daemon's own programs just as a GPU task's app would be run: from a directory of
 * its own, with an app's environment, and confined. */
#include "client/run/process.h"

#define KILL_PATIENCE 2.0     /* a process that is stuck in a driver cannot be killed */
#define COPY_NAME "trial.exe" /* Windows needs the ending */
enum { OUTPUT_MOST = 1 << 20 };

struct trial {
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
    trial_handler *handler; /* NULL once it has been called */
    void *context;
};

/* A confined process can run only the system's programs and those in its own directory. */
static bool copy_program(const struct trial *trial, struct error *error)
{
    char *copy = text_format("%s/" COPY_NAME, trial->launch.directory);
    struct buf content = { 0 };
    bool ok = fs_read(trial->program, SIZE_MAX / 2, &content, error) &&
              fs_write(copy, content.data, content.size, error) && fs_make_executable(copy, error);
    buf_free(&content);
    free(copy);
    return ok;
}

static void start(struct work *work)
{
    struct trial *trial = OWNER(work, struct trial, work);
    struct launch *launch = &trial->launch;
    struct error error;
    char *output = text_format("%s/stderr.txt", launch->directory);
    if (fs_remove(launch->directory, &error) && copy_program(trial, &error) &&
        (launch->stderr_file = fs_open(output, FS_APPEND, &error))) {
        trial->child = child_start(launch, &trial->pid, &error);
        fclose(launch->stderr_file);
    }
    free(output);
}

static void collect(struct work *work)
{
    struct trial *trial = OWNER(work, struct trial, work);
    struct error ignored;
    char *output = text_format("%s/stderr.txt", trial->launch.directory);
    fs_read_head(output, OUTPUT_MOST, &trial->output, &ignored);
    fs_remove(trial->launch.directory, &ignored);
    free(output);
}

static void trial_free(struct trial *trial)
{
    strings_free(&trial->launch.words);
    strings_free(&trial->launch.passed);
    free(trial->launch.arguments);
    free(trial->launch.directory);
    free(trial->launch.home);
    free(trial->launch.temporary);
    free(trial->program);
    buf_free(&trial->output);
    handle_close_and_free(&trial->timer);
}

static void on_collected(struct work *work)
{
    struct trial *trial = OWNER(work, struct trial, work);
    trial_handler *handler = trial->handler;
    for (size_t i = 0; i < trial->output.size; i++)
        if (!trial->output.data[i]) /* a NUL that a driver prints must not end the text */
            trial->output.data[i] = ' ';
    trial->handler = NULL;
    handler(trial->context, buf_text(&trial->output), trial->killed ? NULL : &trial->ending);
    if (trial->ended)
        trial_free(trial);
}

static void finish(struct trial *trial)
{
    uv_timer_stop(&trial->timer);
    list_remove(&trial->run->trials, &trial->link);
    work_start(trial->run->loop, &trial->work, collect, on_collected);
}

static void on_ended(void *context, struct ending *ending)
{
    struct trial *trial = context;
    trial->ended = true;
    trial->ending = *ending;
    if (link_is_listed(&trial->link))
        finish(trial);
    else if (!trial->handler)
        trial_free(trial);
}

static void on_unkillable(uv_timer_t *timer)
{
    finish(timer->data);
}

static void on_overdue(uv_timer_t *timer)
{
    struct trial *trial = timer->data;
    trial->killed = true;
    tree_kill(trial->pid);
    timer_after(timer, on_unkillable, KILL_PATIENCE);
}

static void on_started(struct work *work)
{
    struct trial *trial = OWNER(work, struct trial, work);
    trial->ended = !trial->child;
    if (!trial->child) {
        finish(trial);
        return;
    }
    child_watch(trial->child, trial->run->loop, on_ended, trial);
    timer_after(&trial->timer, on_overdue, trial->patience);
}

static void plan_trial(struct run *run, const struct trial_order *order, struct launch *launch)
{
    launch->directory = text_format("gleaner_tmp/trial_%u", run->trials_begun++);
    launch->project_directory = launch->directory;
    launch->library_path = ".";
    launch->priority = PRIORITY_UNCHANGED; /* on a busy host it would get no time */
    launch->uses_gpu = true;
    launch->arguments = text_format("%s %s", order->flag, order->word);
    strings_add(&launch->words, "./" COPY_NAME);
    strings_add(&launch->words, order->flag);
    strings_add(&launch->words, order->word);
    strings_copy(&launch->passed, &run->client->settings.own.app_environment);
    if (order->confined && run->sandbox) {
        launch->sandbox = run->sandbox;
        launch->home = text_format("%s/%s/.home", run->directory, launch->directory);
        launch->temporary = text_format("%s/%s/tmp", run->directory, launch->directory);
    }
}

static void begin_trial(void *self, const struct trial_order *order)
{
    struct run *run = self;
    struct trial *trial = NEW(struct trial);
    trial->run = run;
    trial->program = xstrdup(order->program);
    trial->patience = order->patience;
    trial->handler = order->handler;
    trial->context = order->context;
    trial->timer.data = trial;
    uv_timer_init(run->loop, &trial->timer);
    plan_trial(run, order, &trial->launch);
    list_append(&run->trials, &trial->link);
    work_start(run->loop, &trial->work, start, on_started);
}

static void hurry_trials(void *self)
{
    struct run *run = self;
    LIST_EACH (trial, &run->trials, struct trial, link) {
        trial->patience = 0;
        if (uv_is_active((uv_handle_t *)&trial->timer) && !trial->killed)
            on_overdue(&trial->timer);
    }
}

struct trial_runner run_trial_runner(struct run *run)
{
    return (struct trial_runner){ run, begin_trial, hurry_trials };
}
