/* Reading BOINC's client_state.xml. */
#include <stdio.h>

#include "client/proto/proto.h"
#include "lib/os/os.h"
#include "tests/unit/harness.h"

#define PROJECT                                                                                   \
    "<project><master_url>http://A.test/p</master_url><hostid>7</hostid><rpc_seqno>9</rpc_seqno>" \
    "<project_name>A & B</project_name><resource_share>50</resource_share></project>\n"           \
    "<app><name>a</name></app>\n"                                                                 \
    "<file><name>in</name><status>1</status></file>\n"                                            \
    "<app_version><app_name>a</app_name><version_num>1</version_num></app_version>\n"             \
    "<workunit><name>w</name><app_name>a</app_name><rsc_fpops_est>5</rsc_fpops_est>"              \
    "<file_ref><file_name>in</file_name></file_ref></workunit>\n"
#define RESULT(name, rest)                                                               \
    "<result><name>" name "</name><wu_name>w</wu_name><version_num>1</version_num>" rest \
    "</result>\n"

static struct log messages;

static struct client *read_text(const char *body, const struct state_hooks *hooks,
                                struct error *error)
{
    struct error unused;
    struct scratch directory = scratch_directory();
    char *path = text_format("%s/gleaner-state", directory.path);
    FILE *file = fopen(path, "wb");
    fprintf(file, "<client_state>\n%s</client_state>\n", body);
    fclose(file);
    struct client *client = client_new(&messages, 1, 1e9);
    *error = (struct error){ 0 };
    ck_assert(state_read(client, path, hooks, error) == !error->code);
    fs_remove(directory.path, &unused);
    free(path);
    return client;
}

TEST(projects_and_tasks_come_with_their_progress_and_outcomes)
{
    struct error error;
    struct client *client = read_text(
        PROJECT RESULT("started", "<state>2</state>") RESULT("acked", "<got_server_ack/>") RESULT(
            "failed",
            "<state>3</state><exit_status>4</exit_status><stderr_out><![CDATA[\n"
            "<stderr_txt>\na < b\n</stderr_txt>\n]]></stderr_out>") "<active_task_set><active_task>"
                                                                    "<project_master_url>http://"
                                                                    "a.test/p/</project_master_url>"
                                                                    "<result_name>started</"
                                                                    "result_name><slot>3</slot>"
                                                                    "<checkpoint_elapsed_time>12</"
                                                                    "checkpoint_elapsed_time></"
                                                                    "active_task></active_task_set>"
                                                                    "<user_gpu_request>3</"
                                                                    "user_gpu_request>",
        &(struct state_hooks){ 0 }, &error);
    ck_assert_str_eq(error.text, "");
    const struct project *project = client_find_project(client, "http://a.test/p/");
    ck_assert_str_eq(project_title(project), "A & B");
    ck_assert_int_eq(project->hostid, 7);
    ck_assert_int_eq(project->rpc_seqno, 9);
    ck_assert_double_eq(project->sched.share, 50);
    ck_assert_uint_eq(index_count(&project->tasks), 2);
    const struct task *started = INDEX_FIND(&project->tasks, "started", struct task);
    ck_assert_int_eq(started->slot, 3);
    ck_assert_double_eq(started->checkpoint.elapsed, 12);
    ck_assert(started->workunit.inputs.items[0].file->present);
    const struct task *failed = INDEX_FIND(&project->tasks, "failed", struct task);
    ck_assert_int_eq(failed->failure, RESULT_COMPUTE_ERROR);
    ck_assert_str_eq(failed->stderr_text, "a < b");
    ck_assert_int_eq(client_mode(client, ACTIVITY_GPU), MODE_NEVER);
    client_free(client);
}

static void count_problem(void *context, const struct error *problem)
{
    assert_contains(problem->text, "<result> of line 7");
    ++*(int *)context;
}

TEST(a_bad_record_is_an_error_or_is_left_out)
{
    const char *body =
        PROJECT RESULT("bad", "<report_deadline>soon</report_deadline>") RESULT("good", "");
    struct error error;
    client_free(read_text(body, &(struct state_hooks){ 0 }, &error));
    assert_contains(error.text, "/gleaner-state");
    assert_contains(error.text, "line 7: report_deadline must be a number");

    int problems = 0;
    struct client *client =
        read_text(body, &(struct state_hooks){ &problems, .problem = count_problem }, &error);
    ck_assert_int_eq(problems, 1);
    ck_assert_uint_eq(index_count(&client_project(client, 0)->tasks), 1);
    client_free(client);
}
