/* The commands that wait while the daemon talks to a project or an account manager. */
#include "client/boinccmd/command.h"

#define FIRST_PAUSE 0.002
#define LONGEST_PAUSE 0.25

enum { ERR_NO_ACCOUNT = -136 };

/* The pauses between polls. They begin short, so that a quick answer is seen at once, and then
 * grow. */
struct wait {
    double pause, total;
};

static void wait_more(struct wait *wait)
{
    wait->pause = wait->pause > 0 ? wait->pause * 1.3 : FIRST_PAUSE;
    wait->pause = wait->pause < LONGEST_PAUSE ? wait->pause : LONGEST_PAUSE;
    wait->total += wait->pause;
    uv_sleep((unsigned)(wait->pause * 1000));
}

/* An error number in BOINC's words, which scripts look for. */
static const char *outcome_text(int code)
{
    static const struct {
        int code;
        const char *text;
    } words[] = {
        { -107, N_("connect() failed") },
        { -112, N_("unexpected XML tag or syntax") },
        { -113, N_("can't resolve hostname") },
        { ERR_NO_ACCOUNT, N_("no database rows found in lookup/enumerate") },
        { -137, N_("database lookup not unique") },
        { -183, N_("project down") },
        { -184, N_("transient HTTP error") },
        { -188, N_("bad username") },
        { -189, N_("invalid URL") },
        { -199, "retry" },
        { -204, N_("operation in progress") },
        { -205, N_("bad email address") },
        { -206, N_("bad password") },
        { -207, N_("email already registered") },
        { -208, N_("account creation disabled") },
        { -224, N_("permanent HTTP error") },
        { -242, N_("This project requires to consent to its terms of use") },
    };
    for (size_t i = 0; i < COUNT(words); i++)
        if (words[i].code == code)
            return words[i].text;
    return N_("unknown error");
}

static bool fail_as(struct command_run *run, int code, const struct xml_node *outcome)
{
    const char *detail =
        xml_child_text(outcome, xml_child(outcome, "message") ? "message" : "error_msg");
    run_say(run, "poll status: %s\n", outcome_text(code));
    const char *plain = xml_child_text(outcome, "explanation");
    struct buf told = { 0 };
    if (*plain && !strstr(plain, detail))
        buf_printf(&told, ": %s (%s)", plain, detail);
    else if (*plain || *detail)
        buf_printf(&told, ": %s", *plain ? plain : detail);
    error_set(&run->error, code % 256 ? code : ERR_REFUSED, "%s (%d)%s",
              code == ERR_NO_ACCOUNT ? _("no such account") : _(outcome_text(code)), code,
              buf_text(&told));
    buf_free(&told);
    return false;
}

/* Polls until the outcome is known. `preamble` is printed before each status, as BOINC does. */
static const struct xml_node *await(struct command_run *run, const char *operation,
                                    const char *preamble)
{
    char poll[64];
    snprintf(poll, sizeof poll, "%s_poll", operation);
    run_say(run, "%s", preamble);
    for (struct wait wait = { 0 };; wait_more(&wait)) {
        const struct xml_node *root = run_call(run, poll, NULL);
        if (!root || (!root->child && !error_set(&run->error, ERR_XML, _("the reply is empty"))))
            return NULL;
        int code = (int)xml_child_number(root->child, "error_num");
        if (!code && xml_is(root->child, "error"))
            code = ERR_REFUSED;
        if (code != ERR_IN_PROGRESS)
            return !code || fail_as(run, code, root->child) ? root->child : NULL;
        if (wait.total <= 0)
            run_say(run, "poll status: %s\n%s", outcome_text(code), preamble);
    }
}

bool perform_project_config(struct command_run *run)
{
    return project_add_site(run, "url", run->invocation->arguments[0]) &&
           run_call(run, "get_project_config", "success") &&
           run_show(run, await(run, "get_project_config", ""));
}

bool perform_account(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    const char *operation = run->invocation->command->name;
    if (!project_add_site(run, "url", arguments[0]))
        return false;
    struct hex128 hash = md5_of_account(arguments[2], arguments[1]);
    xml_text(&run->rpc.arguments, "email_addr", arguments[1]);
    xml_text(&run->rpc.arguments, "passwd_hash", hash.text);
    if (arguments[3])
        xml_text(&run->rpc.arguments, "user_name", arguments[3]);
    if (!run_call(run, operation, "success"))
        return false;
    run_say(run, "status: Success\n");
    const struct xml_node *account = await(run, operation, "");
    if (account && !*xml_child_text(account, "authenticator"))
        return error_set(&run->error, ERR_XML, _("the project's answer holds no account key"));
    return run_show(run, account);
}

static bool start_manager_call(struct command_run *run, const char *const login[3])
{
    static const char *const elements[] = { "url", "name", "password" };
    xml_flag(&run->rpc.arguments, "use_config_file", !login);
    for (size_t i = 0; login && i < COUNT(elements); i++)
        xml_text(&run->rpc.arguments, elements[i], login[i]);
    return run_call(run, "acct_mgr_rpc", "success") != NULL;
}

/* The login is a URL, a name and a password. If it is NULL, the daemon uses the one that it has. */
static bool call_manager(struct command_run *run, const char *const login[3])
{
    const struct xml_node *reply =
        start_manager_call(run, login) ? await(run, "acct_mgr_rpc", "polling for reply\n") : NULL;
    if (xml_child(reply, "message"))
        run_say(run, "Messages from account manager:\n");
    XML_EACH (node, reply)
        if (xml_is(node, "message") && !run->invocation->json) {
            text_add_printable(&run->out, node->text);
            buf_putc(&run->out, '\n');
        }
    return reply != NULL;
}

bool perform_join_manager(struct command_run *run)
{
    return call_manager(run, run->invocation->arguments);
}

bool perform_quit_manager(struct command_run *run)
{
    return start_manager_call(run, (const char *const[3]){ "", "", "" });
}

bool perform_manager(struct command_run *run)
{
    const char *const *arguments = run->invocation->arguments;
    bool attach = text_equal(arguments[0], "attach");
    if (attach ? !arguments[3] : arguments[1] != NULL)
        return error_set(&run->error, ERR_USAGE,
                         _("--acct_mgr takes attach URL NAME PASSWORD, info, sync or detach"));
    if (text_equal(arguments[0], "info"))
        return perform_call(run);
    if (text_equal(arguments[0], "detach"))
        return perform_quit_manager(run);
    return call_manager(run, attach ? arguments + 1 : NULL);
}

static bool has_failed(const struct xml_node *project)
{
    return xml_child_number(project, "nrpc_failures") > 0 ||
           xml_child_number(project, "master_fetch_failures") > 0;
}

static bool has_accepted_key(const struct xml_node *project)
{
    return xml_child_number(project, "hostid") > 0 || xml_child_number(project, "userid") > 0;
}

static bool first_contact_is_over(const struct xml_node *project)
{
    return !project || has_accepted_key(project) || has_failed(project) ||
           (xml_child_number(project, "last_rpc_time") > 0 &&
            !xml_child(project, "scheduler_rpc_in_progress") &&
            xml_child_number(project, "sched_rpc_pending") <= 0);
}

/* The project's latest alert since message `seqno`, or with `any` its latest message; else "". */
static const char *latest_message(struct command_run *run, const struct xml_node *project,
                                  const char *seqno, bool any)
{
    const char *said = "";
    xml_text(&run->rpc.arguments, "seqno", seqno);
    const struct xml_node *messages = run_call(run, "get_messages", "msgs");
    XML_EACH (message, messages) {
        const char *from = xml_child_text(message, "project");
        bool ours = text_equal(from, xml_child_text(project, "master_url")) ||
                    (*from && text_equal(from, xml_child_text(project, "project_name")));
        if (ours && (any || is_alert(message) || strstr(xml_child_text(message, "body"), " key")))
            said = xml_child_text(message, "body");
    }
    return said;
}

/* A project that refuses the key is detached again, so that the right key can be tried. A scheduler
 * gives no error number for that, so its message is the only sign. */
static bool check_first_contact(struct command_run *run, const struct xml_node *project,
                                const char *seqno)
{
    if (!project)
        return error_set(&run->error, ERR_REFUSED, _("the daemon has dropped the project"));
    if (has_accepted_key(project))
        return true;
    const char *said = latest_message(run, project, seqno, false);
    if (message_refuses_key(said)) {
        xml_text(&run->rpc.arguments, "project_url", xml_child_text(project, "master_url"));
        return run_call(run, "project_detach", "success") &&
               error_set(&run->error, ERR_AUTHENTICATOR,
                         _("the project refuses this account key, and is not attached: %.250s"),
                         said);
    }
    if (!*said && !has_failed(project))
        return true;
    return error_set(&run->error, ERR_CONNECT,
                     _("the project is attached, but the first contact failed, and the daemon will "
                       "try again: %.300s"),
                     *said ? said : latest_message(run, project, seqno, true));
}

static bool await_first_contact(struct command_run *run, const char *url, const char *seqno)
{
    for (struct wait wait = { 0 }; wait.total < run->invocation->patience; wait_more(&wait)) {
        const struct xml_node *projects = run_call(run, "get_project_status", "projects");
        if (!projects)
            return false;
        const struct xml_node *project = NULL;
        XML_EACH (each, projects)
            if (url_same_project(xml_child_text(each, "master_url"), url))
                project = each;
        if (first_contact_is_over(project))
            return check_first_contact(run, project, seqno);
    }
    buf_puts(&run->notes, _("The project is attached, but has not answered yet, so the key is "
                            "unchecked.\n"));
    return true;
}

bool perform_attach(struct command_run *run)
{
    const struct xml_node *seqno = run_call(run, "get_message_count", "seqno");
    char *url = seqno ? url_canonical(run->invocation->arguments[0], &run->error) : NULL;
    if (!url)
        return false;
    xml_text(&run->rpc.arguments, "project_url", url);
    xml_text(&run->rpc.arguments, "authenticator", run->invocation->arguments[1]);
    xml_text(&run->rpc.arguments, "project_name", "");
    bool ok =
        run_call(run, "project_attach", "success") && await_first_contact(run, url, seqno->text);
    free(url);
    return ok;
}
