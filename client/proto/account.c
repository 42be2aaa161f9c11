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

/* The file is named after its timestamp too, so that a new one is fetched when that changes. */
static void read_app_file(const struct xml_node *node, struct project_prefs *prefs)
{
    enum { APP_FILES_MOST = 100 };
    const char *open_name = xml_child_text(node, "open_name"), *url = xml_child_text(node, "url");
    char *name = text_format("%s_%s", open_name, xml_child_text(node, "timestamp"));
    if (*url && xml_child(node, "timestamp") && file_name_is_safe(open_name) &&
        file_name_is_safe(name) && prefs->app_file_names.count < APP_FILES_MOST) {
        strings_add(&prefs->app_file_names, name);
        strings_add(&prefs->app_file_open_names, open_name);
        strings_add(&prefs->app_file_urls, url);
    }
    free(name);
}

/* An <app_file> counts wherever it is in <project_specific>. */
static void read_app_files(struct project_prefs *prefs)
{
    static const char *const texts[] = { "url", NULL }, *const records[] = { "app_file", NULL };
    static const struct xml_dialect dialect = { "project_specific", texts, NULL, 0 };
    static const struct xml_outline outline = { 2, records, records };
    if (!strstr(text_or_empty(prefs->for_apps), "<app_file>"))
        return;
    struct xml_reader *reader = NULL;
    struct error unused;
    const struct xml_node *root = block_read(&reader, &dialect, &outline, prefs->for_apps, &unused);
    XML_EACH (node, root)
        if (xml_is(node, "app_file"))
            read_app_file(node, prefs);
    xml_reader_free(reader);
}

bool project_prefs_read(const char *xml, const char *venue, struct project_prefs *prefs,
                        struct error *error)
{
    static const char *const blocks[] = { "project_specific", NULL };
    static const char *const records[] = { "venue", NULL };
    static const struct xml_dialect dialect = { "project_preferences", NULL, blocks,
                                                XML_FOLD_CASE };
    static const struct xml_outline outline = { 2, records, records };
    struct project_prefs read = { .resource_share = 100 };
    struct xml_reader *reader = NULL;
    const struct xml_node *root =
        block_read(&reader, &dialect, &outline, text_or_empty(xml), error);
    /* A venue's share and <project_specific> replace the general ones only if it has them. */
    const struct xml_node *own = venue_find(root, venue);
    bool ok = root && fields_read(project_prefs_fields, IN_FILE, &read, root, error);
    if (own) {
        strings_free(&read.no_rsc);
        ok &= fields_read(project_prefs_fields, IN_FILE, &read, own, error);
    }
    barred_resources_read(own ? own : root, &read.no_rsc);
    read_app_files(&read);
    if (root)
        fields_copy(project_prefs_fields, EVERYWHERE, prefs, &read);
    xml_reader_free(reader);
    fields_free(project_prefs_fields, &read);
    return ok;
}
