/* The targets for what servers say. */
#include "tests/fuzz/world.h"

static void take_reply(struct world *world, const struct buf *input)
{
    struct project *project = world->project;
    struct event event = { .kind = EVENT_REPLY, .project = project, .reply = NULL };
    struct reply_reader *reader = reply_reader_new(project);
    if (reply_reader_feed(reader, input->data, input->size, &event.error))
        event.reply = reply_reader_finish(reader, &event.error);
    reply_reader_free(reader);
    stage_take(world->stage, CALL_SCHEDULER, project);
    stage_post(world->stage, event);
}

/* The second time, the client knows its records, and has results to be acknowledged. */
static void scheduler_reply(const struct buf *input)
{
    struct world *world = world_new();
    take_reply(world, input);
    world->stale = true;
    world_live(world);
    if (stage_has(world->stage, CALL_SCHEDULER, world->project))
        take_reply(world, input);
    world_ask(world, "<get_notices/>");
    world_free(world);
}

static void account_reply(const struct buf *input)
{
    struct world *world = world_new();
    world_ask(world, "<lookup_account><url>https://beta.test/</url></lookup_account>");
    world_ask(world, "<get_project_config><url>https://beta.test/</url></get_project_config>");
    world_answer(world, input);
    world_ask(world, "<lookup_account_poll/>");
    assert_lacks(world->reply.data, "<success/>\n</boinc");
    world_ask(world, "<get_project_config_poll/>");
    world_free(world);
}

/* Twice, so that what the first reply left in the manager's files is read and sent back. */
static void manager_reply(const struct buf *input)
{
    struct world *world = world_new();
    world_ask(world, "<acct_mgr_rpc><url>https://manager.test/</url><name>n</name>"
                     "<password>p</password></acct_mgr_rpc>");
    world_answer(world, input);
    world_ask(world, "<acct_mgr_rpc><use_config_file/></acct_mgr_rpc>");
    world_answer(world, input);
    world_ask(world, "<acct_mgr_rpc_poll/>");
    world_live(world);
    world_free(world);
}

static void rss(const struct buf *input)
{
    struct world *world = world_new();
    text_set(&world->project->feeds, "<rss_feed><url>https://alpha.test/news</url></rss_feed>");
    world_step(world);
    ck_assert(world->feeds.calls == 1);
    world_answer(world, input);
    world_ask(world, "<get_notices/>");
    world_free(world);
}

const struct target server_targets[] = {
    { "scheduler_reply", scheduler_reply },
    { "account_reply", account_reply },
    { "manager_reply", manager_reply },
    { "rss", rss },
    { 0 },
};
