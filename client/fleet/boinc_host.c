/* The page is written for Gleaner's operations. For a host that runs BOINC, those that can be are
 * made of BOINC's own, and the rest are refused in plain words. */
#include <curl/curl.h>

#include "client/fleet/private.h"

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

static const struct {
    const char *name;
    boinc_operation *perform;
} operations[] = {
    { "get_overview", get_overview },
    { "update_projects", update_projects },
    { "lookup_account", ask_for_account },
    { "create_account", ask_for_account },
};

bool boinc_host_must_adapt(const struct xml_node *request)
{
    return (xml_is(request, "lookup_account") || xml_is(request, "create_account")) &&
           xml_child(request, "password");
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
