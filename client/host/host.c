/* The host port: benchmarks, disk measurements, searches for GPUs and new preferences. */
#include <math.h>

#include "client/cell/cell.h"
#include "client/config/config.h"
#include "client/host/private.h"

struct measurement {
    struct work work;
    struct client *client;
    char *path;
    int cpus;
    struct event event;
};

/* A project's images count as its own, and containers as their slots'. */
static double size_with_store(const char *path)
{
    char *store = text_format(STORES "/%s", path);
    double size = fs_tree_size(path) + fs_tree_size(store);
    free(store);
    return size;
}

static void measure(struct work *work)
{
    struct measurement *job = OWNER(work, struct measurement, work);
    if (job->event.kind == EVENT_BENCHMARKED) {
        job->event.speed = benchmark_run(job->cpus);
    } else {
        job->event.disk.free = fs_free_space(".", &job->event.disk.total);
        job->event.disk.project = size_with_store(job->path);
        job->event.disk.slots = size_with_store("slots");
    }
}

static void on_measured(struct work *work)
{
    struct measurement *job = OWNER(work, struct measurement, work);
    client_post(job->client, &job->event);
    free(job->path);
    free(job);
}

static void start_measurement(const struct host *host, enum event_kind kind,
                              struct project *project)
{
    struct measurement *job = NEW(struct measurement);
    job->client = host->client;
    job->path = project ? project_path(project) : NULL;
    job->cpus = host->client->workload.resources[CPU].count;
    job->event.kind = kind;
    job->event.project = project;
    work_start(host->loop, &job->work, measure, on_measured);
}

static void benchmark(void *self)
{
    start_measurement(self, EVENT_BENCHMARKED, NULL);
}

static void measure_disk(void *self, struct project *project)
{
    start_measurement(self, EVENT_DISK, project);
}

static void find_devices(void *self)
{
    struct host *host = self;
    host->sought_all_gpus = host->client->settings.options.use_all_gpus;
    search_start(host, SEARCH_FIRST);
}

static void offer_prefs(void *self, const struct project *project, const char *xml)
{
    struct host *host = self;
    char *text = xml ? config_offered_prefs(host->client, project, xml) : NULL;
    if (!text) {
        host->reconfigure(host->context);
        return;
    }
    log_say(host->client->log, LOG_INFO, project_title(project),
            _("Got new computing preferences"));
    struct buf content = { 0 };
    buf_puts(&content, text);
    free(text);
    file_writer_replace(host->writer, PREFS_FILE, &content);
    file_writer_then(host->writer, host->reconfigure, host->context);
}

struct host *host_open(uv_loop_t *loop, struct client *client, struct file_writer *writer,
                       struct rehearsal_runner runner, void (*reconfigure)(void *), void *context)
{
    struct host *host = NEW(struct host);
    *host = (struct host){ .loop = loop,
                           .client = client,
                           .writer = writer,
                           .runner = runner,
                           .reconfigure = reconfigure,
                           .context = context };
    host->sensors = sensors_open(host);
    host->opened = monotonic_now();
    host->disk_timer.data = host;
    uv_timer_init(loop, &host->disk_timer);
    client->ports.host = (struct host_port){ .self = host,
                                             .find_devices = find_devices,
                                             .benchmark = benchmark,
                                             .measure_disk = measure_disk,
                                             .await_disk = disk_probe_start,
                                             .offer_prefs = offer_prefs };
    return host;
}

static double review_gpus(struct host *host)
{
    if (host->search || host->client->quitting)
        return INFINITY;
    double wait =
        host->opened + client_gpu_search_time(host->client, host->gpu_retries) - monotonic_now();
    bool all = host->client->settings.options.use_all_gpus,
         now_wants_all = all && !host->sought_all_gpus;
    host->sought_all_gpus = all;
    if (wait > 0 && !now_wants_all && !host->saw_gpu)
        return wait;
    host->saw_gpu = false;
    host->gpu_retries += wait <= 0;
    search_start(host, SEARCH_AGAIN);
    return 0;
}

double host_review(struct host *host, double tick)
{
    double wait = fmin(review_gpus(host), settle_review(&host->settling));
    return fmin(sensors_review(host->sensors, tick), isinf(tick) ? wait : INFINITY);
}

void host_tell_settings(struct host *host)
{
    host->hurried = true;
}

void host_hurry(struct host *host)
{
    if (host->search)
        search_cut_short(host->search);
}

void host_close(struct host *host)
{
    sensors_close(host->sensors);
    host_hurry(host);
    while (host->trying_disk || host->search)
        uv_run(host->loop, UV_RUN_ONCE);
    handle_close_and_free(&host->disk_timer);
}
