/* This room's part of gleaner --check_config: reads every settings file as the daemon would, and
 * finds those that it would never read. */
#include "client/config/prices.h"

static const char *const top_files[] = { OPTIONS_FILE, OVERRIDE_FILE,      OWN_FILE,
                                         PRICES_FILE,  "remote_hosts.cfg", RPC_PASSWORD_FILE,
                                         NULL };
static const char *const project_files[] = { APP_CONFIG_FILE, "app_info.xml", NULL };

/* The file that was surely meant by a name in other letters, or by one to which an editor has added
 * an ending. NULL if there is none. */
static const char *meant_by(const char *name, const char *const *known)
{
    for (; *known; known++) {
        char *as_text = text_format("%s.txt", *known);
        char *doubled = text_format("%s%s", *known, strrchr(*known, '.'));
        bool matches = !text_compare_folded(name, *known) || !text_compare_folded(name, as_text) ||
                       !text_compare_folded(name, doubled);
        free(as_text);
        free(doubled);
        if (matches)
            return *known;
    }
    return NULL;
}

/* `directory` is empty, or ends in a slash. */
static void check_names(struct log *log, const char *directory, const char *const *here,
                        const char *const *elsewhere)
{
    struct strings names = { 0 };
    struct error unused;
    fs_list(*directory ? directory : ".", &names, &unused);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *meant = meant_by(name, here);
        char *right = text_format("%s%s", directory, text_or_empty(meant));
        if (meant && !fs_exists(right))
            log_say(log, LOG_ALERT, NULL, _("%s%s is not read; its name must be %s"), directory,
                    name, meant);
        else if (meant_by(name, elsewhere))
            log_say(log, LOG_ALERT, NULL,
                    *directory ? _("%s%s is not read; it belongs in the data directory itself")
                               : _("%s%s is not read; it belongs in its project's directory"),
                    directory, name);
        free(right);
    }
    strings_free(&names);
}

/* The stored records say which apps and which venue each project has. */
static void borrow_records(struct client *client, struct project *project,
                           const struct client *stored)
{
    const struct project *known = client_find_project(stored, project->url);
    if (!known)
        return;
    text_set(&project->account.host_venue, known->account.host_venue);
    text_set(&project->moved_to, known->moved_to);
    INDEX_EACH (app, &known->apps, struct app) {
        struct app *copy = app_new();
        fields_copy(app_fields, EVERYWHERE, copy, app);
        copy->project = project;
        client_restore(client, &copy->record);
    }
}

struct settings config_check(struct config *config, const struct client *stored)
{
    struct client *client = client_new(config->log, 0, stored->now);
    struct project_init init = { 0 };
    struct manager_login login = { 0 };
    config->is_checking = true;
    config_take_accounts(config, client);
    config_take_project_init(config, client, &init);
    config_read_manager(config, &login);
    fields_free(project_init_fields, &init);
    manager_login_free(&login);
    check_names(config->log, "", top_files, project_files);
    EACH_PROJECT (project, client) {
        char *directory = text_format("projects/%s/", project->escaped);
        check_names(config->log, directory, project_files, top_files);
        free(directory);
        borrow_records(client, project, stored);
        config_take_app_info(config, client, project);
    }
    struct settings settings = config_read(config, client);
    config_check_conflicts(config->log, client, &settings);
    client_free(client);
    return settings;
}
