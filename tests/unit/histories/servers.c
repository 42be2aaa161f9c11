/* The world's schedulers and file servers. They resend what a host neither lists nor reports. */
#include "tests/unit/histories/world.h"

enum { MISHAPS_BORNE = 3 }; /* after so many lost runs, the client takes the task for the cause */

static void take_report(struct world *world, const struct task *task)
{
    int number = task_number(task->name);
    struct truth *truth = &world->tasks[number];
    bool is_sound = truth->nature == SOUND && !truth->excused && truth->mishaps <= MISHAPS_BORNE;
    if (truth->acked_in == world->runs || truth->forgotten)
        violate(world, "%s is reported twice", task->name);
    else if (task_result_state(task) == RESULT_UPLOADED && truth->uploaded != number)
        violate(world, "%s is reported as a success with the answer of task%d", task->name,
                truth->uploaded);
    else if (task_result_state(task) != RESULT_UPLOADED && is_sound)
        violate(world, "%s is sound, and reported as an error: %s", task->name, task->message);
    truth->reported = true;
}

static void offer(struct world *world, struct reply *reply, int number)
{
    struct truth *truth = &world->tasks[number];
    int made = world->stage->jobs_made;
    world->stage->jobs_made = number - 1;
    stage_offer(world->stage, reply, truth->spec);
    world->stage->jobs_made = made > number ? made : number;
    reply->tasks[reply->task_count - 1].task->job.deadline = truth->deadline;
    truth->forgotten = false;
    truth->acked_in = 0;
}

static void resend(struct world *world, const struct project *project, struct reply *reply)
{
    for (int number = 1; number <= world->stage->jobs_made; number++) {
        const struct truth *truth = &world->tasks[number];
        if (!truth->reported && truth->project == project_number(project) &&
            !task_numbered(world, number))
            offer(world, reply, number);
    }
}

static void offer_new(struct world *world, const struct project *project, struct reply *reply,
                      bool on_gpu)
{
    static const char *const inputs[] = { "a", "b", "c", "d", NULL };
    for (double left = project->contact.order.resources[on_gpu].seconds; left > 0;) {
        int number = world->stage->jobs_made + 1;
        if (number == TASKS_MOST) {
            violate(world, "it fetches without end");
            return;
        }
        struct truth *truth = &world->tasks[number];
        *truth = (struct truth){ project_number(project),
                                 SOUND,
                                 { .seconds = rng_between(&world->rng, HOUR / 4, 4 * HOUR),
                                   .cpus = on_gpu ? 0.2 : 1,
                                   .gpus = on_gpu,
                                   .memory = rng_between(&world->rng, 0, 2e9),
                                   .input = inputs[rng_next(&world->rng) % COUNT(inputs)],
                                   .has_output = true },
                                 world->now + 20 * DAY };
        left -= truth->spec.seconds;
        if (left <= 0) {
            truth->nature = world->next_nature;
            world->next_nature = SOUND;
        }
        if (truth->nature == DECLARES_TOO_MUCH) {
            truth->spec.memory = 40e9;
            truth->deadline = world->now + 2 * DAY;
        }
        offer(world, reply, number);
    }
}

void server_answer_call(struct world *world, struct event *event)
{
    struct project *project = event->project;
    int *seqno = &world->seqnos[project_number(project)];
    if (project->contact.seqno < *seqno)
        violate(world, "the sequence number goes back");
    *seqno = project->contact.seqno + 1;
    struct reply *reply = reply_new(project);
    bool is_lost = suffers(world, LOSSY);
    reply->request_delay = 7;
    reply->server_time = world->now;
    size_t left = project->contact.reported;
    LIST_EACH (task, &project->reportable, struct task, link) {
        if (!left--)
            break;
        take_report(world, task);
        strings_add(&reply->acks, task->name);
        if (!is_lost && !project->sched.resetting)
            world->tasks[task_number(task->name)].acked_in = world->runs;
    }
    resend(world, project, reply);
    for (int r = 0; world->has_work && r < 2; r++)
        offer_new(world, project, reply, r);
    if (is_lost) {
        reply_free(reply);
        error_set(&event->error, ERR_HTTP_TRANSIENT, "the reply was lost");
    } else {
        event->reply = reply;
    }
}

void server_answer_transfer(struct world *world, struct event *event)
{
    const struct file *file = event->transfer->file;
    event->bytes = 100;
    if (suffers(world, SHORTAGE)) {
        error_set(&event->error, ERR_SHORTAGE, "no descriptor");
    } else if (transfer_is_upload(event->transfer)) {
        struct truth *truth = &world->tasks[task_number(file->name)];
        if (!truth->uploaded && !(truth->uploaded = truth->output))
            error_set(&event->error, ERR_NOT_FOUND, "no such file");
        else if (suffers(world, LOSSY))
            error_set(&event->error, ERR_HTTP_TRANSIENT, "the reply was lost");
    } else if (suffers(world, DISK_FULL) || suffers(world, READ_ONLY)) {
        error_set(&event->error, suffers(world, DISK_FULL) ? ERR_DISK : ERR_WRITE, "cannot write");
    } else {
        world->inputs[project_number(file->project)][file->name[0] - 'a'] = INTACT;
    }
}
