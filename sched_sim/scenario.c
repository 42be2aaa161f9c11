/* Loads a scenario, and makes the client's state fit to start an emulation from. */
#include "sched_sim/scenario.h"

#include <stdio.h>
#include <time.h>
#include <uv.h>

#include "client/config/config.h"
#include "client/host/host.h"
#include "sched_sim/past.h"

#define START_TIME HOUR
#define DEFAULT_DISK 1e15
#define DEFAULT_FPOPS 3.6e14

struct sim_project *scenario_project(const struct scenario *scenario, const struct project *project)
{
    for (size_t i = 0; i < scenario->project_count; i++)
        if (scenario->projects[i].project == project)
            return &scenario->projects[i];
    return NULL;
}

struct sim_app *scenario_app(const struct sim_project *project, const struct app *app)
{
    for (size_t i = 0; i < project->app_count; i++)
        if (project->apps[i].app == app)
            return &project->apps[i];
    return NULL;
}

double scenario_disk_use(const struct project *project)
{
    double bytes = 0;
    INDEX_EACH (file, &project->files, struct file)
        bytes += file->present ? greater(file->nbytes, 0) : 0;
    return bytes;
}

struct version *version_copy(const struct version *version)
{
    struct version *copy = version_new();
    fields_copy(version_fields, FROM_SERVER, copy, version);
    fields_copy(gpu_use_fields, FROM_SERVER, copy, version);
    return copy;
}

static void sim_project_free(struct sim_project *project)
{
    for (size_t a = 0; a < project->app_count; a++) {
        for (size_t v = 0; v < project->apps[a].version_count; v++)
            version_free(project->apps[a].versions[v]);
        free(project->apps[a].versions);
        for (size_t i = 0; i < project->apps[a].run_count; i++)
            free(project->apps[a].runs[i].plan_class);
        free(project->apps[a].runs);
    }
    free(project->apps);
}

void scenario_free(struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->project_count; i++)
        sim_project_free(&scenario->projects[i]);
    free(scenario->projects);
    strings_free(&scenario->assumed);
    devices_free(&scenario->devices);
    client_free(scenario->client);
    log_free(scenario->log);
    free(scenario->log);
}

bool scenario_offers(const struct scenario *scenario, const struct version *version)
{
    LIST_EACH (other, &version->project->versions, struct version, link)
        if (other->app == version->app && text_equal(other->plan_class, version->plan_class) &&
            other->version_num > version->version_num)
            return false;
    return !version->gpu_type || devices_instance(&scenario->devices, version->gpu_type, 0);
}

static bool uses_runtime(const struct client *client, enum runtime_kind kind)
{
    EACH_PROJECT (project, client)
        LIST_EACH (version, &project->versions, struct version, link)
            if (plan_class_runtime(version->plan_class) == kind)
                return true;
    return false;
}

/* Podman and VirtualBox are taken to work where the settings allow them and an app needs them. */
static void describe_runtime(struct scenario *scenario, enum runtime_kind kind)
{
    if (!uses_runtime(scenario->client, kind))
        return;
    bool is_allowed = client_allows_runtime(scenario->client, kind);
    if (is_allowed)
        client_describe_runtime(scenario->client, kind,
                                &(struct runtime_status){ .version = "(emulated)" });
    if (kind == RUNTIME_VM)
        strings_add(&scenario->assumed,
                    is_allowed ? M_("VirtualBox works on this host.")
                               : M_("VirtualBox tasks do not run, as the settings rule them out."));
    else
        strings_add(&scenario->assumed,
                    is_allowed ? M_("Podman works on this host.")
                               : M_("Container tasks do not run, as the settings rule them out."));
}

/* The daemon asks for no work that it cannot run, and gives no container a GPU. */
static bool is_asked_for(const struct client *client, const struct version *version)
{
    enum runtime_kind kind = plan_class_runtime(version->plan_class);
    return kind == RUNTIME_NATIVE ||
           (client_runtime_version(client, kind) && (kind == RUNTIME_VM || !version->gpu_type));
}

static void offer_versions(const struct scenario *scenario, struct sim_project *project)
{
    LIST_EACH (version, &project->project->versions, struct version, link)
        if (scenario_offers(scenario, version) && is_asked_for(scenario->client, version)) {
            struct sim_app *app = scenario_app(project, version->app);
            struct version *copy = version_copy(version);
            copy->flops = version->queue.flops;
            copy->queue.resource = version->queue.resource;
            *ARRAY_ADD(app->versions, app->version_count) = copy;
        }
}

/* What the scenario does not say about an app's jobs is taken from the first of its tasks that the
 * client holds. */
static void take_example(struct sim_app *app, const struct task *task)
{
    if (app->latency_bound <= 0 && task->received > 0)
        app->latency_bound = task->job.deadline - task->received;
    if (app->fpops_est <= 0)
        app->fpops_est = task->workunit.rsc_fpops_est;
}

static void complete_app(struct sim_app *app)
{
    if (app->latency_bound <= 0)
        app->latency_bound = DEFAULT_LATENCY;
    if (app->fpops_est <= 0)
        app->fpops_est = app->fpops.mean > 0 ? app->fpops.mean : DEFAULT_FPOPS;
    if (app->fpops.mean <= 0)
        app->fpops.mean = app->fpops_est;
}

/* Prepares a project for the start: its transfers count as done, and its back-offs as over. Unless
 * the state is a live client's, each task gets its whole time to the deadline again. */
static void rewind_project(struct sim_project *emulated, double now, bool live)
{
    struct project *project = emulated->project;
    project->sched.master_pending = false;
    project->sched.contact_after = project->next_contact = 0;
    project->pending = PURPOSE_NONE;
    project->detach_when_done = false;
    if (!project->schedulers.count)
        strings_add(&project->schedulers, project->url);
    backoff_clear_resources(&project->sched);
    INDEX_EACH (file, &project->files, struct file)
        file->present = file->uploaded = true;
    LIST_EACH (version, &project->versions, struct version, link)
        version->last_used = 0;
    INDEX_EACH (task, &project->tasks, struct task) {
        struct sim_app *app = scenario_app(emulated, task->version->app);
        take_example(app, task);
        if (task->completed > 0)
            task->completed = now;
        if (live)
            continue;
        double latency = task->job.deadline - task->received;
        task->job.deadline = now + (task->job.deadline > 0   ? latency
                                    : app->latency_bound > 0 ? app->latency_bound
                                                             : DEFAULT_LATENCY);
        task->received = now;
    }
    for (size_t a = 0; a < emulated->app_count; a++)
        complete_app(&emulated->apps[a]);
}

static bool is_empty(const struct sim_project *project)
{
    for (size_t a = 0; a < project->app_count && !project->project->sched.background; a++)
        if (project->apps[a].version_count && !project->apps[a].app->non_cpu_intensive)
            return false;
    return true;
}

static int by_title(const void *left, const void *right)
{
    const struct sim_project *a = left, *b = right;
    int order = text_compare_folded(project_title(a->project), project_title(b->project));
    return order ? order : strcmp(a->project->url, b->project->url);
}

static void prepare_projects(struct scenario *scenario, const struct source *source)
{
    size_t kept = 0;
    for (size_t i = 0; i < scenario->project_count; i++) {
        struct sim_project *project = &scenario->projects[i];
        offer_versions(scenario, project);
        bool is_left_out = is_empty(project) && !source->include_empty_projects;
        if (source->directory && !is_left_out)
            past_set_jobs(scenario, project);
        else if (source->directory)
            strings_add(&scenario->assumed,
                        M_("%s is left out, as it has sent no app that keeps this host busy.",
                           project_title(project->project)));
        rewind_project(project, scenario->client->now, source->directory);
        if (project->project->sched.resetting || is_left_out) {
            project->project->sched.resetting = project->project->leaving = true;
            sim_project_free(project);
        } else {
            scenario->projects[kept++] = *project;
        }
    }
    scenario->project_count = kept;
    if (kept)
        qsort(scenario->projects, kept, sizeof *scenario->projects, by_title);
}

/* An app's <max_concurrent> in the scenario is the user's limit, as in app_config.xml. */
static void add_limits(const struct sim_project *project, struct overrides *overrides)
{
    for (size_t a = 0; a < project->app_count; a++) {
        if (!project->apps[a].max_concurrent)
            continue;
        struct app_config *config = overrides_find(overrides, project->project->url);
        if (!config) {
            config = ARRAY_ADD(overrides->configs, overrides->config_count);
            config->url = xstrdup(project->project->url);
        }
        struct app_override *app = ARRAY_ADD(config->apps, config->app_count);
        app->name = xstrdup(project->apps[a].app->name);
        app->max_concurrent = project->apps[a].max_concurrent;
    }
}

/* Where no app of a project has a curve, there is nothing for the tuner to find. */
static void limit_tuning(const struct sim_project *project, struct settings *settings)
{
    for (size_t a = 0; a < project->app_count; a++)
        if (project->apps[a].sharing.points)
            return;
    strings_add(&settings->untuned, project->project->url);
}

double scenario_throttle(const struct scenario *scenario, const struct version *version)
{
    return version->gpu_type || version->dont_throttle ? 1 : scenario->cpu_part;
}

/* The throttle's pauses of a second or two would be too many events, so the CPUs are made slower
 * instead. */
static void smooth_throttle(struct scenario *scenario, struct prefs *prefs)
{
    double part = prefs->cpu_usage_limit / 100;
    if (part <= 0 || part >= 1)
        return;
    prefs->cpu_usage_limit = prefs->niu_cpu_usage_limit = 100;
    scenario->cpu_part = part;
    scenario->client->machine.info.p_fpops *= part;
    EACH_PROJECT (project, scenario->client)
        LIST_EACH (version, &project->versions, struct version, link) {
            version->flops *= scenario_throttle(scenario, version);
            version->queue.learnt.pace /= scenario_throttle(scenario, version);
        }
}

/* The files that the client starts with have been taken from the free space already. */
static void set_disk(struct scenario *scenario)
{
    const struct host_info *info = &scenario->client->machine.info;
    scenario->disk_total = info->d_total > 0 ? info->d_total : DEFAULT_DISK;
    scenario->disk_free = info->d_total > 0 ? info->d_free : DEFAULT_DISK;
    for (size_t i = 0; i < scenario->project_count; i++)
        scenario->disk_free += scenario_disk_use(scenario->projects[i].project);
}

/* Applies cc_config.xml to the GPUs, as the daemon's search for devices would. */
static void select_cards(struct scenario *scenario, const struct settings *settings)
{
    for (size_t i = 0; i < scenario->devices.count; i++) {
        struct device *card = &scenario->devices.items[i];
        card->usable = !settings->options.no_gpus && !card_is_ignored(card, &settings->options);
    }
    cards_add_declared(&scenario->devices, settings, scenario->log);
}

static void read_log_flags(struct scenario *scenario, const struct source *source,
                           struct log_flags *flags)
{
    static const struct xml_dialect dialect = { .root = "log_flags", .options = XML_FOLD_CASE };
    struct config config = { .log = scenario->log, .prefix = source->log_prefix };
    struct config_file file = config_file_open(&config, "log_flags.xml", &dialect);
    config_file_read(&file, file.root, &(struct section){ log_flags_fields, log_flags_guide, NULL },
                     flags);
    scenario->wants_log = file.root || flags->work_fetch_debug || flags->task_debug;
    if (!scenario->wants_log)
        *flags = (struct log_flags){ 0 };
    config_file_close(&file);
    config_free(&config);
}

static bool read_live(struct scenario *scenario, struct config *config, const char *directory,
                      struct settings *settings, struct error *error)
{
    char home[4096];
    size_t size = sizeof home;
    if (uv_cwd(home, &size) != 0 || uv_chdir(directory) != 0)
        return error_system(error, ERR_OPEN, directory);
    bool ok = scenario_read_live(scenario, config, error) || error_wrap(error, "%s", directory);
    *settings = config_read(config, scenario->client);
    if (ok)
        past_set_availability(scenario, settings);
    return uv_chdir(home) == 0 ? ok : error_system(error, ERR_OPEN, home);
}

static bool read_files(struct scenario *scenario, struct config *config, struct settings *settings,
                       struct error *error)
{
    char *path = text_format("%sclient_state.xml", config->prefix);
    bool ok = state_read(scenario->client, path,
                         &(struct state_hooks){ scenario, .element = scenario_read_tags }, error) &&
              (scenario->client->machine.info.p_ncpus > 0 ||
               error_set(error, ERR_INVALID, _("%s: there is no <host_info>"), path));
    free(path);
    if (ok)
        *settings = config_read(config, scenario->client);
    if (ok && config->refusal.code)
        *error = config->refusal;
    return ok && !config->refusal.code;
}

static void print_warnings(const struct log *log)
{
    for (const struct log_entry *message = log_after(log, 0); message;
         message = log_after(log, message->seqno))
        if (message->priority != LOG_INFO)
            message_print(stderr, _("sched_sim: warning: "), message->message);
}

bool scenario_load(struct scenario *scenario, const struct source *source, uint64_t seed,
                   struct error *error)
{
    *scenario = (struct scenario){ .log = NEW(struct log), .cpu_part = 1 };
    struct client *client = scenario->client =
        client_new(scenario->log, seed, source->directory ? (double)time(NULL) : START_TIME);
    for (size_t i = 0; i < HOST_PHASES; i++)
        scenario->host[i] = (struct pattern){ 1, HOUR };
    struct config config = { .log = scenario->log,
                             .prefix = source->directory ? NULL : source->prefix };
    struct settings settings = { 0 };
    bool ok = source->directory ? read_live(scenario, &config, source->directory, &settings, error)
                                : read_files(scenario, &config, &settings, error);
    config_free(&config);
    for (size_t i = 0; ok && i < source->changes.count; i++)
        ok = scenario_change(scenario, &settings, source->changes.items[i], error);
    if (!ok) {
        settings_free(&settings);
        return false;
    }
    read_log_flags(scenario, source, &settings.log_flags);
    if (!source->quiet)
        print_warnings(scenario->log);
    for (size_t i = 0; i < scenario->project_count; i++) {
        past_set_sharing(scenario, &scenario->projects[i], &settings);
        add_limits(&scenario->projects[i], &settings.overrides);
        limit_tuning(&scenario->projects[i], &settings);
    }
    settings.options.skip_cpu_benchmarks = true;
    settings.options.exit_when_idle = settings.options.exit_after_finish = false;
    settings.options.exit_before_start = false;
    select_cards(scenario, &settings);
    smooth_throttle(scenario, &settings.prefs);
    client->machine.time.now = client->now;
    client_configure(client, &settings);
    describe_runtime(scenario, RUNTIME_CONTAINER);
    describe_runtime(scenario, RUNTIME_VM);
    prepare_projects(scenario, source);
    set_disk(scenario);
    return scenario_check_jobs(scenario, error);
}
