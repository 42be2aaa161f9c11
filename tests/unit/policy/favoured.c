/* Jobs that the user wants to run next. */
#include "tests/unit/policy/arrange.h"

static void favour(struct stage *stage, struct task *task)
{
    struct error error;
    ck_assert(command_favour_task(stage->client, task, true, &error));
    stage_settle(stage);
}

TEST_LOOP(it_takes_the_next_place_whatever_the_shares_and_cuts_no_slice_short, 2)
{
    struct stage *stage = stage_new(1, _i);
    struct job_spec spec = { .seconds = HOUR, .gpus = _i };
    struct project *first = join(stage, "alpha", 1000, 0), *last = join(stage, "beta", 1, 1e6);
    struct task *runner = queue_jobs(stage, first, 3, spec);
    queue_jobs(stage, last, 3, spec);
    struct task *wanted = queue_jobs(stage, last, 1, spec);
    favour(stage, wanted);
    ck_assert(runner->job.running && !wanted->job.running);
    ck_assert_int_eq(run_wait_reason(&stage->client->workload, &wanted->job), WAIT_NEXT);
    stage_finish(stage, runner);
    ck_assert(wanted->job.running && running(first) == 0);
    stage_wait(stage, 2 * stage->client->workload.slice);
    stage_report(stage, wanted, (struct progress){ .checkpoint_cpu_time = 100 });
    ck_assert_msg(wanted->job.running, "it keeps its place past its slice");
    stage_free(stage);
}

TEST(a_wide_one_starts_when_the_first_place_comes_free)
{
    struct stage *stage = stage_new(4, 0);
    struct project *narrow = join(stage, "alpha", 100, 0), *wide = join(stage, "beta", 100, 0);
    queue_jobs(stage, narrow, 8, (struct job_spec){ .seconds = HOUR });
    struct task *wanted =
        queue_jobs(stage, wide, 1, (struct job_spec){ .seconds = HOUR, .cpus = 3 });
    favour(stage, wanted);
    ck_assert_int_eq(running(narrow), 4);
    stage_finish(stage, a_running_task(narrow));
    ck_assert(wanted->job.running && running(narrow) == 1);
    stage_free(stage);
}

TEST(several_run_in_the_order_in_which_they_were_asked_for)
{
    struct stage *stage = stage_new(1, 0);
    struct project *project = join(stage, "alpha", 100, 0);
    struct task *tasks[4];
    for (size_t i = 0; i < COUNT(tasks); i++)
        tasks[i] = queue_jobs(stage, project, 1, (struct job_spec){ .seconds = HOUR });
    favour(stage, tasks[3]);
    favour(stage, tasks[2]);
    stage_finish(stage, tasks[0]);
    ck_assert(tasks[3]->job.running);
    stage_finish(stage, tasks[3]);
    ck_assert(tasks[2]->job.running);
    stage_free(stage);
}
