/* gleaner --check_config. Each room reads the files that it would at a start, and what it would
 * complain of is printed. Nothing is changed. */
#include <time.h>

#include "client/control/control.h"
#include "client/daemon/daemon.h"
#include "client/handover/handover.h"
#include "client/net/net.h"
#include "client/store/store.h"

static void print_mistake(void *context, const struct log_entry *message)
{
    if (message->priority == LOG_INFO)
        return;
    ++*(int *)context;
    message_print(stdout, "", message->message);
}

bool check_files(struct error *error)
{
    int mistakes = 0;
    struct log log = { .sink = print_mistake, .context = &mistakes }, silent = { 0 };
    struct config config = { .log = &log };
    struct client *stored = client_new(&silent, 0, (double)time(NULL));
    struct error unused;
    if (fs_exists(STORE_FILE))
        store_read_only(stored, &unused);
    struct settings settings = config_check(&config, stored);
    control_check_files(&config, &settings);
    net_check_files(&config);
    state_file_check(&config, stored);
    if (!mistakes)
        INDEX_EACH (file, &config.files, struct config_memory)
            if (file->stamp)
                message_print(stdout, "", M_("%s is sound", file->path));
    fflush(stdout);
    settings_free(&settings);
    config_free(&config);
    client_free(stored);
    log_free(&silent);
    log_free(&log);
    return !mistakes || error_set(error, ERR_INVALID, "%s",
                                  message_plural("%d mistake was found", "%d mistakes were found",
                                                 (unsigned)mistakes, mistakes)
                                      .text);
}
