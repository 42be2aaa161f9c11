#include "client/store/identity.h"

#include <limits.h>
#include <math.h>

#include "lib/fs.h"
#include "lib/xml_read.h"
#include "lib/xml_write.h"

enum { FILE_LIMIT = 16 << 20, SEQNO_MARGIN = 1000 };

static const struct field identity_fields[] = {
    FIELD(struct project, hostid, IN_FILE),
    FIELD(struct project, code_sign_key, IN_FILE | IF_SET),
    { 0 },
};

char *identity_text(const struct client *client)
{
    struct buf out = { 0 };
    xml_open(&out, "identity");
    xml_real(&out, "time", client->now);
    xml_text(&out, "host_cpid", client->machine.info.host_cpid);
    for (size_t i = 0; i < client_project_count(client); i++) {
        const struct project *project = client_project(client, i);
        xml_open(&out, "project");
        xml_text(&out, "master_url", project->url);
        xml_int(&out, "rpc_seqno", project->rpc_seqno);
        fields_write(identity_fields, IN_FILE, project, &out);
        xml_close(&out, "project");
    }
    xml_close(&out, "identity");
    return buf_take(&out);
}

/* A server minds only a sequence number that goes back, and requests are seconds apart. */
static void restore_project(struct project *project, const struct xml_node *node, double age)
{
    struct error ignored;
    double seqno = 0;
    text_to_real(xml_child_text(node, "rpc_seqno"), &seqno);
    if (!project->hostid)
        fields_read(identity_fields, IN_FILE, project, node, &ignored);
    project->rpc_seqno =
        (int)fmin(fmax(seqno + age, project->rpc_seqno) + SEQNO_MARGIN, INT_MAX / 2);
}

void identity_restore(struct client *client)
{
    static const struct xml_dialect dialect = { .root = "identity" };
    struct error ignored;
    struct buf text = { 0 };
    struct xml_reader *reader = xml_reader_new(&dialect);
    fs_read(IDENTITY_FILE, FILE_LIMIT, &text, &ignored);
    const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, &ignored);
    double written = client->now;
    text_to_real(xml_child_text(root, "time"), &written);
    if (*xml_child_text(root, "host_cpid"))
        text_set(&client->machine.info.host_cpid, xml_child_text(root, "host_cpid"));
    XML_EACH (node, root) {
        struct project *project = client_find_project(client, xml_child_text(node, "master_url"));
        if (project)
            restore_project(project, node, fabs(client->now - written));
    }
    xml_reader_free(reader);
    buf_free(&text);
    client_save_all(client);
}
