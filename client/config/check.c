/* gleaner --check_config */
#include <stdio.h>
#include <time.h>

#include "client/config/files.h"
#include "client/config/installer.h"
#include "lib/retell.h"

static void print_mistake(void *context, const struct message *message)
{
    if (message->priority == LOG_INFO)
        return;
    ++*(int *)context;
    retell_line(stdout, "", message->text);
}

bool config_check(struct error *error)
{
    int mistakes = 0;
    struct log *log = NEW(struct log);
    log->sink = print_mistake;
    log->context = &mistakes;
    struct config config = { .log = log };
    struct client *client = client_new(log, 0, (double)time(NULL));
    config_take_accounts(&config, client);
    struct project_init init = { 0 };
    struct manager_login login = { 0 };
    config_take_project_init(&config, client, &init);
    config_read_manager(&config, &login);
    fields_free(project_init_fields, &init);
    manager_login_free(&login);
    for (size_t i = 0; i < client_project_count(client); i++)
        config_take_app_info(&config, client, client_project(client, i));
    struct settings settings = config_read(&config, client);
    settings_free(&settings);
    if (!mistakes)
        INDEX_EACH (file, &config.files, struct config_memory)
            if (file->stamp) {
                char *verdict = text_format(_("%s is sound"), file->path);
                retell_line(stdout, "", verdict);
                free(verdict);
            }
    fflush(stdout);
    config_free(&config);
    client_free(client);
    log_free(log);
    free(log);
    return !mistakes ||
           error_set(error, ERR_INVALID,
                     ngettext("%d mistake was found", "%d mistakes were found", (unsigned)mistakes),
                     mistakes);
}
