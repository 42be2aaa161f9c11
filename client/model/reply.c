#include "client/model/model.h"

#define REPLY(name, member) FIELD_AS(name, struct reply, member, FROM_SERVER)
const struct field reply_fields[] = {
    REPLY("hostid", hostid),
    REPLY("request_delay", request_delay),
    REPLY("next_rpc_delay", next_rpc_delay),
    REPLY("project_is_down", project_is_down),
    REPLY("ended", ended),
    REPLY("strict_memory_bound", strict_memory_bound),
    REPLY("verify_files_on_app_start", verify_files),
    REPLY("non_cpu_intensive", non_cpu_intensive),
    REPLY("code_sign_key", code_sign_key),
    REPLY("code_sign_key_signature", code_sign_key_signature),
    REPLY("delete_file_info", unsticky),
    REPLY("no_rsc_apps", no_apps),
    REPLY("global_preferences", global_prefs),
    REPLY("project_preferences", project_prefs),
    REPLY("gui_urls", gui_urls),
    REPLY("master_url", master_url),
    REPLY("rss_feeds", feeds),
    REPLY("message_ack", message_ack),
    REPLY("send_full_workload", send_full_workload),
    REPLY("send_job_log", send_job_log),
    REPLY("send_time_stats_log", send_time_stats_log),
    FIELD(struct reply, old_project_prefs, 0),
    FIELD(struct reply, trickle_urls, 0),
    FIELD(struct reply, messages, 0),
    FIELD(struct reply, notices, 0),
    FIELD(struct reply, problems, 0),
    FIELD(struct reply, acks, 0),
    FIELD(struct reply, aborts, 0),
    FIELD(struct reply, aborts_if_unstarted, 0),
    { 0 },
};

const struct field offered_task_fields[] = {
    FIELD(struct offered_task, platform, FROM_SERVER),
    FIELD(struct offered_task, plan_class, FROM_SERVER),
    FIELD(struct offered_task, version_num, FROM_SERVER),
    { 0 },
};

struct reply *reply_new(const struct project *project)
{
    struct reply *reply = NEW(struct reply);
    fields_copy(account_info_fields, EVERYWHERE, &reply->account, &project->account);
    fields_copy(project_prefs_fields, EVERYWHERE, &reply->prefs, &project->prefs);
    text_set(&reply->old_project_prefs, project->prefs_xml);
    reply->send_full_workload = project->send_full_workload;
    return reply;
}

void reply_add_workunit(struct reply *reply, struct workunit *workunit)
{
    if (!workunit->name || index_find(&reply->workunits, workunit->name)) {
        workunit_free(workunit);
        return;
    }
    struct offered_workunit *offered = NEW(struct offered_workunit);
    offered->workunit = *workunit;
    index_add(&reply->workunits, &offered->entry, offered->workunit.name);
    *workunit = (struct workunit){ 0 };
}

void reply_free(struct reply *reply)
{
    if (!reply)
        return;
    for (size_t i = 0; i < reply->app_count; i++)
        if (reply->apps[i])
            app_free(reply->apps[i]);
    for (size_t i = 0; i < reply->file_count; i++)
        if (reply->files[i])
            file_free(reply->files[i]);
    for (size_t i = 0; i < reply->version_count; i++)
        if (reply->versions[i])
            version_free(reply->versions[i]);
    for (size_t i = 0; i < reply->task_count; i++) {
        if (reply->tasks[i].task)
            task_free(reply->tasks[i].task);
        fields_free(offered_task_fields, &reply->tasks[i]);
    }
    INDEX_EACH (offered, &reply->workunits, struct offered_workunit) {
        index_remove(&reply->workunits, &offered->entry);
        workunit_free(&offered->workunit);
        free(offered);
    }
    for (size_t i = 0; i < reply->trickle_count; i++) {
        free(reply->trickles[i].task);
        free(reply->trickles[i].body);
    }
    free(reply->trickles);
    file_refs_free(&reply->project_files);
    free(reply->apps);
    free(reply->files);
    free(reply->versions);
    free(reply->tasks);
    fields_free(reply_fields, reply);
    fields_free(account_info_fields, &reply->account);
    fields_free(project_prefs_fields, &reply->prefs);
    free(reply);
}
