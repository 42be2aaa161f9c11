/* Applies --attach_file. */
#include "client/daemon/daemon.h"

bool attach_file_check(const char *path, struct error *error)
{
    struct secret secret = { 0 };
    bool ok = !path || secret_read(path, &secret, error) || error_wrap(error, "--attach_file");
    secret_free(&secret);
    return ok;
}

static void apply(const struct secret_entry *entry, struct client *client)
{
    struct project *project = client_find_project(client, entry->url);
    struct error error;
    if (entry->kind == SECRET_MANAGER) {
        command_enrol_manager(client, entry->url, entry->name, entry->key);
    } else if (project) {
        if (project->detach_when_done != (entry->kind == SECRET_DETACH))
            command_detach_when_done(client, project, entry->kind == SECRET_DETACH);
        if (entry->kind == SECRET_PROJECT)
            command_renew_account(client, project, entry->url, entry->key);
    } else if (entry->kind == SECRET_PROJECT &&
               !command_attach(client, entry->url, entry->key, NULL, &error)) {
        log_say(client->log, LOG_ALERT, NULL, "%s: %s", entry->url, error.message);
    }
}

static void report_fault(struct attach_file *attach_file, struct log *log,
                         const struct error *fault)
{
    if (text_equal(fault->message, attach_file->fault.message))
        return;
    attach_file->fault = *fault;
    notices_mark(&log->notices, NULL, attach_file->path);
    log->notices.alert_source = attach_file->path;
    if (fault->code)
        log_say(log, LOG_ALERT, NULL, _("%s. The accounts stay as they are"), fault->message);
    log->notices.alert_source = NULL;
    notices_sweep(&log->notices);
}

void attach_file_review(struct attach_file *attach_file, struct config *config,
                        struct client *client)
{
    if (!attach_file->path)
        return;
    struct secret secret = { 0 };
    struct error error;
    config_needs(config, attach_file->path); /* so that the file is watched */
    bool valid = secret_read(attach_file->path, &secret, &error);
    report_fault(attach_file, config->log, valid ? &(struct error){ 0 } : &error);
    if (!valid || secret_equal(&secret, &attach_file->applied)) {
        secret_free(&secret);
        return;
    }
    for (size_t i = 0; i < secret.count; i++)
        apply(&secret.entries[i], client);
    secret_free(&attach_file->applied);
    attach_file->applied = secret;
}
