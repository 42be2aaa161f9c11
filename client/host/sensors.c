/* Reads the host's sensors on a worker. */
#include "client/host/private.h"

#include <math.h>
#include <unistd.h>

#include "client/host/gauges.h"
#include "client/host/input.h"
#include "client/host/inquiries.h"
#include "client/host/thermal.h"

#define SHORTEST_LOAD_SPAN 1.5 /* the kernel counts in hundredths of a second */

struct load_mark {
    struct cpu_times times;
    double at;
    double own; /* the CPU time of the daemon and its apps, or NAN */
};

struct sensors {
    uv_poll_t input_poll, pressure_poll;
    struct host *host;
    int pressure;
    bool has_input_poll, reading, stalled;
    double read_at;
    struct inquiries inquiries;

    /* These belong to the worker thread while `reading` is set. */
    struct work work;
    struct watchlist list;
    struct strings programs, gpu_programs, ignored_terminals;
    struct input *input;
    struct load_mark mark;
    struct thermal thermal;
    size_t gpu_nodes;
    bool had_input, more_gpu_nodes;
    struct readings readings;
};

/* Measures the CPU load of other programs. Time at low priority is not counted, since it is
 * mostly the tasks'. Measuring the tasks' own time is costly, so that is subtracted only when the
 * load is above the limit. */
static void read_load(struct sensors *sensors)
{
    struct load_mark old = sensors->mark, mark = { gauge_cpu_times(), sensors->read_at, NAN };
    double total = mark.times.total - old.times.total;
    if (old.at > 0 && (mark.at - old.at < SHORTEST_LOAD_SPAN || total <= 0))
        return;
    double load = old.at > 0 ? (mark.times.foreground - old.times.foreground) / total : 0;
    if (load > sensors->list.load_limit) {
        mark.own = tree_cpu_time((int)uv_os_getpid());
        load = fmin(load, (mark.times.busy - old.times.busy - (mark.own - old.own)) / total);
        load = fmax(load, 0);
    }
    sensors->readings.has_load = old.at > 0;
    sensors->readings.load = load;
    sensors->mark = mark;
}

static void read_all(struct work *work)
{
    struct sensors *sensors = OWNER(work, struct sensors, work);
    struct readings *readings = &sensors->readings;
    unsigned senses = sensors->list.senses;
    if (senses & SENSE_INPUT)
        sensors->had_input = input_read(sensors->input, &sensors->ignored_terminals, readings);
    else
        input_release(sensors->input);
    if (senses & SENSE_LOAD)
        read_load(sensors);
    else
        sensors->mark.at = 0;
    if (senses & SENSE_POWER)
        gauge_power(readings);
    if (senses & SENSE_PROGRAMS)
        gauge_programs(&sensors->programs, &sensors->gpu_programs, readings);
    if (senses & SENSE_MEMORY)
        gauge_memory(readings);
    if (senses & SENSE_CPU_HEAT)
        readings->cpu_temperature = thermal_read_cpu();
    if (senses & SENSE_CARDS)
        thermal_read_cards(&sensors->thermal, readings);
    else
        thermal_release(&sensors->thermal);
    if (senses & SENSE_GPUS) {
        size_t nodes = gauge_gpu_nodes();
        sensors->more_gpu_nodes = nodes > sensors->gpu_nodes;
        sensors->gpu_nodes = nodes;
    }
}

static void on_readable(uv_poll_t *poll, int status, int kinds)
{
    (void)status, (void)kinds;
    struct sensors *sensors = poll->data;
    uv_poll_stop(poll);
    sensors->stalled |= poll == &sensors->pressure_poll;
    sensors->host->hurried = true;
}

/* A descriptor that has just fired is not polled until the next reading, or a moving mouse would
 * keep the daemon awake. */
static void listen_for(uv_poll_t *poll, int kinds, bool wanted)
{
    if (wanted)
        uv_poll_start(poll, kinds, on_readable);
    else
        uv_poll_stop(poll);
}

static void on_read(struct work *work)
{
    struct sensors *sensors = OWNER(work, struct sensors, work);
    unsigned senses = sensors->list.senses;
    sensors->reading = false;
    sensors->host->saw_gpu |= sensors->more_gpu_nodes;
    strings_free(&sensors->programs);
    strings_free(&sensors->gpu_programs);
    strings_free(&sensors->ignored_terminals);
    if (sensors->has_input_poll)
        listen_for(&sensors->input_poll, UV_READABLE, senses & SENSE_INPUT && !sensors->had_input);
    if (sensors->pressure >= 0)
        listen_for(&sensors->pressure_poll, UV_PRIORITIZED,
                   senses & SENSE_MEMORY && !sensors->stalled);
    sensors->stalled = false;
    client_post(sensors->host->client,
                &(struct event){ .kind = EVENT_READINGS, .readings = sensors->readings });
}

static void start_reading(struct sensors *sensors, struct watchlist list, double now)
{
    const struct options *options = &sensors->host->client->settings.options;
    strings_copy(&sensors->programs, &options->exclusive_app);
    strings_copy(&sensors->gpu_programs, &options->exclusive_gpu_app);
    strings_copy(&sensors->ignored_terminals, &options->ignore_tty);
    sensors->readings = (struct readings){ .span = now - sensors->read_at };
    if (list.senses & SENSE_CARDS)
        thermal_choose_cards(&sensors->thermal, &sensors->host->client->machine.devices);
    sensors->list = list;
    sensors->read_at = now;
    sensors->reading = true;
    sensors->host->hurried = sensors->more_gpu_nodes = false;
    work_start(sensors->host->loop, &sensors->work, read_all, on_read);
}

double sensors_review(struct sensors *sensors, double tick)
{
    struct watchlist list = client_watchlist(sensors->host->client);
    inquiries_review(&sensors->inquiries, sensors->host->loop, sensors->host->client);
    if (sensors->reading || sensors->host->client->quitting ||
        !(list.senses | sensors->list.senses))
        return INFINITY;
    double now = monotonic_now(), due = list.period * (floor(sensors->read_at / list.period) + 1);
    if (now < due && !sensors->host->hurried && !(list.senses & ~sensors->list.senses))
        return list.period < tick ? due - now : INFINITY;
    start_reading(sensors, list, now);
    return INFINITY;
}

struct sensors *sensors_open(struct host *host)
{
    struct sensors *sensors = NEW(struct sensors);
    *sensors = (struct sensors){ .host = host,
                                 .pressure = gauge_open_pressure(),
                                 .read_at = monotonic_now(),
                                 .input = input_new(),
                                 .gpu_nodes = gauge_gpu_nodes() };
    sensors->has_input_poll = uv_poll_init_socket(host->loop, &sensors->input_poll,
                                                  input_descriptor(sensors->input)) == 0;
    if (sensors->pressure >= 0 &&
        uv_poll_init(host->loop, &sensors->pressure_poll, sensors->pressure) != 0) {
        close(sensors->pressure);
        sensors->pressure = -1;
    }
    sensors->input_poll.data = sensors->pressure_poll.data = sensors;
    return sensors;
}

void sensors_close(struct sensors *sensors)
{
    while (sensors->reading || sensors->inquiries.busy)
        uv_run(sensors->host->loop, UV_RUN_ONCE);
    if (sensors->has_input_poll)
        uv_close((uv_handle_t *)&sensors->input_poll, NULL);
    if (sensors->pressure >= 0) {
        uv_close((uv_handle_t *)&sensors->pressure_poll, NULL);
        close(sensors->pressure);
    }
    uv_run(sensors->host->loop, UV_RUN_NOWAIT); /* finishes the closing */
    input_free(sensors->input);
    thermal_release(&sensors->thermal);
    free(sensors);
}
