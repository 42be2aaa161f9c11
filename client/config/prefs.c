/* Reads the preferences: the server's global_prefs.xml, and over it the user's override file. */
#include <math.h>

#include "client/config/private.h"

static const struct xml_dialect dialect = { .root = "global_preferences",
                                            .options = XML_FOLD_CASE };

/* These are no settings, but managers copy them from a server's file into the user's. */
static const char *const ignored[] = {
    "host_venue", "source_scheduler", "host_specific", "override_file_present", "venue", "preset",
    NULL
};
static const struct section prefs_section = { prefs_fields, prefs_guide, ignored };

struct day {
    int day_of_week;
    struct day_prefs prefs;
};

static void read_day(struct config_file *file, const struct xml_node *node, struct prefs *prefs)
{
    static const struct field fields[] = {
        FIELD(struct day, day_of_week, IN_FILE),
        FIELD_AS("start_hour", struct day, prefs.tasks.start, IN_FILE),
        FIELD_AS("end_hour", struct day, prefs.tasks.end, IN_FILE),
        FIELD_AS("net_start_hour", struct day, prefs.network.start, IN_FILE),
        FIELD_AS("net_end_hour", struct day, prefs.network.end, IN_FILE),
        { 0 },
    };
    struct day day = { .day_of_week = -1 };
    config_file_read(file, node, &(struct section){ fields, prefs_guide, NULL }, &day);
    if (day.day_of_week < 0 || day.day_of_week >= WEEKDAYS) {
        config_file_fault(file, node, _("<day_prefs> needs a day_of_week from 0 (Sunday) to 6"));
        return;
    }
    struct day_prefs *known = &prefs->days[day.day_of_week];
    if (xml_child(node, "start_hour") || xml_child(node, "end_hour")) {
        known->has_tasks = true;
        known->tasks = day.prefs.tasks;
    }
    if (xml_child(node, "net_start_hour") || xml_child(node, "net_end_hour")) {
        known->has_network = true;
        known->network = day.prefs.network;
    }
}

/* Three limits have a second value for when the host is not in use ("niu"). A file that gives only
 * the first value means it for both. One that gives neither leaves both as they are. */
static void read_block(struct config_file *file, const struct xml_node *block, struct prefs *prefs)
{
    double *const pairs[][2] = { { &prefs->max_ncpus_pct, &prefs->niu_max_ncpus_pct },
                                 { &prefs->cpu_usage_limit, &prefs->niu_cpu_usage_limit },
                                 { &prefs->suspend_cpu_usage, &prefs->niu_suspend_cpu_usage } };
    double before[COUNT(pairs)][2];
    for (size_t i = 0; i < COUNT(pairs); i++)
        for (size_t side = 0; side < 2; side++) {
            before[i][side] = *pairs[i][side];
            *pairs[i][side] = -1;
        }
    config_file_read(file, block, &prefs_section, prefs);
    for (size_t i = 0; i < COUNT(pairs); i++) {
        double *in_use = pairs[i][0], *not_in_use = pairs[i][1];
        if (*not_in_use < 0)
            *not_in_use = *in_use < 0 ? before[i][1] : *in_use;
        if (*in_use < 0)
            *in_use = before[i][0];
    }
    XML_EACH (node, block)
        if (xml_is(node, "day_prefs"))
            read_day(file, node, prefs);
}

const char *config_venue(const struct client *client, const char *source)
{
    const struct project *project = client_find_project(client, text_or_empty(source));
    return project ? project->account.host_venue : client->machine.venue;
}

static void read_server_prefs(struct config *config, const struct client *client,
                              const char *chosen_venue, struct prefs *prefs)
{
    struct config_file file = config_file_open(config, PREFS_FILE, &dialect);
    file.foreign = true;
    if (file.root) {
        const char *source = xml_child_text(file.root, "source_project");
        const struct xml_node *venue =
            venue_find(file.root, *chosen_venue ? chosen_venue : config_venue(client, source));
        /* Web sites write these only when they are on. */
        prefs->run_if_user_active = prefs->confirm_before_connecting = false;
        prefs->network_wifi_only = true;
        read_block(&file, venue ? venue : file.root, prefs);
        text_set(&prefs->source_project, source);
        text_to_real(xml_child_text(file.root, "mod_time"), &prefs->mod_time);
        prefs->mod_time = fmin(prefs->mod_time, client_wall_now(client));
    }
    config_file_close(&file);
}

/* For these preferences, 0 or less stands for no limit or for the default. */
static void replace_special_values(struct prefs *prefs)
{
    prefs->work_buf_min_days = fmax(prefs->work_buf_min_days, 0);
    prefs->work_buf_additional_days = fmax(prefs->work_buf_additional_days, 0);
    double *const percents[] = { &prefs->cpu_usage_limit, &prefs->niu_cpu_usage_limit,
                                 &prefs->ram_max_used_busy_pct, &prefs->ram_max_used_idle_pct };
    for (size_t i = 0; i < COUNT(percents); i++)
        if (*percents[i] <= 0)
            *percents[i] = 100;
    if (prefs->cpu_scheduling_period_minutes < 1e-4)
        prefs->cpu_scheduling_period_minutes = 60;
}

void config_read_prefs(struct config *config, const struct client *client,
                       struct settings *settings)
{
    struct prefs *prefs = &settings->prefs;
    struct config_file override = config_file_open(config, OVERRIDE_FILE, &dialect);
    read_server_prefs(config, client, xml_child_text(override.root, "host_venue"), prefs);
    fields_copy(prefs_fields, EVERYWHERE, &settings->server_prefs, prefs);
    memcpy(settings->server_prefs.days, prefs->days, sizeof prefs->days);
    /* mod_time and source_project tell servers whose preferences the host has, so the override file
     * cannot change them. */
    double mod_time = prefs->mod_time;
    char *source = prefs->source_project;
    prefs->source_project = NULL;
    if (override.root)
        read_block(&override, override.root, prefs);
    free(prefs->source_project);
    prefs->source_project = source;
    prefs->mod_time = mod_time;
    prefs->override_file_present = override.root != NULL;
    replace_special_values(prefs);
    config_file_close(&override);
}

char *config_prefs_from(const struct client *client, const char *source, const char *xml,
                        bool always)
{
    struct buf text = { 0 };
    xml_open(&text, dialect.root);
    if (!strstr(xml, "<source_project>"))
        xml_text(&text, "source_project", source);
    buf_puts(&text, xml);
    xml_close(&text, dialect.root);

    struct error error;
    struct xml_reader *reader = xml_reader_new(&dialect);
    xml_reader_forgive(reader, &server_prefs_outline);
    const struct xml_node *root = xml_reader_finish(reader, text.data, text.size, &error);
    double mod_time = 0;
    text_to_real(xml_child_text(root, "mod_time"), &mod_time);
    if (!root)
        log_say(client->log, LOG_FAULT, NULL, _("The preferences that %s sent are ignored: %s"),
                source, error.message);
    xml_reader_free(reader);
    if ((root && always) || mod_time > client->settings.prefs.mod_time)
        return buf_take(&text);
    buf_free(&text);
    return NULL;
}

char *config_offered_prefs(const struct client *client, const struct project *project,
                           const char *xml)
{
    return config_prefs_from(client, project->url, xml, false);
}
