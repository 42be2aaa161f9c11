#include "sched_sim/past.h"

#include <math.h>

#include "client/proto/proto.h"
#include "client/store/store.h"

#define HALF_LIFE (3 * DAY) /* of the weight of a finished task */
#define HALVINGS_MOST 500.0 /* so that the weights of a very old history stay above zero */
#define GUESSED_LENGTH HOUR
#define DRY_BACKOFF (2 * HOUR) /* a back-off is this long after hours of asking in vain */
#define SHORTEST 0.02

enum { JOB_LOG_TAIL = 4 << 20 };

static void assume(struct scenario *scenario, const char *message)
{
    strings_add(&scenario->assumed, message);
}

static struct message length_text(double seconds)
{
    struct buf text = { 0 };
    duration_write(&text, ceil(seconds - 0.5));
    struct message message = message_format("%s", seconds < 1 ? "<1s" : buf_text(&text));
    buf_free(&text);
    return message;
}

static struct past_runs *find_runs(const struct sim_app *app, const char *plan_class)
{
    for (size_t i = 0; i < app->run_count; i++)
        if (text_equal(app->runs[i].plan_class, text_or_empty(plan_class)))
            return &app->runs[i];
    return NULL;
}

static struct past_runs *runs_of(struct sim_app *app, const char *plan_class)
{
    struct past_runs *runs = find_runs(app, plan_class);
    if (!runs) {
        runs = ARRAY_ADD(app->runs, app->run_count);
        runs->plan_class = xstrdup(text_or_empty(plan_class));
    }
    return runs;
}

static void add_run(const struct scenario *scenario, struct past_runs *runs,
                    const struct finished *finished)
{
    double age = greater(scenario->client->now - finished->completed_time, 0);
    double weight = exp2(-lesser(age / HALF_LIFE, HALVINGS_MOST)), seconds = finished->elapsed_time;
    if (finished->exit_status) {
        runs->failures += weight;
        return;
    }
    runs->count++;
    runs->weight += weight;
    runs->seconds += weight * seconds;
    runs->squares += weight * seconds * seconds;
    runs->latency =
        greater(runs->latency, finished->report_deadline - finished->completed_time + seconds);
}

/* A task that was aborted, or that never ran, says nothing of its app. */
void past_take_finished(const struct finished *finished, void *context)
{
    struct scenario *scenario = context;
    if (finished->elapsed_time <= 0 || finished->state == RESULT_ABORTED || !finished->app_name)
        return;
    for (size_t i = 0; i < scenario->project_count; i++) {
        const struct sim_project *project = &scenario->projects[i];
        if (!text_equal(project->project->url, finished->project_url))
            continue;
        const struct app *app = INDEX_FIND(&project->project->apps, finished->app_name, struct app);
        if (app)
            add_run(scenario, runs_of(scenario_app(project, app), finished->plan_class), finished);
    }
}

static double logged(const char *line, const char *key)
{
    const char *place = strstr(line, key);
    double value = place ? strtod(place + strlen(key), NULL) : 0;
    return isfinite(value) ? value : 0;
}

/* A job log names no app, but its two estimates give the speed of the task's version. */
static const struct version *version_by_speed(const struct project *project, double flops)
{
    const struct version *nearest = NULL;
    LIST_EACH (version, &project->versions, struct version, link)
        if (!nearest || fabs(log(version->flops / flops)) <= fabs(log(nearest->flops / flops)))
            nearest = version;
    return nearest;
}

void past_read_job_log(struct scenario *scenario, struct sim_project *project)
{
    for (size_t a = 0; a < project->app_count; a++)
        if (project->apps[a].run_count)
            return;
    char *path = job_log_path(project->project);
    struct buf text = { 0 };
    struct error ignored; /* the forecast then says that it had no finished task to go by */
    fs_read_tail(path, JOB_LOG_TAIL, &text, &ignored);
    struct strings lines = text_lines(buf_text(&text));
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        struct finished finished = { .completed_time = logged(line, ""),
                                     .elapsed_time = logged(line, " et "),
                                     .exit_status = logged(line, " es ") != 0 };
        double fpops = logged(line, " fe "), estimate = logged(line, " ue ");
        const struct version *version = fpops > 0 && estimate > 0 && finished.elapsed_time > 0
                                            ? version_by_speed(project->project, fpops / estimate)
                                            : NULL;
        if (!version)
            continue;
        struct past_runs *runs = runs_of(scenario_app(project, version->app), version->plan_class);
        add_run(scenario, runs, &finished);
        runs->fpops = fpops;
    }
    strings_free(&lines);
    buf_free(&text);
    free(path);
}

/* With outages of exponential length, the mean wait is their mean length times the part of the time
 * that they take. */
static struct pattern pattern_of(double part, struct absence absence, double overall_part)
{
    part = lesser(part, 1);
    absence_assume(&absence, overall_part);
    double outage = greater(absence.mean / greater(1 - overall_part, SLACK), 60);
    return (struct pattern){ part, part < 1 ? greater(outage * part / (1 - part), 1) : HOUR };
}

/* The hours and prices that the settings rule out are emulated as they fall, so they are taken out
 * of the random outages. */
void past_set_availability(struct scenario *scenario, const struct settings *settings)
{
    const struct machine *machine = &scenario->client->machine;
    const struct time_stats *time = &machine->time;
    struct limits limits = { 0 };
    limits_review(&limits, &(struct limits_input){ settings, machine, &(struct traffic){ 0 },
                                                   .now = scenario->client->now });
    double planned = greater(1 - limits.prices.tasks.off_part, SLACK);
    double gpus_planned = greater(1 - limits.prices.gpus.off_part, SLACK) / planned;
    double active = greater(time->active_frac, SLACK), computing = time->on_frac * active;
    double connected = time->cpu_and_network_available_frac / active;
    struct pattern *host = scenario->host;
    host[HOST_ON] = pattern_of(time->on_frac, machine->absences[ACTIVITY_TASKS], computing);
    host[HOST_ACTIVE] = pattern_of(active / planned, machine->absences[ACTIVITY_TASKS], computing);
    host[HOST_GPU_ACTIVE] =
        pattern_of(time->gpu_active_frac / active / gpus_planned, machine->absences[ACTIVITY_GPU],
                   time->on_frac * time->gpu_active_frac);
    host[HOST_CONNECTED] =
        pattern_of(connected, machine->absences[ACTIVITY_NETWORK], time->on_frac * connected);
    assume(scenario, M_("As it has lately, the host is on %.0f%% of the time. It then may compute "
                        "for %.0f%% of the allowed hours, and is online for %.0f%%.",
                        100 * host[HOST_ON].frac, 100 * host[HOST_ACTIVE].frac,
                        100 * host[HOST_CONNECTED].frac));
    if (scenario->devices.count)
        assume(scenario, M_("The GPUs may be used for %.0f%% of the time in which it computes.",
                            100 * host[HOST_GPU_ACTIVE].frac));
    assume(scenario, M_("Servers are always up and send all the work that is asked for, and "
                        "transfers take no time."));
}

/* The means over the app's tasks that the client holds. */
struct held {
    double count, fpops, latency;
};

static struct held held_of(const struct project *project, const struct app *app)
{
    struct held held = { 0 };
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->version->app == app) {
            held.count++;
            held.fpops += (task->workunit.rsc_fpops_est - held.fpops) / held.count;
            if (task->received > 0)
                held.latency = greater(held.latency, task->job.deadline - task->received);
        }
    return held;
}

/* What the server will say of a new job: its estimate and its time to the deadline. */
static void set_terms(const struct project *project, struct sim_app *app, struct held held)
{
    double fpops = held.fpops, latency = held.latency, fallback = 0;
    LIST_EACH (version, &project->versions, struct version, link) {
        if (version->app != app->app)
            continue;
        const struct version_queue *queue = &version->queue;
        const struct past_runs *runs = find_runs(app, version->plan_class);
        bool has_run = runs && runs->count;
        fpops = fpops > 0 ? fpops : greater(queue->learnt.typical, runs ? runs->fpops : 0);
        latency = greater(latency, greater(queue->learnt.latency, runs ? runs->latency : 0));
        app->working_set = greater(app->working_set, version->memory.peak);
        if (has_run || fallback <= 0)
            fallback = (has_run ? runs->seconds / runs->weight : GUESSED_LENGTH) * queue->flops /
                       estimate_correction(queue);
    }
    app->fpops_est = app->fpops.mean = fpops > 0 ? fpops : fallback;
    app->input_size = project->sched.job_bytes;
    app->latency_bound = latency > 0 ? latency : DEFAULT_LATENCY;
}

/* Sets the true size of the version's jobs, and returns their run time. */
static double set_size(const struct scenario *scenario, struct sim_app *app,
                       const struct version *version)
{
    const struct version_queue *queue = &version->queue;
    struct past_runs *runs = runs_of(app, version->plan_class);
    double seconds = app->fpops_est / queue->flops * estimate_correction(queue), deviation = 0;
    if (runs->count) {
        double slowing = 1 / scenario_throttle(scenario, version);
        double mean = runs->seconds / runs->weight;
        seconds = mean * slowing;
        deviation = sqrt(greater(runs->squares / runs->weight - mean * mean, 0)) * slowing;
        /* The real server has sent these jobs, so the emulated one must not find them too long. */
        app->fpops.mean = lesser(app->fpops.mean, app->latency_bound * queue->flops / 2);
    }
    seconds = greater(seconds, SHORTEST);
    /* With a wider spread, the draws that are cut off at zero would raise the mean. */
    runs->size =
        (struct normal){ seconds * queue->flops, lesser(deviation, seconds / 2) * queue->flops };
    return seconds;
}

static void describe_version(struct scenario *scenario, const struct sim_app *app,
                             const struct version *version, double seconds, bool is_seen)
{
    size_t count = find_runs(app, version->plan_class)->count;
    struct message basis =
        count ? message_plural("from %zu finished task", "from %zu finished tasks", count, count)
        : is_seen ? message_format(_("by the server's estimate, as none has finished here"))
                  : message_format(_("a guess, as the host has no record of its tasks"));
    const char *app_name = app->app->user_friendly_name;
    assume(scenario,
           M_("%s: a task of %s takes %s on the %s (%s), and is due in %s.",
              project_title(version->project), app_name && *app_name ? app_name : app->app->name,
              length_text(seconds).text,
              scenario->client->workload.resources[version->queue.resource].name, basis.text,
              length_text(app->latency_bound).text));
}

/* How often the server picks the app is how often it has lately. */
static void set_weight(struct sim_app *app, struct held held)
{
    double successes = 0, failures = 0;
    for (size_t i = 0; i < app->run_count; i++) {
        successes += app->runs[i].weight;
        failures += app->runs[i].failures;
    }
    app->weight = app->version_count ? held.count + successes + failures : 0;
    app->error_rate = failures > 0 ? failures / (successes + failures) : 0;
}

static void set_app(struct scenario *scenario, const struct project *project, struct sim_app *app)
{
    struct held held = held_of(project, app->app);
    set_terms(project, app, held);
    LIST_EACH (version, &project->versions, struct version, link) {
        if (version->app != app->app)
            continue;
        bool is_new = runs_of(app, version->plan_class)->size.mean <= 0;
        double seconds = set_size(scenario, app, version);
        if (is_new && app->weight > 0 && scenario_offers(scenario, version))
            describe_version(scenario, app, version, seconds,
                             held.count > 0 || version->queue.learnt.typical > 0);
    }
    if (app->error_rate >= 0.005 && app->weight > 0)
        assume(scenario, M_("%s: %.0f%% of the tasks of %s fail.", project_title(project),
                            100 * app->error_rate, app->app->name));
}

static bool is_dry(const struct project *project)
{
    LIST_EACH (version, &project->versions, struct version, link)
        if (project->sched.rsc[version->queue.resource].backoff_interval < DRY_BACKOFF)
            return false;
    return project->versions.count && !index_count(&project->tasks);
}

void past_set_jobs(struct scenario *scenario, struct sim_project *project)
{
    double weights = 0;
    for (struct sim_app *app = project->apps; app < project->apps + project->app_count; app++) {
        set_weight(app, held_of(project->project, app->app));
        weights += app->weight;
    }
    bool dry = is_dry(project->project);
    for (struct sim_app *app = project->apps; app < project->apps + project->app_count; app++) {
        app->weight = dry ? 0 : weights > 0 ? app->weight : 1;
        set_app(scenario, project->project, app);
    }
    if (dry)
        assume(scenario, M_("%s has had no work for hours, and sends none.",
                            project_title(project->project)));
}

void past_set_sharing(struct scenario *scenario, struct sim_project *project,
                      const struct settings *settings)
{
    if (!settings->own.tuning || project_is_listed(project->project, &settings->untuned))
        return;
    LIST_EACH (version, &project->project->versions, struct version, link) {
        struct sim_app *app = scenario_app(project, version->app);
        const struct tuning *tuning = LIST_FIRST(&version->tuning.kinds, struct tuning, link);
        if (!app || !tuning || !tuning->choice.tasks)
            continue;
        if (version->gpu_type)
            version->gpu_count = 1.0 / tuning->choice.tasks;
        else
            app->max_concurrent = tuning->choice.tasks;
        if (version->gpu_type && version->tuning.cpu_use > 0)
            version->avg_ncpus = version->tuning.cpu_use;
        assume(scenario,
               M_("%s: %d tasks of %s run at a time, as tuning has chosen.",
                  project_title(project->project), tuning->choice.tasks, version->app_name));
    }
}

struct normal past_job_size(const struct sim_app *app, const struct version *version)
{
    const struct past_runs *runs = find_runs(app, version->plan_class);
    return runs ? runs->size : (struct normal){ app->fpops_est, app->size_std_dev };
}
