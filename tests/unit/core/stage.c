#include "tests/unit/core/stage.h"

#include <math.h>

static void note(void *self, enum request_kind kind, void *subject, int detail)
{
    struct stage *stage = self;
    *ARRAY_ADD(stage->requests, stage->request_count) = (struct request){ kind, subject, detail };
}

static void read_master(void *self, struct project *project)
{
    note(self, READ_MASTER, project, 0);
}

static void call_scheduler(void *self, struct project *project)
{
    note(self, CALL_SCHEDULER, project, 0);
}

static void cancel_contact(void *self, struct project *project)
{
    note(self, CANCEL, project, 0);
}

static void transfer(void *self, struct transfer *transfer)
{
    note(self, TRANSFER, transfer, 0);
}

static void cancel_transfer(void *self, struct transfer *transfer)
{
    note(self, CANCEL, transfer, 0);
}

static void stage_slot(void *self, struct task *task, bool fresh)
{
    note(self, STAGE, task, fresh);
}

static void start(void *self, struct task *task)
{
    note(self, START, task, 0);
}

static void signal_task(void *self, struct task *task, enum task_signal signal)
{
    note(self, SIGNAL, task, (int)signal);
}

static void cap(void *self, struct task *task, double cpus)
{
    note(self, CAP, task, isinf(cpus) ? 0 : (int)lround(100 * cpus));
}

static void collect(void *self, struct task *task)
{
    note(self, COLLECT, task, 0);
}

static void clear(void *self, int slot)
{
    note(self, CLEAR, NULL, slot);
}

static void save(void *self, const struct record *record)
{
    (void)record;
    ((struct stage *)self)->rows_saved++;
}

static void save_account(void *self, const struct project *project)
{
    save(self, &project->record);
}

static void commit(void *self)
{
    note(self, COMMIT, NULL, 0);
}

static void find_devices(void *self)
{
    (void)self; /* stage_new answers */
}

static void benchmark(void *self)
{
    client_post(((struct stage *)self)->client,
                &(struct event){ .kind = EVENT_BENCHMARKED, .speed = { FLOPS, FLOPS, FLOPS } });
}

static void measure_disk(void *self, struct project *project)
{
    client_post(((struct stage *)self)->client,
                &(struct event){ .kind = EVENT_DISK, .project = project, .disk = { 1e12, 1e12 } });
}

static void await_disk(void *self)
{
    (void)self; /* the test answers */
}

static void offer_prefs(void *self, const struct project *project, const char *xml)
{
    (void)self, (void)project, (void)xml;
}

static void call_manager(void *self, const struct manager_login *login)
{
    (void)login;
    note(self, CALL_MANAGER, NULL, 0);
}

static void cancel_manager(void *self)
{
    (void)self; /* the test answers */
}

static void save_manager(void *self, const struct manager_login *login)
{
    (void)login;
    ((struct stage *)self)->rows_saved++;
}

static void offer_manager_prefs(void *self, const struct manager_login *login, const char *xml)
{
    (void)self, (void)login, (void)xml;
}

void stage_find_gpus(struct stage *stage, int gpus)
{
    struct event found = { .kind = EVENT_DEVICES, .devices = { 0 } };
    for (int i = 0; i < gpus; i++)
        *ARRAY_ADD(found.devices.items, found.devices.count) =
            (struct device){ .type = xstrdup("NVIDIA"),
                             .number = i,
                             .opencl_index = i,
                             .peak_flops = 100 * FLOPS,
                             .has_cuda = true,
                             .has_opencl = true,
                             .usable = true };
    client_post(stage->client, &found);
}

struct stage *stage_new(int cpus, int gpus)
{
    struct stage *stage = NEW(struct stage);
    struct client *client = stage->client = client_new(&stage->log, 1, START_TIME);
    client->ports = (struct ports){
        .net = { .self = stage,
                 .read_master = read_master,
                 .call_scheduler = call_scheduler,
                 .cancel_contact = cancel_contact,
                 .transfer = transfer,
                 .cancel_transfer = cancel_transfer },
        .manager = { stage, call_manager, cancel_manager, save_manager, offer_manager_prefs },
        .run = { .self = stage,
                 .stage = stage_slot,
                 .start = start,
                 .signal = signal_task,
                 .cap = cap,
                 .collect = collect,
                 .clear = clear },
        .store = { .self = stage,
                   .save = save,
                   .forget = save,
                   .save_account = save_account,
                   .commit = commit },
        .host = { .self = stage,
                  .find_devices = find_devices,
                  .benchmark = benchmark,
                  .measure_disk = measure_disk,
                  .await_disk = await_disk,
                  .offer_prefs = offer_prefs },
    };
    stage->manual[CALL_MANAGER] = stage->manual[CALL_SCHEDULER] = stage->manual[START] = true;
    stage->manual[SIGNAL] = stage->manual[CAP] = stage->manual[CANCEL] = true;
    struct settings settings = settings_default();
    struct host_info info = { .p_ncpus = cpus, .m_nbytes = 16e9, .d_total = 1e12, .d_free = 1e12 };
    strings_add(&info.platforms, "test");
    client_configure(client, &settings);
    client_describe_host(client, &info);
    client_start(client);

    stage_find_gpus(stage, gpus);
    stage_settle(stage);
    return stage;
}

void stage_free(struct stage *stage)
{
    client_free(stage->client);
    log_free(&stage->log);
    free(stage->requests);
    free(stage);
}

static size_t find(const struct stage *stage, enum request_kind kind, const void *subject)
{
    size_t i = 0;
    while (i < stage->request_count &&
           (stage->requests[i].kind != kind || (subject && stage->requests[i].subject != subject)))
        i++;
    return i;
}

bool stage_has(const struct stage *stage, enum request_kind kind, const void *subject)
{
    return find(stage, kind, subject) < stage->request_count;
}

struct request stage_take(struct stage *stage, enum request_kind kind, const void *subject)
{
    size_t i = find(stage, kind, subject);
    ck_assert_msg(i < stage->request_count, "no request of kind %d is open", kind);
    struct request request = stage->requests[i];
    memmove(&stage->requests[i], &stage->requests[i + 1],
            (--stage->request_count - i) * sizeof request);
    return request;
}

static void succeed(struct stage *stage, struct request request)
{
    static const enum event_kind answers[REQUEST_KINDS] = {
        [READ_MASTER] = EVENT_MASTER_READ, [CALL_SCHEDULER] = EVENT_REPLY,
        [TRANSFER] = EVENT_TRANSFERRED,    [STAGE] = EVENT_STAGED,
        [COLLECT] = EVENT_COLLECTED,       [CLEAR] = EVENT_SLOT_CLEARED,
        [COMMIT] = EVENT_COMMITTED,
    };
    struct event event;
    memset(&event, 0, sizeof event);
    event.kind = answers[request.kind];
    event.task = request.subject;
    if (request.kind == READ_MASTER) {
        strings_add(&event.schedulers, "https://scheduler.test/cgi");
    } else if (request.kind == CALL_SCHEDULER) {
        event.reply = reply_new(event.project);
    } else if (request.kind == COLLECT) {
        event.outputs.files = xcalloc(event.task->outputs.count, sizeof *event.outputs.files);
    } else if (request.kind == CLEAR) {
        event.slot = request.detail;
    }
    client_post(stage->client, &event);
}

void stage_settle(struct stage *stage)
{
    for (int steps = 0;; steps++) {
        ck_assert_msg(steps < 100000, "the client never comes to rest");
        stage->due = client_step(stage->client);
        for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++)
            while (!stage->manual[kind] && stage_has(stage, kind, NULL))
                succeed(stage, stage_take(stage, kind, NULL));
        if (!stage->client->event_count && stage->due > stage->client->now)
            return;
    }
}

void stage_grant(struct stage *stage, enum request_kind kind, const void *subject)
{
    succeed(stage, stage_take(stage, kind, subject));
    stage_settle(stage);
}

void stage_wait(struct stage *stage, double seconds)
{
    double end = stage->client->now + seconds;
    stage_settle(stage);
    while (stage->client->now < end) {
        client_advance(stage->client, fmin(stage->due, end));
        stage_settle(stage);
    }
}

void stage_post(struct stage *stage, struct event event)
{
    client_post(stage->client, &event);
    stage_settle(stage);
}

int stage_logged(const struct stage *stage, const char *text)
{
    int count = 0, seqno = 0;
    for (const struct log_entry *message; (message = log_after(&stage->log, seqno));) {
        seqno = message->seqno;
        count += strstr(message->text, text) != NULL;
    }
    return count;
}

struct project *stage_attach(struct stage *stage, const char *name, double share)
{
    struct account account = { .url = text_format("https://%s.test/", name),
                               .authenticator = "key",
                               .project_name = xstrdup(name),
                               .prefs.resource_share = share };
    struct project *project = command_take_account(stage->client, &account);
    project->account.dont_use_dcf = true;
    free(account.url);
    free(account.project_name);
    stage_settle(stage);
    return project;
}

struct project *stage_attach_idle(struct stage *stage, const char *name, double share)
{
    struct project *project = stage_attach(stage, name, share);
    while (stage_has(stage, CALL_SCHEDULER, project))
        stage_reply(stage, project, NULL);
    return project;
}

void stage_offer_file(struct reply *reply, struct file_refs *refs, const char *name, bool output)
{
    struct file *file = file_new();
    file->name = xstrdup(name);
    strings_add(output ? &file->upload_urls : &file->download_urls, "https://files.test/");
    *ARRAY_ADD(reply->files, reply->file_count) = file;
    ARRAY_ADD(refs->items, refs->count)->file_name = xstrdup(name);
}

const char *stage_offer(struct stage *stage, struct reply *reply, struct job_spec spec)
{
    struct app *app = app_new();
    app->name = text_format("app_%g_%g", spec.cpus, spec.gpus);
    *ARRAY_ADD(reply->apps, reply->app_count) = app;
    struct version *version = version_new();
    version->app_name = xstrdup(app->name);
    version->avg_ncpus = spec.cpus;
    version->flops = FLOPS;
    text_set(&version->plan_class, spec.plan_class);
    version->gpu_count = spec.gpus;
    text_set(&version->gpu_type, spec.gpus > 0 ? "NVIDIA" : NULL);
    *ARRAY_ADD(reply->versions, reply->version_count) = version;

    struct task *task = task_new();
    task->name = text_format("task%d", ++stage->jobs_made);
    task->workunit.name = xstrdup(task->name);
    task->job.deadline =
        client_wall_now(stage->client) + (spec.deadline > 0 ? spec.deadline : 100 * DAY);
    struct workunit workunit = { .name = xstrdup(task->name),
                                 .app_name = xstrdup(app->name),
                                 .rsc_fpops_est = FLOPS * (spec.seconds > 0 ? spec.seconds : HOUR),
                                 .rsc_memory_bound = spec.memory };
    if (spec.input)
        stage_offer_file(reply, &workunit.inputs, spec.input, false);
    if (spec.has_output)
        stage_offer_file(reply, &task->outputs, task->name, true);
    reply_add_workunit(reply, &workunit);
    struct offered_task *offer = ARRAY_ADD(reply->tasks, reply->task_count);
    offer->task = task;
    text_set(&offer->plan_class, spec.plan_class);
    return task->name;
}

void stage_reply(struct stage *stage, struct project *project, struct reply *reply)
{
    stage_take(stage, CALL_SCHEDULER, project);
    stage_post(stage, (struct event){ .kind = EVENT_REPLY,
                                      .project = project,
                                      .reply = reply ? reply : reply_new(project) });
}

struct task *stage_give(struct stage *stage, struct project *project, struct job_spec spec)
{
    if (!stage_has(stage, CALL_SCHEDULER, project)) {
        command_update(stage->client, project);
        stage_settle(stage);
    }
    struct reply *reply = reply_new(project);
    char *name = xstrdup(stage_offer(stage, reply, spec));
    stage_reply(stage, project, reply);
    struct task *task = INDEX_FIND(&project->tasks, name, struct task);
    ck_assert_msg(task, "%s was refused", name);
    free(name);
    return task;
}

void stage_exit(struct stage *stage, struct task *task, struct ending ending)
{
    stage_take(stage, START, task);
    while (stage_has(stage, SIGNAL, task))
        stage_take(stage, SIGNAL, task);
    stage_post(stage, (struct event){ .kind = EVENT_EXITED, .task = task, .ending = ending });
}

void stage_finish(struct stage *stage, struct task *task)
{
    stage_exit(stage, task, (struct ending){ .finished = true });
}

void stage_report(struct stage *stage, struct task *task, struct progress progress)
{
    stage_post(stage, (struct event){ .kind = EVENT_PROGRESS, .task = task, .progress = progress });
}

int stage_count(const struct project *project, enum task_state state)
{
    int count = 0;
    INDEX_EACH (task, &project->tasks, struct task)
        count += task->state == state;
    return count;
}

struct task *stage_with_tasks(struct stage **stage, int cpus, int tasks, struct job_spec spec)
{
    *stage = stage_new(cpus, spec.gpus > 0);
    struct project *project = stage_attach(*stage, "alpha", 100);
    struct task *first = stage_give(*stage, project, spec);
    while (--tasks)
        stage_give(*stage, project, spec);
    return first;
}
