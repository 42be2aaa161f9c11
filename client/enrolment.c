#include "client/enrolment.h"

#include "client/core/command.h"

bool enrolment_check(const char *path, struct error *error)
{
    struct secret secret = { 0 };
    bool ok = !path || secret_read(path, &secret, error) || error_wrap(error, "--attach_file");
    secret_free(&secret);
    return ok;
}

static void apply(const struct secret_entry *entry, struct manager *manager)
{
    struct client *client = manager->net->client;
    struct project *project = client_find_project(client, entry->url);
    struct error error;
    if (entry->kind == SECRET_MANAGER) {
        manager_enrol(manager, entry->url, entry->name, entry->key);
    } else if (project) {
        if (project->detach_when_done != (entry->kind == SECRET_DETACH))
            command_detach_when_done(client, project, entry->kind == SECRET_DETACH);
        if (entry->kind == SECRET_PROJECT)
            command_renew_account(client, project, entry->url, entry->key);
    } else if (entry->kind == SECRET_PROJECT &&
               !command_attach(client, entry->url, entry->key, NULL, &error)) {
        log_say(client->log, LOG_ALERT, NULL, "%s: %s", entry->url, error.text);
    }
}

static void tell_of(struct enrolment *enrolment, struct log *log, const struct error *fault)
{
    if (text_equal(fault->text, enrolment->fault.text))
        return;
    enrolment->fault = *fault;
    notices_mark(&log->notices, NULL, enrolment->path);
    log->notices.alert_source = enrolment->path;
    if (fault->code)
        log_say(log, LOG_ALERT, NULL, _("%s. The accounts stay as they are"), fault->text);
    log->notices.alert_source = NULL;
    notices_sweep(&log->notices);
}

void enrolment_review(struct enrolment *enrolment, struct manager *manager)
{
    if (!enrolment->path)
        return;
    struct secret secret = { 0 };
    struct error error;
    config_needs(manager->config, enrolment->path); /* has it watched */
    bool sound = secret_read(enrolment->path, &secret, &error);
    tell_of(enrolment, manager->config->log, sound ? &(struct error){ 0 } : &error);
    if (!sound || secret_equal(&secret, &enrolment->applied)) {
        secret_free(&secret);
        return;
    }
    for (size_t i = 0; i < secret.count; i++)
        apply(&secret.entries[i], manager);
    secret_free(&enrolment->applied);
    enrolment->applied = secret;
}

void enrolment_free(struct enrolment *enrolment)
{
    secret_free(&enrolment->applied);
}
