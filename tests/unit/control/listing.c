/* Long replies, written in parts while the queue changes. */
#include "client/control/listing.h"
#include "tests/unit/core/stage.h"

enum { TASKS = 40 };

static struct project *attach_with_tasks(struct stage *stage, const char *name)
{
    struct project *project = stage_attach(stage, name, 100);
    struct reply *reply = reply_new(project);
    for (int i = 0; i < TASKS; i++)
        stage_offer(stage, reply, (struct job_spec){ 0 });
    stage_reply(stage, project, reply);
    return project;
}

static struct listing *begin(const struct stage *stage, enum listing_kind kind)
{
    struct buf tail = { 0 };
    buf_puts(&tail, "<tail/>");
    return listing_new(&(struct viewer){ stage->client, "/data", false }, kind, &tail);
}

static int count(const char *text, const char *format, const char *name)
{
    char *part = text_format(format, name);
    int found = 0;
    for (; (text = strstr(text, part)); text++)
        found++;
    free(part);
    return found;
}

TEST_LOOP(the_size_of_the_parts_changes_nothing, 2)
{
    struct stage *stage = stage_new(1, 0);
    attach_with_tasks(stage, "alpha");
    attach_with_tasks(stage, "beta");
    struct listing *at_once = begin(stage, (enum listing_kind)_i);
    struct listing *in_parts = begin(stage, (enum listing_kind)_i);
    struct buf whole = { 0 }, parts = { 0 };
    ck_assert(!listing_write(at_once, &whole, SIZE_MAX));
    for (size_t before = 0; listing_write(in_parts, &parts, parts.size + 1); before = parts.size)
        ck_assert_uint_lt(parts.size - before, whole.size / 10);
    ck_assert(text_equal(whole.data, parts.data));
    ck_assert_int_eq(count(whole.data, "<%s>", "result"), (int){ 2 * TASKS });
    ck_assert_int_eq(count(whole.data, "<%s>", "workunit"), _i == LISTING_STATE ? 2 * TASKS : 0);
    ck_assert_str_eq(strrchr(whole.data, '<'), "<tail/>");
    listing_free(at_once);
    listing_free(in_parts);
    buf_free(&whole);
    buf_free(&parts);
    stage_free(stage);
}

static void retire_some(struct stage *stage, struct project *project, struct rng *rng)
{
    if (!stage_has(stage, CALL_SCHEDULER, project))
        command_update(stage->client, project);
    struct reply *reply = reply_new(project);
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->slot == NO_SLOT && rng_next(rng) % 8 == 0) {
            command_abort_task(stage->client, task);
            strings_add(&reply->acks, task->name);
        }
    stage_offer(stage, reply, (struct job_spec){ 0 });
    stage_settle(stage);
    stage_reply(stage, project, reply);
}

TEST_LOOP(tasks_and_projects_may_come_and_go_between_parts, 20)
{
    struct rng rng = { (uint64_t)_i };
    struct stage *stage = stage_new(1, 0);
    struct project *alpha = attach_with_tasks(stage, "alpha");
    struct project *beta = attach_with_tasks(stage, "beta");
    int64_t last_id = stage->client->last_id;
    struct listing *listing = begin(stage, LISTING_STATE);
    struct buf out = { 0 };
    for (int part = 0; listing_write(listing, &out, out.size + 2000); part++) {
        retire_some(stage, alpha, &rng);
        if (part == _i) {
            command_detach(stage->client, beta);
            if (stage_has(stage, CALL_SCHEDULER, beta))
                stage_reply(stage, beta, NULL);
        }
    }
    INDEX_EACH (task, &alpha->tasks, struct task) {
        int expected = task->record.id <= last_id;
        ck_assert_int_eq(count(out.data, "<result>\n<name>%s<", task->name), expected);
        ck_assert_int_eq(count(out.data, "<workunit>\n<name>%s<", task->workunit.name), expected);
    }
    ck_assert_uint_lt(index_count(&alpha->tasks), TASKS);
    assert_contains(out.data, "<tail/>");
    listing_free(listing);
    buf_free(&out);
    stage_free(stage);
}
