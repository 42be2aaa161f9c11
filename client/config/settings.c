/* cc_config.xml, gleaner.xml and the two preference files. */
#include <math.h>

#include "client/config/files.h"
#include "client/proto/account.h"
#include "lib/url.h"
#include "lib/xml_write.h"

static const struct xml_dialect prefs_dialect = { .root = "global_preferences", .fold_case = true };

static void read_options(struct settings *settings, struct log *log)
{
    static const struct xml_dialect dialect = { .root = "cc_config", .fold_case = true };
    struct config_file file = config_file_open(OPTIONS_FILE, &dialect, log);
    XML_EACH (section, file.root)
        if (xml_is(section, "options"))
            config_file_read(&file, section, options_fields, &settings->options);
        else if (xml_is(section, "log_flags"))
            config_file_read(&file, section, log_flags_fields, &settings->log_flags);
    config_file_close(&file);
}

static void read_own_project(const struct config_file *file, const struct xml_node *node,
                             struct settings *settings)
{
    struct error error;
    char *url = url_canonical(xml_child_text(node, "url"), &error);
    if (!url) {
        error_wrap(&error, _("line %d"), node->line);
        config_file_complain(file, &error);
    } else if (xml_child_flag(node, "allow_plain_http")) {
        strings_add(&settings->plain_http, url);
    }
    free(url);
}

static void read_own(struct settings *settings, struct log *log)
{
    static const struct xml_dialect dialect = { .root = "gleaner", .fold_case = true };
    struct config_file file = config_file_open(OWN_FILE, &dialect, log);
    XML_EACH (node, file.root)
        if (xml_is(node, "project"))
            read_own_project(&file, node, settings);
    config_file_close(&file);
}

/* A file that leaves out a limit for when the host is not in use means the one for when it is. */
static void read_prefs_block(const struct config_file *file, const struct xml_node *block,
                             struct prefs *prefs)
{
    config_file_read(file, block, prefs_fields, prefs);
    if (!xml_child(block, "niu_max_ncpus_pct"))
        prefs->niu_max_ncpus_pct = prefs->max_ncpus_pct;
    if (!xml_child(block, "niu_cpu_usage_limit"))
        prefs->niu_cpu_usage_limit = prefs->cpu_usage_limit;
    if (!xml_child(block, "niu_suspend_cpu_usage"))
        prefs->niu_suspend_cpu_usage = prefs->suspend_cpu_usage;
}

static const char *source_venue(const struct client *client, const char *source)
{
    const struct project *project = client_find_project(client, source);
    return project ? project->standing.host_venue : NULL;
}

static void read_server_prefs(const struct client *client, const char *chosen_venue,
                              struct prefs *prefs)
{
    struct config_file file = config_file_open(PREFS_FILE, &prefs_dialect, client->log);
    if (file.root) {
        const char *source = xml_child_text(file.root, "source_project");
        const struct xml_node *venue =
            venue_find(file.root, *chosen_venue ? chosen_venue : source_venue(client, source));
        /* Web sites write these only when they are on. */
        prefs->run_if_user_active = prefs->confirm_before_connecting = false;
        read_prefs_block(&file, venue ? venue : file.root, prefs);
        text_set(&prefs->source_project, source);
        text_to_real(xml_child_text(file.root, "mod_time"), &prefs->mod_time);
        prefs->mod_time = fmin(prefs->mod_time, client->now);
    }
    config_file_close(&file);
}

struct settings config_read(const struct client *client)
{
    struct settings settings = settings_default();
    read_options(&settings, client->log);
    read_own(&settings, client->log);
    struct config_file override = config_file_open(OVERRIDE_FILE, &prefs_dialect, client->log);
    read_server_prefs(client, xml_child_text(override.root, "host_venue"), &settings.prefs);
    double mod_time = settings.prefs.mod_time;
    if (override.root)
        read_prefs_block(&override, override.root, &settings.prefs);
    settings.prefs.mod_time = mod_time; /* it tells servers which of theirs the host has */
    config_file_close(&override);
    return settings;
}

char *config_offered_prefs(const struct client *client, const struct project *project,
                           const char *xml)
{
    struct buf text = { 0 };
    xml_open(&text, prefs_dialect.root);
    if (!strstr(xml, "<source_project>"))
        xml_text(&text, "source_project", project->url);
    buf_puts(&text, xml);
    xml_close(&text, prefs_dialect.root);

    struct error error;
    struct xml_reader *reader = xml_reader_new(&prefs_dialect);
    const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, &error);
    double mod_time = 0;
    text_to_real(xml_child_text(root, "mod_time"), &mod_time);
    if (!root)
        log_say(client->log, LOG_FAULT, project_title(project),
                _("The preferences that the project sent are ignored: %s"), error.text);
    xml_reader_free(reader);
    if (mod_time > client->settings.prefs.mod_time)
        return buf_take(&text);
    buf_free(&text);
    return NULL;
}
