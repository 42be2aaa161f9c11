/* Reads the files by which an installer or a user attaches without a manager program:
 * project_init.xml, and the account manager's two. */
#include "client/config/private.h"

#define PROJECT_INIT_FILE "project_init.xml"

const struct field project_init_fields[] = {
    FIELD(struct project_init, url, IN_FILE | IN_GUI),
    FIELD(struct project_init, name, IN_FILE | IN_GUI),
    FIELD(struct project_init, account_key, IN_FILE),
    FIELD(struct project_init, embedded, IN_FILE | IN_GUI),
    { 0 },
};

static void make_canonical(struct config_file *file, char **url)
{
    struct error error;
    const struct xml_node *node = xml_child(file->root, "url");
    char *canonical = file->root ? url_canonical(*url, &error) : NULL;
    if (file->root && !canonical)
        config_file_fault(file, node ? node : file->root, "%s", error.message);
    free(*url);
    *url = canonical;
}

/* project_init.xml is removed only once the account file that replaces it is on disk. */
static void attach(struct config_file *file, struct client *client, const struct project_init *init)
{
    struct error error;
    struct project *project = client_find_project(client, init->url);
    if (!file->config->writer)
        return;
    if (!project && !file->quiet &&
        !(project = command_attach(client, init->url, init->account_key, init->name, &error)))
        config_file_complain(file, &error);
    char *account = project ? account_path(project) : NULL;
    if (account && config_needs(file->config, account))
        file_writer_remove(file->config->writer, file->path);
    free(account);
}

void config_take_project_init(struct config *config, struct client *client,
                              struct project_init *init)
{
    static const char *const texts[] = { "url", "name", NULL };
    static const char *const others[] = { "team_name", "setup_cookie", NULL };
    static const struct xml_dialect dialect = { "project_init", texts, NULL, XML_FOLD_CASE };
    struct config_file file = config_file_open_secret(config, PROJECT_INIT_FILE, &dialect);
    fields_free(project_init_fields, init);
    init->embedded = false;
    config_file_read(&file, file.root, &(struct section){ project_init_fields, NULL, others },
                     init);
    make_canonical(&file, &init->url);
    if (init->url && init->account_key)
        attach(&file, client, init);
    config_file_close(&file);
}

bool config_read_manager(struct config *config, struct manager_login *login)
{
    static const char *const others[] = { "send_tasks_all", "send_tasks_active", "send_rec",
                                          "login_name", NULL };
    struct config_file file =
        config_file_open_secret(config, MANAGER_URL_FILE, &manager_url_dialect);
    config_file_read(&file, file.root, &(struct section){ .fields = manager_url_fields }, login);
    make_canonical(&file, &login->url);
    bool sound = login->url || !file.memory->stamp;
    config_file_close(&file);
    file = config_file_open_secret(config, MANAGER_LOGIN_FILE, &manager_login_dialect);
    config_file_read(&file, file.root, &(struct section){ manager_login_fields, NULL, others },
                     login);
    sound &= !login->url || file.root || !file.memory->stamp; /* an empty one may be half saved */
    config_file_close(&file);
    return sound;
}
