/* Writes what managers and client_state.xml are both told of a project. */
#include "client/proto/private.h"

void project_xml_write(const struct client *client, const struct project *project, unsigned view,
                       struct buf *out)
{
    const struct manager_login *login = &client->manager.login;
    struct account_info account = project->account;
    if (account.cpid_time <= 0)
        account.cpid_time = account.user_create_time;
    /* A manager such as Science United gives its hosts accounts that have made-up names. */
    if (view & IN_GUI && project->managed && login->dynamic && login->user_name) {
        account.user_name = login->user_name;
        account.team_name = login->team_name;
    }
    fields_write_timed(project_fields, view, project, client->wall_offset, out);
    fields_write(account_info_fields, view & IN_GUI ? view : IN_STORE, &account, out);
    xml_real(out, "rec_time", client_wall_now(client));
    xml_real(out, "disk_share", disk_share_of(client, project));
    if (view & IN_GUI || !strstr(text_or_empty(project->unparsed_xml), "<desired_disk_usage>"))
        xml_real(out, "desired_disk_usage", 0);
    if (project->manager_share >= 0)
        xml_real(out, "ams_resource_share_new", project->manager_share);
    for (int r = 0; r < client->workload.resource_count; r++) {
        backoff_xml_write(client, project, r, out);
        if (project->sched.rsc[r].barred_by_preferences)
            xml_text(out, "no_rsc_pref", client->workload.resources[r].name);
    }
}
