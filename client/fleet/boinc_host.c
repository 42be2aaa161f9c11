/* The page is written for Gleaner's operations. For a host that runs BOINC, those that can be are
 * made of BOINC's own, and the rest are refused in plain words. */
#include <curl/curl.h>

#include "client/fleet/private.h"

void copy_children(const struct xml_node *record, const char *const *names, struct buf *out)
{
    XML_EACH (node, record)
        if (xml_name_is_listed(names, node->name))
            xml_tree(out, node);
}

static bool get_overview(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                         struct error *error)
{
    (void)request;
    const struct xml_node *overview = rpc_overview(rpc, error);
    if (overview)
        xml_tree(out, overview);
    return overview != NULL;
}

static bool update_projects(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                            struct error *error)
{
    (void)request, (void)out;
    const struct xml_node *projects = rpc_call(rpc, "get_project_status", "projects", error);
    XML_EACH (project, projects) {
        xml_text(&rpc->arguments, "project_url", xml_child_text(project, "master_url"));
        if (!rpc_call(rpc, "project_update", "success", error))
            return false;
    }
    return projects != NULL;
}

/* BOINC counts failed contacts and tasks together, and gives the cause only in its log. A project
 * that has answered and has named no user has probably refused the key. */
static bool get_project_status(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                               struct error *error)
{
    (void)request;
    const struct xml_node *projects = rpc_call(rpc, "get_project_status", "projects", error);
    xml_open(out, "projects");
    XML_EACH (project, projects) {
        double contact = xml_child_number(project, "last_rpc_time");
        xml_open(out, "project");
        XML_EACH (node, project)
            xml_tree(out, node);
        if (rpc_integer(project, "nrpc_failures") || rpc_integer(project, "master_fetch_failures"))
            rpc_write_message(rpc, out, "failure",
                              M_("a contact or a task has failed; the host's log says why"));
        else if (contact > 0 && !rpc_integer(project, "userid") &&
                 !*xml_child_text(project, "user_name"))
            rpc_write_message(
                rpc, out, "failure",
                M_("the project has not accepted the account; the host's log says why"));
        xml_close(out, "project");
    }
    xml_close(out, "projects");
    return projects != NULL;
}

/* The page sends an account's password, percent-encoded, since browsers have no MD5. BOINC wants
 * the hash, and the password itself must not cross an unencrypted link. */
static bool ask_for_account(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                            struct error *error)
{
    (void)out;
    XML_EACH (node, request)
        if (!xml_is(node, "password"))
            xml_tree(&rpc->arguments, node);
    char *password = curl_easy_unescape(NULL, xml_child_text(request, "password"), 0, NULL);
    struct hex128 hash =
        md5_of_account(text_or_empty(password), xml_child_text(request, "email_addr"));
    curl_free(password);
    xml_text(&rpc->arguments, "passwd_hash", hash.text);
    return rpc_call(rpc, request->name, NULL, error) != NULL;
}

/* The page shows a forecast before it saves some changes, and can save them without one. */
static bool preview_nothing(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                            struct error *error)
{
    (void)request, (void)error;
    xml_open(out, "preview");
    rpc_write_message(rpc, out, "failure", M_("that host runs BOINC"));
    xml_close(out, "preview");
    return true;
}

static const struct {
    const char *name;
    boinc_operation *perform;
} operations[] = {
    { "get_overview", get_overview },           { "get_project_status", get_project_status },
    { "update_projects", update_projects },     { "find_results", boinc_find_results },
    { "find_history", boinc_find_history },     { "get_task_info", boinc_get_task_info },
    { "get_settings", boinc_get_settings },     { "set_setting", boinc_set_settings },
    { "set_settings", boinc_set_settings },     { "get_setting_groups", boinc_get_setting_groups },
    { "get_app_limits", boinc_get_app_limits }, { "set_app_limits", boinc_set_app_limits },
    { "preview_change", preview_nothing },      { "preview_change_poll", preview_nothing },
    { "lookup_account", ask_for_account },      { "create_account", ask_for_account },
};

bool boinc_host_must_adapt(const struct xml_node *request)
{
    bool is_for_account = xml_is(request, "lookup_account") || xml_is(request, "create_account");
    return (is_for_account && xml_child(request, "password")) ||
           xml_is(request, "get_project_status");
}

bool boinc_host_perform(struct rpc *rpc, const struct xml_node *request, struct buf *out,
                        struct error *error)
{
    for (size_t i = 0; i < COUNT(operations); i++)
        if (xml_is(request, operations[i].name))
            return operations[i].perform(rpc, request, out, error);
    return error_set(error, ERR_NO_OPERATION,
                     _("That host runs BOINC, which cannot do this. It needs Gleaner there"));
}

bool boinc_host_has_done(const struct xml_node *root, struct error *error)
{
    int status = 0;
    return !text_to_int(xml_child_text(root, "status"), &status) || status == 0 ||
           error_set(error, status, _("BOINC answers with its error %d"), status);
}
