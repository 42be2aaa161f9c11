/* Runs the probe processes, and posts the devices that they find. */
#include "client/host/private.h"

#include "client/host/probe.h"

enum api { API_CUDA, API_OPENCL, APIS };
enum { READ_SIZE = 16 << 10, OUTPUT_LIMIT = 1 << 20 };

static const char *const api_names[APIS] = { "CUDA", "OpenCL" };

/* One probe process. It can outlive its search, since a process that is stuck in a driver cannot
 * be killed. */
struct probe {
    uv_process_t process;
    uv_pipe_t pipe;
    struct search *search; /* NULL once its results have been taken */
    enum api api;
    char room[READ_SIZE];
    struct buf output;
    int open_handles, signal;
    unsigned exception; /* which Windows gives as the exit status */
    bool exited, output_ended;
};

struct search {
    uv_timer_t timer;
    struct host *host;
    struct log *log, held;      /* `log` is the client's, or `held` for SEARCH_AGAIN */
    struct probe *probes[APIS]; /* those that have not finished */
    struct devices found[APIS];
    struct devices cards; /* merged from those */
};

static void on_closed(uv_handle_t *handle)
{
    struct probe *probe = handle->data;
    if (--probe->open_handles)
        return;
    buf_free(&probe->output);
    free(probe);
}

static void report_problem(const struct probe *probe, const char *problem)
{
    log_say(probe->search->log, LOG_ALERT, NULL, _("Looking for %s devices: %s"),
            api_names[probe->api], problem);
}

/* Takes what the probe has found, and is done with it. */
static void finish_probe(struct probe *probe)
{
    struct search *search = probe->search;
    struct strings problems = { 0 };
    probe_read(buf_text(&probe->output), &search->found[probe->api], &problems);
    for (size_t i = 0; i < problems.count; i++)
        report_problem(probe, problems.items[i]);
    strings_free(&problems);
    if (!probe->exited)
        uv_process_kill(&probe->process, SIGKILL);
    uv_close((uv_handle_t *)&probe->pipe, on_closed);
    search->probes[probe->api] = NULL;
    probe->search = NULL;
}

static void post_if_more(struct search *search, struct devices *found)
{
    struct client *client = search->host->client;
    if (!cards_offer_more(found, &client->machine.devices)) {
        devices_free(found);
        return;
    }
    for (const struct log_entry *said = log_after(&search->held, 0); said;
         said = log_after(&search->held, said->seqno))
        log_say(client->log, LOG_INFO, NULL, "%s", said->text);
    client_post(client, &(struct event){ .kind = EVENT_MORE_DEVICES, .devices = *found });
}

static void on_tried(void *context)
{
    struct search *search = context;
    struct client *client = search->host->client;
    struct event event = { .kind = EVENT_DEVICES, .devices = search->cards };
    cards_rank(&event.devices, &client->settings.options, search->log);
    cards_add_declared(&event.devices, &client->settings, search->log);
    if (!cards_count_usable(&event.devices) && !client->quitting)
        log_say(search->log, LOG_INFO, NULL,
                client->settings.options.no_gpus ? _("GPUs are turned off by no_gpus")
                                                 : _("No usable GPU was found"));
    if (search->log == client->log)
        client_post(client, &event);
    else
        post_if_more(search, &event.devices);
    log_free(&search->held);
    search->host->search = NULL;
    handle_close_and_free(&search->timer);
}

static void finish_if_done(struct search *search)
{
    if (search->probes[API_CUDA] || search->probes[API_OPENCL])
        return;
    uv_timer_stop(&search->timer);
    search->cards = cards_merge(&search->found[API_CUDA], &search->found[API_OPENCL], search->log);
    gpu_rehearsals_start(search->host, &search->cards, search->log,
                         search->log == &search->held ? REPEAT_TIMEOUT : PROBE_TIMEOUT, on_tried,
                         search);
}

/* The exit is not waited for, because a driver can take longer to close than to answer. */
static void review(struct probe *probe)
{
    struct search *search = probe->search;
    bool complete = strstr(buf_text(&probe->output), PROBE_END);
    if (!search || !(complete || (probe->exited && probe->output_ended)))
        return;
    if (!complete)
        report_problem(probe, probe->signal ? M_("the driver crashed (signal %d)", probe->signal)
                              : probe->exception
                                  ? M_("the driver crashed (exception 0x%x)", probe->exception)
                                  : M_("the driver ended the search"));
    finish_probe(probe);
    finish_if_done(search);
}

static void on_ended(uv_process_t *process, int64_t status, int signal)
{
    struct probe *probe = process->data;
    probe->exception = status > UINT8_MAX ? (unsigned)status : 0;
    probe->exited = true;
    probe->signal = signal;
    uv_close((uv_handle_t *)process, on_closed);
    review(probe);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    (void)suggested;
    *room = uv_buf_init(((struct probe *)handle->data)->room, READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct probe *probe = stream->data;
    for (ssize_t i = 0; i < size; i++)
        if (room->base[i]) /* a NUL that a driver prints must not end the text */
            buf_putc(&probe->output, room->base[i]);
    probe->output_ended = size < 0 || probe->output.size > OUTPUT_LIMIT;
    if (probe->output_ended)
        uv_read_stop(stream);
    review(probe);
}

static int spawn(struct probe *probe, uv_loop_t *loop)
{
    char *words[] = { "gleaner", PROBE_FLAG, (char *)api_names[probe->api], NULL };
    uv_stdio_container_t streams[] = {
        { .flags = UV_IGNORE },
        { .flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&probe->pipe },
        { .flags = UV_IGNORE },
    };
    uv_process_options_t options = { .exit_cb = on_ended,
                                     .file = own_program(),
                                     .args = words,
                                     .flags = UV_PROCESS_WINDOWS_HIDE,
                                     .stdio_count = COUNT(streams),
                                     .stdio = streams };
    return uv_spawn(loop, &probe->process, &options);
}

static void start_probe(struct search *search, enum api api)
{
    struct probe *probe = search->probes[api] = NEW(struct probe);
    probe->search = search;
    probe->api = api;
    probe->open_handles = 2;
    uv_pipe_init(search->timer.loop, &probe->pipe, false);
    int status = spawn(probe, search->timer.loop);
    probe->process.data = probe->pipe.data = probe;
    if (status == 0) {
        uv_read_start((uv_stream_t *)&probe->pipe, on_allocate, on_read);
        return;
    }
    probe->exited = true;
    uv_close((uv_handle_t *)&probe->process, on_closed);
    report_problem(probe, message_of(uv_strerror(status)).text);
    finish_probe(probe);
}

void search_cut_short(struct search *search)
{
    if (!search->probes[API_CUDA] && !search->probes[API_OPENCL]) {
        search->host->runner.hurry(search->host->runner.self);
        return;
    }
    for (size_t api = 0; api < APIS; api++)
        if (search->probes[api])
            finish_probe(search->probes[api]);
    finish_if_done(search);
}

static void on_overdue(uv_timer_t *timer)
{
    struct search *search = timer->data;
    for (size_t api = 0; api < APIS; api++)
        if (search->probes[api])
            report_problem(search->probes[api],
                           M_("the driver gave no answer in %d seconds", PROBE_TIMEOUT));
    search_cut_short(search);
}

void search_start(struct host *host, enum search_kind kind)
{
    const struct options *options = &host->client->settings.options;
    struct search *search = host->search = NEW(struct search);
    search->host = host;
    search->log = kind == SEARCH_AGAIN ? &search->held : host->client->log;
    search->timer.data = search;
    uv_timer_init(host->loop, &search->timer);
    timer_after(&search->timer, on_overdue, PROBE_TIMEOUT);
    if (!options->no_gpus)
        start_probe(search, API_CUDA);
    if (!options->no_gpus && !options->no_opencl)
        start_probe(search, API_OPENCL);
    finish_if_done(search);
}
