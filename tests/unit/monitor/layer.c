/* The monitor counts what passes through the ports, and changes nothing. */
#include "tests/unit/core/stage.h"
#include "tests/unit/monitor/counts.h"

TEST(users_nest_and_the_last_restores_the_ports)
{
    struct stage *stage = stage_new(1, 0);
    struct ports before = stage->client->ports, *ports = &stage->client->ports;
    struct monitor monitor = { .client = stage->client };
    monitor_enable(&monitor);
    monitor_enable(&monitor);
    monitor_disable(&monitor);
    ck_assert(ports->net.transfer != before.net.transfer);
    ck_assert(!ports->journal.task_succeeded && !ports->journal.self);
    ck_assert_int_eq(stage_logged(stage, "journal port has no operation task_succeeded"), 1);
    monitor_disable(&monitor);
    ck_assert_mem_eq(ports, &before, sizeof before);
    monitor_free(&monitor);
    stage_free(stage);
}

TEST(a_call_is_counted_with_its_answer_if_the_monitor_saw_it_begin)
{
    struct stage *stage = stage_new(2, 0);
    struct monitor monitor = { .client = stage->client };
    struct project *project = stage_attach_idle(stage, "alpha", 100);
    struct task *unseen = stage_give(stage, project, (struct job_spec){ 0 });
    monitor_enable(&monitor);
    struct task *seen = stage_give(stage, project, (struct job_spec){ 0 });
    stage_wait(stage, 100);
    stage_finish(stage, unseen);
    ck_assert_int_eq(monitor_counts(&monitor, project, "run", "start").completed, 0);
    monitor_disable(&monitor);
    client_note_clock_step(stage->client, -5000);
    stage_wait(stage, 50);
    stage_finish(stage, seen);
    struct call_counts starts = monitor_counts(&monitor, project, "run", "start");
    ck_assert(starts.calls == 1 && starts.completed == 1);
    ck_assert_double_eq_tol(starts.seconds, 150, 1e-3);
    ck_assert_int_eq(monitor_counts(&monitor, project, "run", "collect").calls, 1);
    monitor_free(&monitor);
    stage_free(stage);
}

static const struct {
    int code, errors;
} endings[] = { { 0, 0 }, { ERR_CANCELLED, 0 }, { ERR_HTTP_TRANSIENT, 1 } };

TEST_LOOP(bytes_and_errors_go_to_their_project, COUNT(endings))
{
    struct stage *stage = stage_new(1, 0);
    struct monitor monitor = { .client = stage->client };
    monitor_enable(&monitor);
    stage->manual[TRANSFER] = true;
    struct project *alpha = stage_attach_idle(stage, "alpha", 100);
    struct project *beta = stage_attach_idle(stage, "beta", 100);
    stage_give(stage, alpha, (struct job_spec){ .input = "in" });
    stage_post(stage, (struct event){ .kind = EVENT_TRANSFERRED,
                                      .transfer = stage_take(stage, TRANSFER, NULL).subject,
                                      .bytes = 700,
                                      .error.code = endings[_i].code });
    struct call_counts moved = monitor_counts(&monitor, alpha, "net", "transfer");
    ck_assert(moved.completed == 1 && moved.bytes == 700);
    ck_assert_int_eq(moved.errors, endings[_i].errors);
    ck_assert_int_eq(monitor_counts(&monitor, beta, "net", "transfer").calls, 0);
    monitor_free(&monitor);
    stage_free(stage);
}
