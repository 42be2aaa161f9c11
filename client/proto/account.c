/* Reads and writes account_PROJECT.xml, and reads the project preferences in it. */
#include "client/proto/private.h"

static const char *const account_texts[] = { "master_url", "authenticator", "project_name", NULL };
static const char *const account_blocks[] = { "project_preferences", "gui_urls", NULL };
const struct xml_dialect account_dialect = { "account", account_texts, account_blocks,
                                             XML_FOLD_CASE };

static const struct field account_fields[] = {
    FIELD_AS("master_url", struct account, url, IN_FILE),
    FIELD(struct account, authenticator, IN_FILE),
    FIELD(struct account, project_name, IN_FILE),
    FIELD_AS("project_preferences", struct account, prefs_xml, IN_FILE),
    FIELD(struct account, gui_urls, IN_FILE),
    { 0 },
};

bool account_read(const struct xml_node *root, struct account *account, struct error *error)
{
    if (!fields_read(account_fields, IN_FILE, account, root, error))
        return false;
    if (!account->url || !account->authenticator)
        return error_set(error, ERR_INVALID, _("it has no <%s>"),
                         account->url ? "authenticator" : "master_url");
    char *canonical = url_canonical(account->url, error);
    free(account->url);
    account->url = canonical;
    return canonical != NULL;
}

void account_free(struct account *account)
{
    fields_free(account_fields, account);
    fields_free(project_prefs_fields, &account->prefs);
}

void account_write(const struct project *project, struct buf *out)
{
    xml_open(out, "account");
    xml_text(out, "master_url", project->url);
    xml_text(out, "authenticator", project->authenticator);
    xml_text(out, "project_name", project->account.project_name);
    if (project->prefs_xml)
        xml_raw(out, "project_preferences", project->prefs_xml);
    if (project->gui_urls)
        xml_raw(out, "gui_urls", project->gui_urls);
    xml_close(out, "account");
}

char *account_path(const struct project *project)
{
    return text_format("account_%s.xml", project->escaped);
}

const struct xml_node *venue_find(const struct xml_node *parent, const char *venue)
{
    if (!text_is_empty(venue))
        XML_EACH (node, parent)
            if (xml_is(node, "venue") && text_equal(node->attribute, venue))
                return node;
    return NULL;
}

void barred_resources_read(const struct xml_node *block, struct strings *names)
{
    if (xml_child_flag(block, "no_cpu"))
        strings_add(names, "CPU");
    EACH_GPU_VENDOR (vendor)
        if (vendor->barred && xml_child_flag(block, vendor->barred))
            strings_add(names, vendor->type);
}

bool project_prefs_read(const char *xml, const char *venue, struct project_prefs *prefs,
                        struct error *error)
{
    static const char *const blocks[] = { "project_specific", NULL };
    static const struct xml_dialect dialect = { "project_preferences", NULL, blocks,
                                                XML_FOLD_CASE };
    struct project_prefs read = { .resource_share = 100 };
    bool ok = true;
    if (xml) {
        struct buf text = { 0 };
        xml_raw(&text, dialect.root, xml);
        struct xml_reader *reader = xml_reader_new(&dialect);
        const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, error);
        const struct xml_node *block = venue_find(root, venue);
        block = block ? block : root;
        barred_resources_read(block, &read.no_rsc);
        ok = root && fields_read(project_prefs_fields, IN_FILE, &read, block, error);
        xml_reader_free(reader);
        buf_free(&text);
    }
    if (ok)
        fields_copy(project_prefs_fields, IN_FILE, prefs, &read);
    fields_free(project_prefs_fields, &read);
    return ok;
}
