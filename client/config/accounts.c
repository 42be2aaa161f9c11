/* Reads the account_PROJECT.xml files. A project is attached as long as it has one. */
#include "client/config/private.h"

static bool is_account_file(const char *name)
{
    return text_starts(name, "account_") && text_equal(strrchr(name, '.'), ".xml");
}

static struct project *take_account(struct client *client, struct config_file *file,
                                    struct error *error)
{
    struct account account = { .prefs.resource_share = 100 };
    struct project *project = NULL;
    if (account_read(file->root, &account, error)) {
        const struct project *known = client_find_project(client, account.url);
        if (!project_prefs_read(account.prefs_xml, known ? known->account.host_venue : NULL,
                                &account.prefs, error)) {
            error_wrap(error, "<project_preferences>");
            config_file_complain(file, error);
        }
        project = command_take_account(client, &account);
    }
    account_free(&account);
    return project;
}

static void read_account(struct config *config, struct client *client, const char *name,
                         struct strings *attached)
{
    struct error error;
    struct config_file file = config_file_open_secret(config, name, &account_dialect);
    struct project *project = file.root ? take_account(client, &file, &error) : NULL;
    if (project) {
        /* A detach removes only the right name, so another would attach the project again. */
        char *right_name = account_path(project);
        if (config->writer && !fs_exists(right_name) && !fs_rename(name, right_name, &error))
            config_file_complain(&file, &error);
        free(right_name);
        strings_add(attached, project->url);
    } else if (file.root) {
        config_file_complain(&file, &error);
    }
    config_file_close(&file);
}

void config_take_accounts(struct config *config, struct client *client)
{
    struct error error;
    struct strings names = { 0 }, attached = { 0 };
    bool listed = fs_list(".", &names, &error);
    for (size_t i = 0; i < names.count; i++)
        if (is_account_file(names.items[i]))
            read_account(config, client, names.items[i], &attached);
    /* A project whose file is there but broken goes on with the stored account. */
    for (size_t i = 0; listed && i < client_project_count(client); i++) {
        struct project *project = client_project(client, i);
        char *name = account_path(project);
        if (!strings_contain(&attached, project->url) && !strings_contain(&names, name)) {
            log_say(client->log, LOG_INFO, project_title(project),
                    _("%s is gone; the project's files are left where they are"), name);
            command_detach_leaving_files(client, project);
        }
        free(name);
    }
    strings_free(&names);
    strings_free(&attached);
}

void config_review_account(struct config *config, struct client *client,
                           const struct project *project)
{
    struct error error;
    char *name = account_path(project);
    if (!client_has_saved_account(client, project)) {
        config_needs(config, name); /* until it is saved, the file may hold an older key */
        free(name);
        return;
    }
    struct config_file file = config_file_open_secret(config, name, &account_dialect);
    if (file.root && !file.quiet && !project->leaving && !take_account(client, &file, &error))
        config_file_complain(&file, &error);
    config_file_close(&file);
    free(name);
}
