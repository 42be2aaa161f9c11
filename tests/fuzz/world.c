#include "tests/fuzz/world.h"

static struct list calls;

/* The linker puts these in the place of the HTTP thread's. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __wrap_http_start(struct http *http, struct http_call *call, const struct options *options)
{
    (void)http, (void)options;
    list_append(&calls, &call->private.link);
}

void __wrap_http_cancel(struct http *http, struct http_call *call)
{
    (void)http;
    error_set(&call->error, ERR_CANCELLED, "it was cancelled");
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void end_calls(const struct buf *reply)
{
    for (struct http_call *call; (call = LIST_FIRST(&calls, struct http_call, private.link));) {
        list_remove(&calls, &call->private.link);
        buf_add(&call->reply, reply->data, reply->size);
        call->done(call);
    }
}

static void write_tasks(void *context, bool active_only, struct buf *out)
{
    control_write_tasks(((struct world *)context)->client, "/data", active_only, out);
}

void world_configure(struct world *world)
{
    struct client *client = world->client;
    manager_configure(&world->manager);
    for (size_t i = 0; i < client_project_count(client); i++)
        config_take_app_info(&world->config, client, client_project(client, i));
    struct settings settings = config_read(&world->config, client);
    client_configure(client, &settings);
    world->stale = false;
}

void world_step(struct world *world)
{
    stage_settle(world->stage);
    uv_run(world->net.loop, UV_RUN_DEFAULT);
    if (world->stale || world->manager.settings_stale)
        world_configure(world);
    stage_settle(world->stage);

    feeds_review(&world->feeds, &world->client->manager.login);
}

void world_answer(struct world *world, const struct buf *reply)
{
    end_calls(reply);
    world_step(world);
}

static void catch_up(void *context, bool progress)
{
    (void)progress;
    stage_settle(((struct world *)context)->stage);
}

static void mark_stale(void *context)
{
    ((struct world *)context)->stale = true;
}

static void offer_prefs(void *self, const struct project *project, const char *xml)
{
    const struct stage *stage = self;
    char *text = xml ? config_offered_prefs(stage->client, project, xml) : NULL;
    if (text)
        put_file(PREFS_FILE, &(struct buf){ .data = text, .size = strlen(text) });
    free(text);
}

static void deliver(void *self, struct task *task, const char *name, const char *text)
{
    (void)self, (void)task, (void)text;
    ck_assert(!strchr(name, '/'));
}

struct world *world_new(void)
{
    struct world *world = NEW(struct world);
    uv_loop_t *loop = uv_default_loop();
    world->stage = stage_new(4, 2);
    struct client *client = world->client = world->stage->client;
    client->ports.host.offer_prefs = offer_prefs;
    client->ports.run.deliver = deliver;
    world->project = stage_attach(world->stage, "alpha", 100);
    world->config.log = client->log;
    world->statistics.writer = world->config.writer = file_writer_new(loop, client->log);
    world->net = (struct net){ .loop = loop, .client = client, .writer = world->config.writer };
    world->feeds.net = &world->net;
    world->manager.write_tasks = write_tasks;
    world->manager.context = world;
    manager_open(&world->manager, &world->net, &world->config, 0);
    world->session.authorized = true;

    struct control *control = world->control = NEW(struct control);
    control->loop = loop;
    control->client = client;
    control->password = xstrdup("password");
    control->hooks = (struct control_hooks){ .context = world,
                                             .catch_up = catch_up,
                                             .reconfigure = mark_stale,
                                             .quit = mark_stale,
                                             .directory = "/data",
                                             .manager = &world->manager,
                                             .flags = &world->flags,
                                             .config = &world->config,
                                             .net = &world->net,
                                             .history = &world->history,
                                             .statistics = &world->statistics };
    control->timer.data = control;
    uv_timer_init(loop, &control->timer);
    uv_unref((uv_handle_t *)&control->timer);
    return world;
}

void world_replace_client(struct world *world, struct client **other)
{
    struct client *client = *other;
    *other = world->client;
    world->client = world->stage->client = world->net.client = world->control->client = client;
    manager_open(&world->manager, &world->net, &world->config, 0);
    world->project = NULL;
    world->stage->request_count = 0;
    world_configure(world);
    client_start(client);
    stage_post(world->stage, (struct event){ .kind = EVENT_DEVICES, .devices = { 0 } });
}

static void empty_directory(void)
{
    struct strings names = { 0 };
    struct error error;
    fs_list(".", &names, &error);
    for (size_t i = 0; i < names.count; i++)
        ck_assert_msg(fs_remove(names.items[i], &error), "%s", error.text);
    strings_free(&names);
}

void world_free(struct world *world)
{
    end_calls(&(struct buf){ 0 });
    session_end(world->control, &world->session);
    control_close(world->control);
    manager_close(&world->manager);
    feeds_close(&world->feeds);
    statistics_free(&world->statistics);
    file_writer_free(world->config.writer);
    config_free(&world->config);
    stage_free(world->stage);
    buf_free(&world->reply);
    free(world);
    empty_directory();
}

static void on_served(struct exchange *exchange)
{
    require_well_formed(&exchange->reply);
}

void world_serve(struct world *world, const char *request, size_t size)
{
    struct exchange exchange = { .control = world->control,
                                 .session = &world->session,
                                 .request = request,
                                 .size = size,
                                 .done = on_served,
                                 .reply = world->reply };
    exchange_start(&exchange);
    uv_run(world->net.loop, UV_RUN_DEFAULT);
    exchange_cancel(&exchange); /* if it has been put off */
    world->reply = exchange.reply;
    world_step(world);
}

void world_ask(struct world *world, const char *operation)
{
    char *request = text_format("<boinc_gui_rpc_request>%s</boinc_gui_rpc_request>", operation);
    world_serve(world, request, strlen(request));
    free(request);
}

static struct request *first_open(const struct stage *stage, enum request_kind kind)
{
    for (size_t i = 0; i < stage->request_count; i++)
        if (stage->requests[i].kind == kind)
            return &stage->requests[i];
    return NULL;
}

static void run_task(struct world *world, struct task *task)
{
    struct buf text = { 0 };
    struct strings words = { 0 };
    struct error error;
    init_data_write(world->client, task, "/data", 1, -1, &text);
    heartbeat_write(world->client, task, task->memory, &text);
    app_command(world->client, task, &words, &error);
    strings_free(&words);
    buf_free(&text);
    stage_post(world->stage, (struct event){ .kind = EVENT_STARTED, .task = task, .pid = 2 });
    stage_wait(world->stage, 10);
    stage_post(world->stage, (struct event){ .kind = EVENT_PROGRESS,
                                             .task = task,
                                             .progress = { .cpu_time = 9, .fraction = 0.5 } });
    stage_finish(world->stage, task);
}

void world_live(struct world *world)
{
    enum { TASKS_RUN = 3 };
    struct stage *stage = world->stage;
    world_step(world);
    world_ask(world, "<get_state/>");
    world_ask(world, "<get_reasons/>");
    for (int i = 0; i < TASKS_RUN && stage_has(stage, START, NULL); i++)
        run_task(world, first_open(stage, START)->subject);
    for (size_t i = 0; i < client_project_count(world->client); i++)
        command_update(world->client, client_project(world->client, i));
    stage_settle(stage);
    const struct request *call = first_open(stage, CALL_SCHEDULER);
    if (call) {
        struct buf request = { 0 };
        scheduler_request_write(world->client, call->subject, &request);
        require_well_formed(&request);
        buf_free(&request);
    }
}
