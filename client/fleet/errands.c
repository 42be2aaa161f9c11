/* What each kind of errand says to a host. Whatever the host answers is parsed and written anew, so
 * that it cannot add to the reply around it. */
#include "client/fleet/private.h"

enum { SUMMARY_LIMIT = 256 << 10, REMARKS_MOST = 8 };

/* These belong to the link itself, or would give the browser a way into the host or the hosts that
 * it manages in turn. */
static const char *const kept_back[] = {
    "auth1",         "auth2",       "get_auth_id",  "start_tls",          "link_log_in",
    "get_page_code", "page_log_in", "page_log_out", "set_remote_control", "get_hosts",
    "add_host",      "remove_host", "call_host",    "act_on_hosts",       NULL,
};

/* The reader is the caller's to free. */
static const struct xml_node *parse_request(struct xml_reader **reader, const char *request,
                                            struct error *error)
{
    static const struct xml_dialect dialect = { 0 };
    char *text = text_format("<request>%s</request>", request);
    *reader = xml_reader_new(&dialect);
    const struct xml_node *root = xml_reader_finish(*reader, text, strlen(text), error);
    free(text);
    if (root && root->child && !root->child->next && !strchr(request, RPC_END) &&
        !strstr(request, "</request") && !strstr(request, "</boinc_gui_rpc_request"))
        return root->child;
    if (root)
        error_set(error, ERR_INVALID, _("the request must be the element of one operation"));
    return NULL;
}

bool request_check(const char *request, struct error *error)
{
    struct xml_reader *reader = NULL;
    const struct xml_node *element = parse_request(&reader, request, error);
    bool ok = element && (!xml_name_is_listed(kept_back, element->name) ||
                          error_set(error, ERR_INVALID, _("%s is not passed on to another host"),
                                    element->name));
    xml_reader_free(reader);
    return ok;
}

bool errand_changes_host(const struct errand *errand)
{
    return errand->request && !text_starts(errand->request, "<get_") &&
           !text_starts(errand->request, "<find_");
}

static bool refuse_login(struct error *error)
{
    return error_set(error, ERR_AUTHENTICATOR, _("the host wants its password"));
}

/* acct_mgr_info is a small query that both daemons answer only after a login. */
static bool check_rights(struct rpc *rpc, struct error *error)
{
    if (rpc_call(rpc, "acct_mgr_info", "acct_mgr_info", error))
        return true;
    return error->code == ERR_AUTHENTICATOR && refuse_login(error);
}

static void write_device(const struct xml_node *device, struct buf *out)
{
    static const char *const kept[] = { "name", "model", "instances", "busy", NULL };
    xml_open(out, "device");
    copy_children(device, kept, out);
    xml_close(out, "device");
}

/* The overview without each running task, and with only the first reasons and alerts. */
static void write_summary(const struct xml_node *overview, struct buf *out)
{
    size_t reasons = 0, alerts = 0;
    xml_open(out, "overview");
    XML_EACH (node, overview) {
        size_t *count = xml_is(node, "reason") ? &reasons : xml_is(node, "alert") ? &alerts : NULL;
        if (xml_is(node, "device"))
            write_device(node, out);
        else if (!count || ++*count <= REMARKS_MOST)
            xml_tree(out, node);
    }
    xml_close(out, "overview");
}

static bool poll_host(struct rpc *rpc, struct buf *out, struct error *error)
{
    const struct xml_node *overview = rpc_overview(rpc, error);
    const struct xml_node *status =
        overview ? rpc_call(rpc, "get_cc_status", "cc_status", error) : NULL;
    if (!status)
        return error->code == ERR_AUTHENTICATOR && refuse_login(error);
    write_summary(overview, out);
    xml_tree(out, status);
    return out->size <= SUMMARY_LIMIT ||
           error_set(error, ERR_TOO_BIG, _("the host's overview is over %d KB"),
                     SUMMARY_LIMIT >> 10);
}

static bool forward(struct rpc *rpc, const char *request, const struct xml_node *element,
                    struct buf *out, struct error *error)
{
    if (!rpc->tls && boinc_host_must_adapt(element))
        return boinc_host_perform(rpc, element, out, error);
    const struct xml_node *root = rpc_exchange(rpc, request, error);
    if (!root)
        return false;
    if (!rpc_is_refusal(root, error)) {
        XML_EACH (node, root)
            xml_tree(out, node);
        return boinc_host_has_done(root, error);
    }
    if (error->code == ERR_NO_OPERATION && rpc->tls)
        return error_set(error, ERR_NO_OPERATION,
                         _("The Gleaner on that host is too old to do this"));
    if (error->code == ERR_NO_OPERATION)
        return boinc_host_perform(rpc, element, out, error);
    return xml_child(root, "unauthorized") && refuse_login(error);
}

bool errand_perform(struct rpc *rpc, struct errand *errand)
{
    if (errand->kind == ERRAND_CHECK)
        return check_rights(rpc, &errand->error);
    if (errand->kind == ERRAND_POLL)
        return poll_host(rpc, &errand->reply, &errand->error);
    struct xml_reader *reader = NULL;
    const struct xml_node *element = parse_request(&reader, errand->request, &errand->error);
    bool ok = element && forward(rpc, errand->request, element, &errand->reply, &errand->error);
    xml_reader_free(reader);
    return ok;
}
