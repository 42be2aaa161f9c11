/* The world's slots and processes. An app goes on from whatever checkpoint its slot holds, as a
 * real one would. Unlike the real port, this one trusts the core with a slot that names another
 * task. */
#include <math.h>

#include "tests/unit/histories/world.h"

#define MEASURED_AFTER 60.0
#define CARD_PART 0.25

static struct truth *truth_of(struct world *world, const struct task *task)
{
    return &world->tasks[task_number(task->name)];
}

static double work_done(const struct world *world, const struct pending *run)
{
    return run->worked + (run->paused ? 0 : world->now - run->ran_since);
}

double app_next_event(struct world *world, const struct pending *run)
{
    const struct task *task = run->request.subject;
    double left = run->measured ? truth_of(world, task)->spec.seconds - work_done(world, run)
                                : MEASURED_AFTER;
    return run->stopping || run->killed || !run->ran_since ? world->now + 1
           : run->paused                                   ? INFINITY
                                                           : world->now + fmax(left, 1);
}

void app_signal(struct world *world, struct pending *run, enum task_signal signal)
{
    run->worked = run->ran_since ? work_done(world, run) : 0;
    run->ran_since = run->ran_since ? world->now : 0;
    run->stopping |= signal >= SIGNAL_QUIT;
    run->paused = signal == SIGNAL_PAUSE;
    run->due = app_next_event(world, run);
}

static bool host_refuses(const struct world *world, struct error *error)
{
    int code = suffers(world, SHORTAGE)    ? ERR_SHORTAGE
               : suffers(world, DISK_FULL) ? ERR_DISK
               : suffers(world, READ_ONLY) ? ERR_WRITE
                                           : 0;
    return code && !error_set(error, code, "the host refuses");
}

static struct bad_file find_bad_file(const struct world *world, const struct task *task)
{
    struct file *file = task->workunit.inputs.count ? task->workunit.inputs.items[0].file : NULL;
    enum input_state state =
        file ? world->inputs[project_number(task->project)][file->name[0] - 'a'] : INTACT;
    return (struct bad_file){ state == INTACT ? NULL : file, state == DAMAGED };
}

void app_answer_stage(struct world *world, struct event *event, bool fresh)
{
    const struct task *task = event->task;
    struct true_slot *slot = &world->slots[task->slot];
    if (task->slot == SLOTS_MOST - 1)
        violate(world, "it takes slots without end");
    if (host_refuses(world, &event->error))
        return;
    event->staged.renewed = !fresh && !slot->label;
    if ((fresh || !slot->label) && slot->stuck) {
        event->staged.stuck = !error_set(&event->error, ERR_WRITE, "it is a mount point");
        return;
    }
    if (fresh || !slot->label) {
        *slot = (struct true_slot){ 0 };
        truth_of(world, task)->output = 0;
    }
    event->staged.ending.finished = slot->finished;
    if (!slot->finished && !(event->staged.bad = find_bad_file(world, task)).file && !slot->label)
        slot->label = task_number(task->name);
}

static void report(struct world *world, struct task *task, struct progress progress)
{
    client_post(world->client,
                &(struct event){ .kind = EVENT_PROGRESS, .task = task, .progress = progress });
}

/* The card has memory for three tasks, and they do not slow each other, so sharing it wins. */
void app_poll(struct world *world)
{
    struct card_use use = { 0 };
    for (const struct pending *run = world->pending; run < world->pending + world->pending_count;
         run++) {
        struct task *task = run->request.subject;
        if (run->request.kind != START || !run->measured)
            continue;
        const struct job_spec *spec = &truth_of(world, task)->spec;
        double done = work_done(world, run);
        use.part += spec->gpus * CARD_PART;
        report(world, task,
               (struct progress){ done * spec->cpus, .fraction = fmin(done / spec->seconds, 1) });
    }
    if (use.part > 0)
        client_post(world->client, &(struct event){ .kind = EVENT_CARD_USE, .card_use = use });
}

static void save_checkpoint(struct world *world, const struct pending *run)
{
    struct task *task = run->request.subject;
    struct true_slot *slot = &world->slots[task->slot];
    if (!slot->label || suffers(world, DISK_FULL) || !run->measured)
        return;
    slot->saved = work_done(world, run);
    report(world, task,
           (struct progress){ slot->saved, slot->saved,
                              fmin(slot->saved / truth_of(world, task)->spec.seconds, 1) });
}

static void end_work(struct world *world, struct task *task, struct ending *ending)
{
    struct true_slot *slot = &world->slots[task->slot];
    struct truth *truth = truth_of(world, task);
    ending->disk_full = suffers(world, DISK_FULL);
    ending->host_trouble = suffers(world, READ_ONLY) ? ERR_WRITE : 0;
    ending->slot_lost = !slot->label;
    ending->bad = find_bad_file(world, task);
    ending->cpu_time = truth->spec.seconds;
    bool mishap =
        ending->disk_full || ending->host_trouble || ending->slot_lost || ending->bad.file;
    truth->mishaps += mishap;
    ending->code = mishap || truth->nature == CRASHES;
    if (!ending->code) {
        ending->finished = slot->finished = true;
        truth->output = slot->answer;
    }
}

bool app_answer_start(struct world *world, struct event *event, struct pending *run)
{
    struct task *task = event->task;
    struct true_slot *slot = &world->slots[task->slot];
    const struct truth *truth = truth_of(world, task);
    if (!run->ran_since) {
        if (host_refuses(world, &event->error))
            return true;
        if (slot->finished)
            violate(world, "%s is run again, though its slot has its result", task->name);
        slot->has_run = true;
        slot->answer = slot->answer ? slot->answer : task_number(task->name);
        run->ran_since = world->now;
        run->worked = slot->saved;
    } else if (run->stopping || run->killed) {
        event->ending.kind = run->killed ? ENDED_INTERRUPTED : ENDED_BY_ITSELF;
        save_checkpoint(world, run);
        return true;
    } else if (!run->measured) {
        run->measured = true;
        save_checkpoint(world, run);
        report(world, task,
               (struct progress){
                   .memory = truth->nature == USES_TOO_MUCH ? 15.9e9 : truth->spec.memory / 2 });
    } else {
        end_work(world, task, &event->ending);
        return true;
    }
    run->due = app_next_event(world, run);
    return false;
}

void app_answer_collect(struct world *world, struct event *event)
{
    if (host_refuses(world, &event->error))
        return;
    event->outputs.files = NEW(struct output);
    event->outputs.files->size = truth_of(world, event->task)->output ? 10 : -1;
    event->outputs.out_of_reach = !world->slots[event->task->slot].label;
}

void app_answer_clear(struct world *world, struct event *event)
{
    if (world->slots[event->slot].stuck || suffers(world, SHORTAGE))
        error_set(&event->error, ERR_WRITE, "it cannot be removed");
    else
        world->slots[event->slot] = (struct true_slot){ 0 };
}
