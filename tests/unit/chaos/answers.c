/* How the world's servers, apps and disk answer the client. */
#include <stdio.h>

#include "tests/unit/chaos/world.h"

bool chance(struct world *world, double probability)
{
    return rng_between(&world->rng, 0, 1) < probability * world->trouble;
}

static int task_number(const struct task *task)
{
    return (int)strtol(task->name + strlen("task"), NULL, 10);
}

struct truth *truth_of(struct world *world, const struct task *task)
{
    return &world->tasks[task_number(task)];
}

int project_number(const struct project *project)
{
    return project->url[strlen("https://p")] - '0';
}

static void take_reports(struct world *world, const struct project *project, struct reply *reply)
{
    size_t left = project->contact.reported;
    LIST_EACH (task, &project->reportable, struct task, link) {
        if (!left--)
            break;
        struct truth *truth = truth_of(world, task);
        if (task_result_state(task) == RESULT_UPLOADED)
            ck_assert_msg(truth->finished && truth->uploaded, "%s is no success", task->name);
        else
            ck_assert_msg(truth->excused, "%s is spoilt: %s", task->name, task->message);
        truth->reported = true;
        strings_add(&reply->acks, task->name);
    }
}

static void offer(struct world *world, struct reply *reply, int number)
{
    int made = world->stage->jobs_made;
    world->stage->jobs_made = number - 1;
    stage_offer(world->stage, reply, world->tasks[number].spec);
    world->stage->jobs_made = made > number ? made : number;
}

static void offer_work(struct world *world, const struct project *project, struct reply *reply)
{
    static const char *const inputs[] = { "a", "b", "c", "d", "e", "f", "g", NULL };
    for (int number = 1; number <= world->stage->jobs_made; number++) {
        struct truth *truth = &world->tasks[number];
        char name[32];
        if (truth->reported || truth->project != project_number(project))
            continue;
        snprintf(name, sizeof name, "task%d", number);
        if (!index_find(&project->tasks, name)) {
            truth->finished = truth->uploaded = false;
            offer(world, reply, number);
        } else if (chance(world, 0.002)) {
            truth->excused = true;
            strings_add(&reply->aborts, name);
        }
    }
    for (int r = 0; world->has_work && r < 2; r++)
        for (double left = project->contact.order.asks[r].seconds; left > 0;) {
            int number = world->stage->jobs_made + 1;
            ck_assert_int_lt(number, TASKS_MOST);
            struct job_spec spec = { .seconds = rng_between(&world->rng, HOUR, 3 * DAY),
                                     .cpus = r ? 0.2 : 1 + (double)(number % 7 == 0),
                                     .gpus = r ? 1 / (double)(1 + number % 2) : 0,
                                     .deadline = 1000 * DAY,
                                     .memory = rng_between(&world->rng, 0, 5e9),
                                     .input = inputs[rng_next(&world->rng) % COUNT(inputs)],
                                     .has_output = true };
            world->tasks[number] = (struct truth){ project_number(project), spec };
            offer(world, reply, number);
            left -= spec.seconds;
        }
}

static void answer_scheduler(struct world *world, struct event *event)
{
    struct project *project = event->project;
    int *seqno = &world->seqnos[project_number(project)];
    event->kind = EVENT_REPLY;
    if (event->error.code || (chance(world, 0.1) && !error_set(&event->error, ERR_CONNECT, "down")))
        return;
    ck_assert_int_ge(project->contact.seqno, *seqno);
    *seqno = project->contact.seqno + 1;
    event->reply = reply_new(project);
    event->reply->request_delay = 7;
    event->reply->project_is_down = chance(world, 0.02);
    if (event->reply->project_is_down)
        return;
    take_reports(world, project, event->reply);
    offer_work(world, project, event->reply);
    if (chance(world, 0.05)) {
        reply_free(event->reply);
        event->reply = NULL;
        error_set(&event->error, ERR_HTTP_TRANSIENT, "the reply was lost");
    }
}

static void answer_transfer(struct world *world, struct event *event)
{
    static const int codes[] = { ERR_CONNECT, ERR_HTTP_TRANSIENT, ERR_DISK, ERR_MD5,
                                 ERR_HTTP_PERMANENT };
    bool upload = transfer_is_upload(event->transfer);
    event->kind = EVENT_TRANSFERRED;
    event->bytes = 100;
    if (!event->error.code && chance(world, 0.15))
        error_set(&event->error, codes[rng_next(&world->rng) % (upload ? 2 : COUNT(codes))],
                  "bad luck");
    LIST_EACH (need, &event->transfer->needs, struct need, link)
        LIST_EACH (waiter, &need->wait->waiters, struct waiter, link) {
            struct truth *truth = truth_of(world, waiter->task);
            truth->uploaded |= upload && !event->error.code;
            truth->excused |=
                event->error.code == ERR_HTTP_PERMANENT || event->transfer->mismatches > 2;
        }
}

static void answer_stage(struct world *world, struct event *event, bool fresh)
{
    const struct task *task = event->task;
    struct truth *truth = truth_of(world, task);
    ck_assert_int_lt(task->slot, SLOTS_MOST);
    int *tenant = &world->tenants[task->slot];
    event->kind = EVENT_STAGED;
    if (chance(world, 0.02)) {
        error_set(&event->error, ERR_DISK, "full");
    } else if (fresh) {
        ck_assert_msg(*tenant != task_number(task) || !truth->finished, "%s is wiped", task->name);
        *tenant = 0;
        truth->saved = 0;
    } else {
        event->staged.ending.finished = *tenant == task_number(task) && truth->finished;
    }
}

static void answer_exit(struct world *world, struct event *event, const struct pending *pending)
{
    struct truth *truth = truth_of(world, event->task);
    struct ending *ending = &event->ending;
    event->kind = EVENT_EXITED;
    if (pending->stopping || chance(world, 0.05)) {
        ending->kind = ENDED_INTERRUPTED;
        truth->saved += pending->paused ? 0 : (world->now - pending->since) / 2;
        client_post(world->client,
                    &(struct event){ .kind = EVENT_PROGRESS,
                                     .task = event->task,
                                     .progress = { truth->saved + 1, truth->saved + 1 } });
    } else if (chance(world, 0.05)) {
        *ending = (struct ending){ .postponed = true, .delay = 600 };
    } else if (chance(world, 0.03)) {
        ending->code = 1;
        truth->excused = true;
    } else {
        ending->finished = truth->finished = true;
    }
}

static void answer_collect(struct world *world, struct event *event)
{
    event->kind = EVENT_COLLECTED;
    event->harvest.outputs = NEW(struct output);
    event->harvest.outputs->size = truth_of(world, event->task)->finished ? 10 : -1;
    if (chance(world, 0.02))
        error_set(&event->error, ERR_DISK, "full");
}

void world_answer(struct world *world, const struct pending *pending)
{
    struct event event;
    memset(&event, 0, sizeof event);
    event.task = pending->request.subject;
    if (pending->cancelled)
        error_set(&event.error, ERR_CANCELLED, "cancelled");
    switch (pending->request.kind) {
    case READ_MASTER:
        event.kind = EVENT_MASTER_READ;
        if (!event.error.code)
            strings_add(&event.schedulers, "https://scheduler.test/");
        break;
    case CALL_SCHEDULER:
        answer_scheduler(world, &event);
        break;
    case TRANSFER:
        answer_transfer(world, &event);
        break;
    case STAGE:
        answer_stage(world, &event, pending->request.detail);
        break;
    case START:
        answer_exit(world, &event, pending);
        break;
    case COLLECT:
        answer_collect(world, &event);
        break;
    case CLEAR:
        event.kind = EVENT_SLOT_CLEARED;
        event.slot = pending->request.detail;
        world->tenants[event.slot] = 0;
        break;
    default:
        world->real_store.commit(world->real_store.self);
        uv_run(&world->loop, UV_RUN_DEFAULT); /* which posts the event */
        return;
    }
    client_post(world->client, &event);
}
