/* This room's part of gleaner --check_config. */
#include "client/config/config.h"
#include "client/control/server.h"
#include "client/fleet/fleet.h"

static void check_allowed_hosts(struct config *config, const struct settings *settings)
{
    struct allowed_hosts list = { 0 };
    if (!config_needs(config, ALLOWED_HOSTS_FILE))
        return;
    allowed_hosts_read(&list);
    if (list.error.code)
        log_say(config->log, LOG_ALERT, NULL, "%s", list.error.message);
    if (list.count && settings->options.allow_remote_gui_rpc)
        log_say(config->log, LOG_ALERT, NULL,
                _("%s keeps no host out, since allow_remote_gui_rpc admits them all"),
                ALLOWED_HOSTS_FILE);
    free(list.hosts);
}

/* An empty one is no mistake: Debian's BOINC leaves it so, and the daemon fills it. */
static void check_password(struct config *config)
{
    struct error error;
    if (!config_needs(config, RPC_PASSWORD_FILE))
        return;
    char *password = text_file_first_line(RPC_PASSWORD_FILE, &error);
    if (!password)
        log_say(config->log, LOG_ALERT, NULL, "%s", error.message);
    free(password);
}

void control_check_files(struct config *config, const struct settings *settings)
{
    struct page page = { 0 };
    check_password(config);
    check_allowed_hosts(config, settings);
    page_open(&page, config->log);
    buf_free(&page.certificate);
    buf_free(&page.key);
    fleet_close(fleet_open(uv_default_loop(), config->log));
}
