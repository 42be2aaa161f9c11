/* Projects: what each owns, its scheduler requests, and the account manager. */
#pragma once

#include "client/core/step.h"

/* project.c */
void project_add(struct client *, struct project *);
void project_sort(struct client *, struct project *); /* after its name has changed */
/* Derives what the policy knows of the project and its versions from the settings and the host. */
void project_refresh(struct client *, struct project *);
void project_add_app(struct client *, struct app *);
void project_add_file(struct client *, struct file *);
void project_add_version(struct client *, struct version *);
void project_add_task(struct client *, struct task *);
void project_remove_task(struct client *, struct task *);
void project_count_in_backlog(const struct task *);
void project_recount_backlog(struct project *);
/* Drops a file that nothing needs any more. */
void project_tidy_file(struct client *, struct file *);
void project_replace_files(struct client *, struct version *, struct file_refs *); /* swaps them */
void project_tidy_versions(struct client *, struct project *);
/* Begins a reset or a detach; project_review ends it, and may free the project. */
void project_wind_down(struct client *, struct project *);
void project_review(struct client *, struct project *);

/* contact.c */
double contact_review(struct client *);
/* Whether quitting should wait, because an upload or a request is under way, or a report can be
 * sent within `patience` seconds. What has failed is waited for only with `await_retries`. */
bool contact_is_sending(const struct client *, double patience, bool await_retries);
void contact_cancel(struct client *, struct project *);
void contact_on_master(struct client *, struct project *, struct strings *, const struct error *);
void contact_on_reply(struct client *, struct project *, struct reply *, const struct error *);

/* intake.c */
struct intake {
    size_t acknowledged;
    size_t tasks;       /* new ones */
    size_t oversized;   /* new tasks that need more memory than is allowed */
    unsigned resources; /* those for which a usable task came, one bit each */
};
void intake_app(struct client *, struct project *, struct app **offered); /* may take it */
const char *platform_or_native(const struct client *, const char *platform);
struct intake intake_reply(struct client *, struct project *, struct reply *);
/* Takes the little that counts in the reply of a project that is down. */
void intake_outage(struct client *, struct project *, struct reply *);

/* app_config.c */
void overrides_apply_to_project(const struct client *, struct project *);
/* `queue` is what the version's queue is to become. */
void overrides_apply_to_version(const struct client *, struct version *,
                                struct version_queue *queue);

/* anonymous.c */
bool anonymous_lacks_resource(const struct project *, int resource);

/* sticky_files.c */
void sticky_files_set_project_files(struct client *, struct project *, const struct file_refs *);
void sticky_files_release(struct client *, struct project *, const struct strings *names);
void sticky_files_set_app_files(struct client *, struct project *); /* from its preferences */
/* Drops expired and unused files, and downloads those that are missing and belong to no task. */
void sticky_files_sweep(struct client *, struct project *);

/* account_manager.c */
double account_manager_review(struct client *);
void account_manager_on_reply(struct client *, struct manager_reply *, const struct error *);
void account_manager_note_clock_step(struct client *, double seconds);
void account_manager_hang_up(struct client *);
/* Whether the host's preferences are the manager's own, which no project's may then replace. */
bool account_manager_sets_prefs(const struct client *);

/* managed.c */
/* A project is attached only if its URL is signed with the manager's key. */
void managed_take_accounts(struct client *, const struct manager_reply *);
/* Brings the totals up to date for a request that is about to be written. */
void managed_prepare_totals(struct client *);
/* Detaches the projects that waited only for the manager to hear their last totals. */
void managed_detach_finished(struct client *);
void managed_release_all(struct client *); /* the projects stay, as the user's own */
