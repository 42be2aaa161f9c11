/* Prints the listings whose records are not numbered, such as messages, modes and proxy settings.
 */
#include "client/boinccmd/print.h"
#include "client/boinccmd/shape.h"
#include "lib/boinc/boinc.h"

/* clang-format off */
#define PRINTER(name, ...)                                   \
    void name(const struct xml_node *reply, struct buf *out) \
    {                                                        \
        static const struct piece pieces[] = { __VA_ARGS__, END("\n") }; \
        add_pieces(out, reply, pieces);                      \
    }

PRINTER(print_count, { "Greatest message sequence number: ", "seqno", AS_INT })
PRINTER(print_version,
        { "Client version: ", "major", AS_INT }, { ".", "minor", AS_INT }, { ".", "release", AS_INT })
PRINTER(print_account, { "account key: ", "authenticator", AS_TEXT })
PRINTER(print_manager,
        { "Account manager info:\n   Name: ", "acct_mgr_name", AS_TEXT },
        { "\n   URL: ", "acct_mgr_url", AS_TEXT })
PRINTER(print_proxy,
        { "HTTP server name: ", "http_server_name", AS_TEXT },
        { "\nHTTP server port: ", "http_server_port", AS_INT },
        { "\nHTTP user name: ", "http_user_name", AS_TEXT },
        { "\nSOCKS server name: ", "socks_server_name", AS_TEXT },
        { "\nSOCKS server port: ", "socks_server_port", AS_INT },
        { "\nSOCKS5 user name: ", "socks5_user_name", AS_TEXT },
        { "\nno proxy hosts: ", "no_proxy", AS_TEXT })

static const struct piece old_task[] = {
    { "task ", "result_name", AS_TEXT },
    { ":\n   project URL: ", "project_url", AS_TEXT },
    { "\n   app name: ", "app_name", AS_TEXT },
    { "\n   exit status: ", "exit_status", AS_INT },
    { "\n   elapsed time: ", "elapsed_time", AS_REAL },
    { " sec\n   task completed: ", "completed_time", AS_STAMP },
    { "\n   acked by project: ", "create_time", AS_STAMP },
    END("\n"),
};

/* clang-format on */

static const char *const modes[] = { "unknown", "always", "according to prefs", "never",
                                     "unknown" };
static const char *const network_states[] = { "online", "need connection", "don't need connection",
                                              "reference site lookup pending", "unknown" };
static const char *const priorities[] = { "unknown", "low", "user notification", "internal error",
                                          "unknown" };

void print_project_config(const struct xml_node *reply, struct buf *out)
{
    buf_printf(out, "uses_username: %d\nname: ", xml_child_flag(reply, "uses_username"));
    text_add_printable(out, xml_child_text(reply, "name"));
    buf_printf(out, "\nmin_passwd_length: %.0f\n",
               xml_child(reply, "min_passwd_length") ? xml_child_number(reply, "min_passwd_length")
                                                     : 6);
}

void print_urls(const struct xml_node *reply, struct buf *out)
{
    XML_EACH (project, reply) {
        text_add_printable(out, xml_child_text(project, "master_url"));
        buf_putc(out, '\n');
    }
}

void print_old_tasks(const struct xml_node *reply, struct buf *out)
{
    XML_EACH (task, reply)
        add_pieces(out, task, old_task);
}

void print_traffic(const struct xml_node *reply, struct buf *out)
{
    XML_EACH (day, reply) {
        date_write(out, "%d-%b-%Y", xml_child_number(day, "when") * 86400);
        buf_printf(out, ": %.0f bytes uploaded, %.0f bytes downloaded\n",
                   xml_child_number(day, "up"), xml_child_number(day, "down"));
    }
}

void print_messages(const struct xml_node *reply, struct buf *out)
{
    XML_EACH (message, reply) {
        buf_printf(out, "%.0f: ", xml_child_number(message, "seqno"));
        date_write(out, STAMP_FORMAT, xml_child_number(message, "time"));
        add_printable(out, " (%s) [%s] ", WORD_FOR(priorities, xml_child_number(message, "pri")),
                      xml_child_text(message, "project"));
        add_lines(out, xml_child_text(message, "body"));
        buf_putc(out, '\n');
    }
}

void print_notices(const struct xml_node *reply, struct buf *out)
{
    XML_EACH (notice, reply)
        if (xml_child_number(notice, "seqno") >= 0) {
            buf_printf(out, "%.0f: ", xml_child_number(notice, "seqno"));
            date_write(out, "(" STAMP_FORMAT ") ", xml_child_number(notice, "create_time"));
            add_lines(out, xml_child_text(notice, xml_child(notice, "plain_text") ? "plain_text"
                                                                                  : "description"));
            buf_putc(out, '\n');
        }
}

static double activity_number(const struct xml_node *status, const char *activity, const char *part)
{
    char *name = text_format("%s_%s", activity, part);
    double value = xml_child_number(status, name);
    free(name);
    return value;
}

void print_modes(const struct xml_node *reply, struct buf *out)
{
    static const char *const activities[][2] = { { "CPU", "task" },
                                                 { "GPU", "gpu" },
                                                 { "Network", "network" } };
    buf_printf(out, "network connection status: %s\n",
               WORD_FOR(network_states, xml_child_number(reply, "network_status")));
    for (size_t i = 0; i < COUNT(activities); i++) {
        const char *key = activities[i][1];
        int reason = (int)activity_number(reply, key, "suspend_reason");
        buf_printf(out,
                   "%s status\n    %s%s\n    current mode: %s\n    perm mode: %s\n"
                   "    perm becomes current in %.0f sec\n",
                   activities[i][0], reason ? "suspended: " : "not suspended",
                   reason ? suspend_reason_text(reason) : "",
                   WORD_FOR(modes, activity_number(reply, key, "mode")),
                   WORD_FOR(modes, activity_number(reply, key, "mode_perm")),
                   activity_number(reply, key, "mode_delay"));
    }
}

/* Writes the shape's members, set or not, as indented XML. */
static void print_settings(const struct member *shape, const char *name,
                           const struct xml_node *record, int depth, struct buf *out)
{
    buf_printf(out, "%*s<%s>\n", 4 * depth, "", name);
    for (const struct member *member = shape; member->element; member++) {
        const char *element = member->element;
        if (member->kind == MEMBER_OBJECT) {
            print_settings(member->shape, element, xml_child(record, element), depth + 1, out);
        } else if (member->kind == MEMBER_LIST) {
            XML_EACH (node, record)
                if (xml_is(node, element))
                    print_settings(member->shape, element, node, depth + 1, out);
        } else {
            buf_printf(out, "%*s<%s>", 4 * depth + 4, "", element);
            if (member->kind == MEMBER_TEXT)
                xml_escape(out, xml_child_text(record, element));
            else if (member->kind == MEMBER_FLAG)
                buf_int(out, xml_child_flag(record, element));
            else
                add_value(out, xml_child_text(record, element),
                          member->kind == MEMBER_INT ? AS_INT : AS_REAL);
            xml_close(out, element);
        }
    }
    buf_printf(out, "%*s</%s>\n", 4 * depth, "", name);
}

void print_app_config(const struct xml_node *reply, struct buf *out)
{
    print_settings(app_config_shape, "app_config", reply, 0, out);
}
