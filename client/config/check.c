/* gleaner --check_config, which reads every file as the daemon would and prints the mistakes. */

#include <time.h>

#include "client/config/config.h"

static void print_mistake(void *context, const struct log_entry *message)
{
    if (message->priority == LOG_INFO)
        return;
    ++*(int *)context;
    message_print(stdout, "", message->message);
}

bool config_check(struct error *error)
{
    int mistakes = 0;
    struct log log = { .sink = print_mistake, .context = &mistakes };
    struct config config = { .log = &log };
    struct client *client = client_new(&log, 0, (double)time(NULL));
    config_take_accounts(&config, client);
    struct project_init init = { 0 };
    struct manager_login login = { 0 };
    config_take_project_init(&config, client, &init);
    config_read_manager(&config, &login);
    fields_free(project_init_fields, &init);
    manager_login_free(&login);
    EACH_PROJECT (project, client)
        config_take_app_info(&config, client, project);
    struct settings settings = config_read(&config, client);
    settings_free(&settings);
    if (!mistakes)
        INDEX_EACH (file, &config.files, struct config_memory)
            if (file->stamp)
                message_print(stdout, "", M_("%s is sound", file->path));
    fflush(stdout);
    config_free(&config);
    client_free(client);
    log_free(&log);
    return !mistakes || error_set(error, ERR_INVALID, "%s",
                                  message_plural("%d mistake was found", "%d mistakes were found",
                                                 (unsigned)mistakes, mistakes)
                                      .text);
}
