/* Container and VirtualBox tasks, as the core sees them. */
#include "tests/unit/core/stage.h"

static struct stage *stage;
static struct project *project;

static void describe(enum runtime_kind kind, struct runtime_status status)
{
    client_describe_runtime(stage->client, kind, &status);
    stage_settle(stage);
}

static void begin(int cpus, int gpus)
{
    stage = stage_new(cpus, gpus);
    stage->client->settings.own.allow_virtualbox = true;
    describe(RUNTIME_CONTAINER, (struct runtime_status){ .version = "4.3.1" });
    describe(RUNTIME_VM, (struct runtime_status){ .version = "7.2.22" });
    project = stage_attach(stage, "alpha", 100);
}

static struct task *give(const char *plan_class)
{
    return stage_give(stage, project, (struct job_spec){ .plan_class = plan_class });
}

TEST(a_request_waits_for_the_trial_but_not_for_long)
{
    stage = stage_new(1, 0);
    describe(RUNTIME_CONTAINER, (struct runtime_status){ .on_trial = true });
    project = stage_attach(stage, "alpha", 100);
    ck_assert(!stage_has(stage, CALL_SCHEDULER, project));
    stage_wait(stage, 30);
    while (stage_has(stage, CALL_SCHEDULER, project))
        stage_reply(stage, project, NULL);
    describe(RUNTIME_CONTAINER, (struct runtime_status){ .version = "4.3.1" });
    ck_assert_msg(stage_has(stage, CALL_SCHEDULER, project), "it is not asked again");
    stage_free(stage);
}

TEST(a_request_for_gpu_work_rules_containers_out_and_one_for_the_cpu_alone_follows)
{
    begin(1, 1);
    int with = 0, without = 0;
    while (stage_has(stage, CALL_SCHEDULER, project)) {
        const struct fetch_order *order = &project->contact.order;
        bool takes = client_takes_containers(stage->client, order);
        ck_assert(!takes || order_resources(order) == 1U << CPU);
        ++*(takes ? &with : &without);
        ck_assert_int_lt(with + without, 8);
        stage_reply(stage, project, NULL);
    }
    ck_assert(with > 0 && without > 0);
    struct task *task =
        stage_give(stage, project, (struct job_spec){ .gpus = 1, .plan_class = "docker_cuda" });
    ck_assert(task->state == TASK_READY && !task->failure);
    ck_assert_int_eq(stage_logged(stage, "no container a GPU"), 1);
    stage_free(stage);
}

TEST(a_task_waits_for_its_runtime_and_quits_when_that_goes)
{
    stage = stage_new(1, 0);
    project = stage_attach(stage, "alpha", 100);
    struct task *task = give("docker");
    ck_assert_int_eq(task->state, TASK_READY);
    describe(RUNTIME_CONTAINER, (struct runtime_status){ .version = "4.3.1" });
    ck_assert_int_eq(task->state, TASK_RUNNING);
    describe(RUNTIME_CONTAINER, (struct runtime_status){ 0 });
    ck_assert_int_eq(stage_take(stage, SIGNAL, task).detail, SIGNAL_QUIT);
    stage_exit(stage, task, (struct ending){ 0 });
    ck_assert(task->state == TASK_READY && !task->failure);
    stage_free(stage);
}

TEST(a_failed_trial_ends_no_task_that_runs_and_lets_none_start)
{
    begin(2, 0);
    struct task *finishing = give("docker"), *interrupted = give("docker");
    describe(RUNTIME_CONTAINER, (struct runtime_status){ .fault = { "the disk is full" } });
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 2);
    ck_assert(!stage_has(stage, SIGNAL, finishing) && !stage_has(stage, SIGNAL, interrupted));
    stage_finish(stage, finishing);
    ck_assert(finishing->state > TASK_STOPPING && !finishing->failure);
    stage_exit(stage, interrupted, (struct ending){ ENDED_INTERRUPTED });
    stage_wait(stage, HOUR);
    ck_assert(interrupted->state == TASK_READY && !interrupted->failure);
    describe(RUNTIME_CONTAINER, (struct runtime_status){ .version = "4.3.1" });
    ck_assert_int_eq(interrupted->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(a_container_is_paused_in_memory_and_keeps_its_totals_through_a_restart)
{
    begin(1, 0);
    struct task *task = give("docker");
    task->workunit.rsc_fpops_bound = 1000 * FLOPS;
    stage_wait(stage, 900);
    stage_report(stage, task, (struct progress){ .cpu_time = 890, .checkpoint_cpu_time = 890 });
    command_suspend_task(stage->client, task, true);
    stage_settle(stage);
    ck_assert_int_eq(task->state, TASK_PAUSED);
    command_suspend_task(stage->client, task, false);
    stage_exit(stage, task, (struct ending){ ENDED_INTERRUPTED });
    ck_assert(task->state == TASK_RUNNING && task->cpu_time == 890);
    ck_assert_int_eq(stage_logged(stage, "Of its 900 seconds of work"), 1);
    stage_wait(stage, 900);
    stage_report(stage, task, (struct progress){ .cpu_time = 1780, .checkpoint_cpu_time = 1780 });
    ck_assert_msg(!task->failure, "the lost work counts towards its limit");
    stage_free(stage);
}

TEST_LOOP(a_postponement_backs_off_to_an_hour_and_fails_nothing_before_the_deadline, 2)
{
    begin(1, 0);
    struct task *task = give(_i ? "docker" : "vbox64");
    for (int round = 0; round < 150; round++) {
        stage_report(
            stage, task,
            (struct progress){ .cpu_time = round + 1, .checkpoint_cpu_time = _i * (round + 1) });
        stage_exit(stage, task, (struct ending){ .postponed = true, .delay = DAY });
        double delay = task->timer.key - stage->client->now;
        ck_assert_double_eq(delay, round < 6 ? 60 << round : HOUR);
        stage_wait(stage, delay);
        ck_assert_int_eq(task->state, TASK_RUNNING);
    }
    stage_exit(stage, task, (struct ending){ .postponed = true, .delay = DAY });
    command_suspend_task(stage->client, task, true);
    command_suspend_task(stage->client, task, false);
    stage_settle(stage);
    ck_assert_int_eq(task->state, TASK_RUNNING);
    stage_free(stage);
}

TEST(machines_start_one_at_a_time_and_keep_to_the_hosts_limit)
{
    begin(4, 0);
    stage->client->settings.own.max_virtual_machines = 2;
    struct task *first = give("vbox64");
    give("vbox64");
    give("vbox64");
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 1);
    stage_wait(stage, 600);
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 2);
    stage_finish(stage, first);
    ck_assert_int_eq(stage_count(project, TASK_RUNNING), 2);
    stage_free(stage);
}

TEST_LOOP(the_cpu_limit_caps_a_container_and_is_left_to_a_machines_wrapper, 2)
{
    begin(1, 0);
    client_allow_caps(stage->client);
    struct prefs *prefs = &stage->client->settings.prefs;
    prefs->cpu_usage_limit = prefs->niu_cpu_usage_limit = 25;
    struct settings settings = stage->client->settings;
    stage->client->settings = settings_default();
    client_configure(stage->client, &settings);
    struct task *task = give(_i ? "docker" : "vbox64");
    stage_wait(stage, 10);
    ck_assert(stage_has(stage, CAP, task) == _i && !stage_has(stage, SIGNAL, task));
    stage_free(stage);
}
