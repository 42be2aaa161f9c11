#include "client/model/model.h"

#define LOGIN(member, flags) FIELD(struct manager_login, member, IN_FILE | IF_SET | (flags))
const struct field manager_url_fields[] = {
    LOGIN(name, FROM_SERVER | IN_STATE),
    LOGIN(url, IN_STATE),
    LOGIN(send_gui_rpc_info, IN_STATE),
    LOGIN(cookie_required, IN_STATE),
    LOGIN(cookie_failure_url, IN_STATE),
    LOGIN(signing_key, IN_STATE | AS_LINES),
    { 0 },
};

const struct field manager_login_fields[] = {
    LOGIN(authenticator, FROM_SERVER | IN_STATE),
    LOGIN(login, IN_STATE),
    LOGIN(password_hash, IN_STATE),
    LOGIN(previous_host_cpid, IN_STATE),
    LOGIN(next_rpc_time, IN_STATE),
    LOGIN(no_project_notices, FROM_SERVER | IN_STATE),
    LOGIN(dynamic, FROM_SERVER | IN_STATE),
    LOGIN(send_tasks_all, FROM_SERVER | IN_STATE),
    LOGIN(send_tasks_active, FROM_SERVER | IN_STATE),
    LOGIN(user_name, FROM_SERVER | IN_STATE),
    LOGIN(team_name, FROM_SERVER | IN_STATE),
    LOGIN(opaque, FROM_SERVER | IN_STATE | AS_RAW),
    LOGIN(user_keywords, FROM_SERVER | IN_STATE | AS_RAW),
    LOGIN(rss_feeds, FROM_SERVER | IN_STATE | AS_RAW),
    { 0 },
};

#define ACCOUNT(member) FIELD(struct managed_account, member, FROM_SERVER)
const struct field managed_account_fields[] = {
    ACCOUNT(url),
    ACCOUNT(url_signature),
    ACCOUNT(authenticator),
    ACCOUNT(detach),
    ACCOUNT(abort_not_started),
    ACCOUNT(dont_request_more_work),
    ACCOUNT(update),
    ACCOUNT(detach_when_done),
    ACCOUNT(resource_share),
    ACCOUNT(suspend),
    ACCOUNT(no_rsc),
    ACCOUNT(user_avg_ec),
    ACCOUNT(user_total_ec),
    ACCOUNT(cpu_ec),
    ACCOUNT(cpu_time),
    ACCOUNT(gpu_ec),
    ACCOUNT(gpu_time),
    ACCOUNT(njobs_success),
    ACCOUNT(njobs_error),
    { 0 },
};

const struct field manager_reply_fields[] = {
    FIELD(struct manager_reply, signing_key, FROM_SERVER),
    FIELD(struct manager_reply, host_venue, FROM_SERVER),
    FIELD(struct manager_reply, global_preferences, FROM_SERVER),
    FIELD(struct manager_reply, repeat_sec, FROM_SERVER),
    FIELD_AS("message", struct manager_reply, messages, FROM_SERVER),
    FIELD(struct manager_reply, prefs_source, 0),
    FIELD(struct manager_reply, problems, 0),
    { 0 },
};

bool manager_login_is_usable(const struct manager_login *login)
{
    return login->url && (login->authenticator || (login->login && login->password_hash));
}

void manager_login_copy(struct manager_login *to, const struct manager_login *from)
{
    fields_copy(manager_url_fields, IN_FILE, to, from);
    fields_copy(manager_login_fields, IN_FILE, to, from);
}

void manager_login_free(struct manager_login *login)
{
    fields_free(manager_url_fields, login);
    fields_free(manager_login_fields, login);
    *login = (struct manager_login){ 0 };
}

void manager_reply_free(struct manager_reply *reply)
{
    for (size_t i = 0; i < reply->account_count; i++)
        fields_free(managed_account_fields, &reply->accounts[i]);
    free(reply->accounts);
    fields_free(manager_reply_fields, reply);
    manager_login_free(&reply->login);
    free(reply);
}
