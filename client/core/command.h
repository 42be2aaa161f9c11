/* What a user can ask of the client. Each command takes effect at the next client_step. */
#pragma once

#include "client/core/client.h"

/* The content of an account file. */
struct account {
    char *url; /* canonical */
    char *authenticator, *project_name;
    char *prefs_xml, *gui_urls; /* raw */
    struct project_prefs prefs;
};

/* Attaches a project that the user names, and has its account file written. */
struct project *command_attach(struct client *, const char *url, const char *authenticator,
                               const char *name, struct error *);
/* Attaches or updates the project of an account file. */
struct project *command_take_account(struct client *, const struct account *);
/* Takes a new key, or the https:// form of the URL, and has the account file written. */
void command_renew_account(struct client *, struct project *, const char *url, const char *key);
void command_detach(struct client *, struct project *);
void command_detach_leaving_files(struct client *, struct project *);
/* Drops the project's tasks, apps and files, and keeps the account. */
void command_reset(struct client *, struct project *);
void command_update(struct client *, struct project *);
void command_suspend_project(struct client *, struct project *, bool suspended);
void command_no_new_work(struct client *, struct project *, bool no_new_work);
/* A negative share gives the choice back to the project or the account manager. */
void command_set_share(struct client *, struct project *, double share);
void command_detach_when_done(struct client *, struct project *, bool detach);

/* These give back what the database has lost. A project takes the id and the key only if it has no
 * id, and its sequence number only rises. The second saves all, and so comes last. */
void command_restore_project(struct project *, int hostid, const char *code_sign_key,
                             int rpc_seqno);
void command_restore_host(struct client *, const char *host_cpid);

/* Takes the login that the account manager's files hold. */
void command_take_manager_login(struct client *, const struct manager_login *);
/* The password is in clear, or "hash:" and its hash. The login is kept only if it works. */
bool command_join_manager(struct client *, const char *url, const char *name, const char *password,
                          struct error *);
/* Joins a manager unattended: the login is saved at once, and is tried until it works. The URL must
 * be canonical. */
void command_enrol_manager(struct client *, const char *url, const char *name,
                           const char *password);
bool command_sync_manager(struct client *, struct error *);
void command_cancel_manager_call(struct client *); /* nothing that it answers is taken */
void command_leave_manager(struct client *);       /* its projects stay, as the user's own */

void command_suspend_task(struct client *, struct task *, bool suspended);
void command_abort_task(struct client *, struct task *);
/* A favoured task takes the next place that comes free, and keeps it to its end. */
bool command_favour_task(struct client *, struct task *, bool favoured, struct error *);
/* A task that is not computing is suspended at once. Resuming it calls the order off. */
bool command_suspend_at_checkpoint(struct client *, struct task *, struct error *);
enum task_limit { LIMIT_TIME, LIMIT_DISK };
/* Raises it to so many seconds or bytes, or with NAN to twice what it is. */
bool command_raise_task_limit(struct client *, struct task *, enum task_limit, double wanted,
                              struct error *);
/* The seconds and the bytes past which a task fails, or INFINITY. */
double task_time_limit(const struct task *);
double task_disk_limit(const struct task *);
void command_retry_transfer(struct client *, struct transfer *);
void command_abort_transfer(struct client *, struct transfer *);

/* A duration of 0 sets the permanent mode. */
void command_set_mode(struct client *, enum activity, enum run_mode, double duration);
/* Runs and fetches no task until the client exits, and leaves the user's mode as it is. */
void command_hold_tasks(struct client *);
/* Starts no more tasks, until it is called with FINISH_NONE. Quitting is left to the driver. */
void command_finish(struct client *, enum finish, bool then_quit);
/* Stores the user's settings for one GPU. The speed in `card_terms` is ignored. */
void command_set_card(struct client *, const struct device *, struct card_terms);
/* Adds to the bytes of a day, or with a `when` of 0 to today's. */
void command_count_traffic(struct client *, struct traffic_day);
/* Ends every wait that a failure of the network has caused. */
void command_retry_all(struct client *);
/* For five minutes, lets the scheduler requests that the user asks for be sent even though the user
 * has suspended the network. */
void command_allow_contact(struct client *);
void command_set_proxy(struct client *, const struct proxy *);
void command_benchmark(struct client *);
/* Stops all tasks and transfers; see client_has_quit. The reply to a scheduler request in flight
 * may carry work, so it is awaited until command_hang_up. */
void command_quit(struct client *);
void command_hang_up(struct client *);

/* BOINC would resume a task in whatever slot client_state.xml names, even from another task's
 * files. So a slot that the file names is pinned: once its task has left, it stays an empty
 * directory and is not used again. The first function pins a slot for the file that is being
 * written. The second says whether that has replaced the last one, whose pins then end. */
void command_pin_slot(struct client *, int slot);
void command_settle_pins(struct client *, bool replaced);

/* Records that are read from XML refer to each other by name. These resolve the names, and refuse
 * unsafe ones. */

bool file_name_check(const char *name, struct error *);
/* Sets the version's app and files. */
bool version_link(const struct project *, struct version *, struct error *);
/* Gives the task its project, its version for `platform`, its files, and a copy of its workunit
 * from `reply`. */
bool task_link(struct project *, const struct reply *, const struct offered_task *,
               const char *platform, struct error *);

/* Declares the anonymous platform: the apps, files and versions in `offers`, from the user's
 * app_info.xml, become those that the project may send work for. NULL goes back to the project's
 * own. A version that is replaced stays until its tasks are done. */
void anonymous_declare(struct client *, struct project *, struct reply *offers);
