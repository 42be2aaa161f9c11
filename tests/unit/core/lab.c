#include "tests/unit/core/lab.h"

#include <math.h>

static void place(void *self, struct task *task, const struct processor_set *from,
                  const struct processor_set *to)
{
    (void)self, (void)task;
    ck_assert(memcmp(from, to, sizeof *to) != 0);
}

struct project *lab_supply(struct lab *lab, const char *name, int tasks, struct job_spec spec)
{
    struct project *project = stage_attach(lab->stage, name, 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < tasks; i++)
        stage_offer(lab->stage, reply, spec);
    stage_reply(lab->stage, project, reply);
    return project;
}

struct lab *lab_with_cards(int cpus, int cards, struct job_spec spec, const double *curve)
{
    struct lab *lab = NEW(struct lab);
    *lab = (struct lab){ stage_new(cpus, cards), .cpu_use = 0.5, .card_part = 0.02 };
    memcpy(lab->curve, curve, sizeof lab->curve);
    lab->stage->client->ports.run.place = place;
    lab->project = lab_supply(lab, "alpha", spec.seconds < 100 ? TASKS : 40, spec);
    return lab;
}

struct lab *lab_new(int cpus, struct job_spec spec, const double *curve)
{
    return lab_with_cards(cpus, spec.gpus > 0, spec, curve);
}

void lab_free(struct lab *lab)
{
    stage_free(lab->stage);
    free(lab);
}

struct version *lab_version(const struct lab *lab)
{
    return LIST_FIRST(&lab->project->versions, struct version, link);
}

struct tuning *lab_tuning(const struct lab *lab)
{
    return lab_version(lab)->tuning.of_device[0];
}

int lab_running(const struct lab *lab)
{
    return stage_count(lab->project, TASK_RUNNING);
}

int lab_count_on(const struct lab *lab, uint64_t devices, enum task_state state)
{
    int count = 0;
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        count +=
            task->project == lab->project && task->job.devices == devices && task->state == state;
    return count;
}

static double *done_by(struct lab *lab, const struct task *task)
{
    return &lab->done[task->record.id % (int64_t)COUNT(lab->done)];
}

void lab_end_process(struct lab *lab, struct task *task, struct ending ending)
{
    stage_post(lab->stage, (struct event){ .kind = EVENT_EXITED, .task = task, .ending = ending });
}

static void answer_requests(struct lab *lab)
{
    struct stage *stage = lab->stage;
    while (stage_has(stage, START, NULL) || stage_has(stage, SIGNAL, NULL)) {
        bool starts = stage_has(stage, START, NULL);
        struct request request = stage_take(stage, starts ? START : SIGNAL, NULL);
        struct task *task = request.subject;
        lab->starts += starts;
        if (starts) {
            *done_by(lab, task) = 0;
            stage_post(stage, (struct event){ .kind = EVENT_STARTED, .task = task, .pid = 1 });
        } else if (request.detail == SIGNAL_QUIT || request.detail == SIGNAL_ABORT) {
            lab->lost += *done_by(lab, task);
            lab_end_process(lab, task, (struct ending){ 0 });
        }
    }
}

static double speed_of(const struct lab *lab, const struct task *task)
{
    double tasks = lab_count_on(lab, task->job.devices, TASK_RUNNING) +
                   (lab->other ? lab->neighbours * stage_count(lab->other, TASK_RUNNING) : 0);
    int last = 0;
    while (last + 1 < CURVE_LENGTH && last + 1 < tasks && lab->curve[last + 1] > 0)
        last++;
    bool is_placed = task->tuning.placement.cpus_allowed && lab->placed_speed > 0;
    return lab->curve[last] / fmax(tasks, 1) * (is_placed ? lab->placed_speed : 1);
}

void lab_tick(struct lab *lab)
{
    struct client *client = lab->stage->client;
    struct card_use use = { .display = lab->display };
    answer_requests(lab);
    stage_wait(lab->stage, 1);
    bool polls = ++lab->clock % 10 == 0;
    LIST_EACH (task, &client->slotted, struct task, link) {
        use.part += task_has_process(task) && task->job.devices <= 1 ? lab->card_part : 0;
        if (task->state != TASK_RUNNING)
            continue;
        double speed = task->project == lab->project ? speed_of(lab, task) : 1;
        double fraction = (*done_by(lab, task) += speed) * task->job.queue->flops / task->job.fpops;
        struct event event = { .kind = EVENT_PROGRESS, .task = task };
        lab->work += task->project == lab->project ? speed : 0;
        event.progress =
            (struct progress){ .cpu_time = lab->cpu_use * job_elapsed(&task->job, client->now),
                               .fraction = lab->is_mute ? 0 : fmin(fraction, 1) };
        if (fraction >= 1 - SLACK)
            event = (struct event){ .kind = EVENT_EXITED,
                                    .task = task,
                                    .ending = { .finished = true,
                                                .cpu_time = event.progress.cpu_time } };
        if (polls || event.kind == EVENT_EXITED)
            client_post(client, &event);
    }
    if (lab->clock % 9 == 0 && use.part > 0 && client->machine.devices.count)
        client_post(client, &(struct event){ .kind = EVENT_CARD_USE, .card_use = use });
    stage_settle(lab->stage);
    answer_requests(lab);
}

void lab_run_for(struct lab *lab, int seconds)
{
    while (seconds-- > 0)
        lab_tick(lab);
}

struct lab *lab_shared_card(void)
{
    struct lab *lab = lab_new(16, ON_GPU(10000), CURVE(1, 1.7, 1.9, 2));
    lab_run_for(lab, 700);
    ck_assert_int_eq(lab_running(lab), 4);
    return lab;
}

struct task *lab_running_task(const struct lab *lab)
{
    LIST_EACH (task, &lab->stage->client->slotted, struct task, link)
        if (task->state == TASK_RUNNING)
            return task;
    ck_abort_msg("no task runs");
    return NULL;
}
