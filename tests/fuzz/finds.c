/* The faults that fuzzing can find, each as the plainest input that shows it. */
#include "tests/fuzz/world.h"
#include "tests/unit/config/desk.h"

/* Or a project could be attached, and its account file refused at the next start. */
TEST_LOOP(a_url_of_any_length_that_is_taken_is_taken_again_in_canonical_form, 10)
{
    struct error error;
    char *given = text_format("https://%0*d", 225 + _i, 0), *url = url_canonical(given, &error);
    char *again = url ? url_canonical(url, &error) : NULL;
    ck_assert_int_eq(url != NULL, _i < 5);
    ck_assert_pstr_eq(again, url);
    free(again);
    free(url);
    free(given);
}

static const char *const untidy_options[] = {
    "<cc_config><options><ncpus>2</ncpus></options></cc_config></options>",
    "<cc_config><options><ncpus>2</ncpus></OPTIONS></cc_config>",
    "<cc_config><options><ncpus>2</ncpus><device_name>a < b</device_name></options></cc_config>",
    "<cc_config><!-- --flag --><options><ncpus>2</ncpus></options></cc_config>",
};

TEST_LOOP(a_cc_config_that_needs_repair_reaches_a_manager_as_xml, COUNT(untidy_options))
{
    struct desk *desk = desk_new();
    struct world *world = world_new();
    put(OPTIONS_FILE, untidy_options[_i]);
    world_ask(world, "<get_cc_config/>");
    assert_contains(world->reply.data, "<ncpus>2</ncpus>");
    world_free(world);
    desk_free(desk);
}

TEST_LOOP(a_gpu_job_that_claims_any_number_of_cpus_leaves_none_and_loses_no_task, 2)
{
    struct stage *stage = stage_new(4, 1);
    struct project *project = stage_attach(stage, "alpha", 100);
    double cpus = _i ? 1e308 : 3e9;
    struct task *wide = stage_give(stage, project, (struct job_spec){ .cpus = cpus, .gpus = 1 });
    struct task *plain = stage_give(stage, project, (struct job_spec){ 0 });
    ck_assert(stage_has(stage, START, wide) && !stage_has(stage, START, plain));
    stage_finish(stage, wide);
    ck_assert(stage_has(stage, START, plain));
    stage_free(stage);
}

TEST(an_adopted_count_that_would_overflow_starts_again)
{
    struct desk *desk = desk_new();
    struct client *client = client_new(desk->client->log, 1, START_TIME);
    struct error error;
    put("state", "<client_state><project><master_url>https://alpha.test/</master_url>"
                 "<rpc_seqno>2147483647</rpc_seqno><nrpc_failures>-1</nrpc_failures>"
                 "<master_fetch_failures>3</master_fetch_failures></project></client_state>");
    ck_assert(state_read(client, "state", &(struct state_hooks){ 0 }, &error));
    const struct project *project = client_project(client, 0);
    ck_assert(!project->rpc_seqno && !project->contact_failures && project->master_failures == 3);
    client_free(client);
    desk_free(desk);
}
