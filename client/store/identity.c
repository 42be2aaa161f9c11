/* Writes the spare copy of the host's identity, and restores from it what the database has lost. */
#include <limits.h>
#include <math.h>

#include "client/store/private.h"
#include "lib/xml/xml.h"

enum { FILE_LIMIT = 16 << 20, SEQNO_MARGIN = 1000 };

char *identity_text(const struct client *client)
{
    struct buf out = { 0 };
    xml_open(&out, "identity");
    xml_real(&out, "time", client_wall_now(client));
    xml_text(&out, "host_cpid", client->machine.info.host_cpid);
    EACH_PROJECT (project, client) {
        xml_open(&out, "project");
        xml_text(&out, "master_url", project->url);
        xml_int(&out, "rpc_seqno", project->rpc_seqno);
        xml_int(&out, "hostid", project->hostid);
        xml_text(&out, "code_sign_key", project->code_sign_key);
        xml_close(&out, "project");
    }
    xml_close(&out, "identity");
    return buf_take(&out);
}

char *seqno_text(const struct client *client)
{
    struct buf out = { 0 };
    EACH_PROJECT (project, client)
        buf_printf(&out, "%d %d %s\n", project->hostid, project->rpc_seqno, project->url);
    return buf_take(&out);
}

void identity_outdate(double time)
{
    struct error ignored;
    if (time > fmax(fs_time(IDENTITY_FILE), fs_time(SEQNO_FILE)) &&
        fs_remove(IDENTITY_FILE, &ignored))
        fs_remove(SEQNO_FILE, &ignored);
}

/* Raises the projects' sequence numbers to those in SEQNO_FILE. Returns whether any was lower. */
static bool raise_seqnos(struct client *client)
{
    struct error ignored;
    struct strings lines = { 0 };
    bool behind = false;
    text_file_read_lines(SEQNO_FILE, &lines, &ignored);
    for (size_t i = 0; i < lines.count; i++) {
        char *at = lines.items[i];
        long hostid = strtol(at, &at, 10), seqno = strtol(at, &at, 10);
        struct project *project = client_find_project(client, text_trim(at));
        if (project && (project->hostid == hostid || !project->hostid) &&
            seqno > project->rpc_seqno && seqno < INT_MAX / 2) {
            command_restore_project(project, 0, NULL, (int)seqno);
            behind = true;
        }
    }
    strings_free(&lines);
    return behind;
}

static struct project *project_of(const struct client *client, const struct xml_node *node)
{
    return client_find_project(client, xml_child_text(node, "master_url"));
}

static bool lacks_a_hostid(const struct client *client, const struct xml_node *root)
{
    XML_EACH (node, root) {
        const struct project *project = project_of(client, node);
        if (project && !project->hostid && strtol(xml_child_text(node, "hostid"), NULL, 10))
            return true;
    }
    return false;
}

static void restore_project(struct project *project, const struct xml_node *node, double age)
{
    double seqno = 0;
    int hostid = 0;
    text_to_real(xml_child_text(node, "rpc_seqno"), &seqno);
    text_to_int(xml_child_text(node, "hostid"), &hostid);
    seqno = fmin(fmax(seqno + age, project->rpc_seqno) + SEQNO_MARGIN, INT_MAX / 2);
    command_restore_project(project, hostid, xml_child_text(node, "code_sign_key"), (int)seqno);
}

static void restore(struct client *client, const struct xml_node *root)
{
    double written = client_wall_now(client);
    text_to_real(xml_child_text(root, "time"), &written);

    XML_EACH (node, root)
        if (project_of(client, node))
            restore_project(project_of(client, node), node,
                            fabs(client_wall_now(client) - written));
    command_restore_host(client, xml_child_text(root, "host_cpid"));
}

bool identity_review(struct client *client, bool known_loss)
{
    static const struct xml_dialect dialect = { .root = "identity" };
    struct error ignored;
    struct buf text = { 0 };
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root = fs_read(IDENTITY_FILE, FILE_LIMIT, &text, &ignored)
                                      ? xml_reader_finish(reader, text.data, text.size, &ignored)
                                      : NULL;
    bool lost = raise_seqnos(client) || known_loss || lacks_a_hostid(client, root);
    if (lost)
        restore(client, root);
    xml_reader_free(reader);
    buf_free(&text);
    return lost;
}
