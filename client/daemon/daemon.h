/* The daemon, which joins the core to the real ports and a libuv loop, and its parts. */
#pragma once

#include "client/config/config.h"

/* Runs in the current directory until it is told to quit. False if it could not start. */
bool daemon_run(const struct flags *, struct error *);

/* For --check_config. Prints each mistake in the current directory, and fails if there is one. */
bool check_files(struct error *);

/* Keeps the client attached to the projects and the account manager that --attach_file lists. */

/* Starts zeroed, but for the path, which may be NULL. */
struct attach_file {
    const char *path;
    struct secret applied;
    struct error fault; /* the last one that was reported */
};

/* Before the start: whether the file can be used. */
bool attach_file_check(const char *path, struct error *);
/* Acts on the file if it has changed. While it cannot be used, the accounts stay as they are. */
void attach_file_review(struct attach_file *, struct config *, struct client *);

/* Carries out the flags and options that ask for an action: at the start, such as
 * --reset_project, or an exit at some point of the work, such as --exit_when_idle. */

/* Starts zeroed, but for the first two. */
struct flag_actions {
    const struct flags *flags;
    struct client *client;
    double app_started; /* or 0 */
    double drain_until; /* when aborted tasks are no longer waited for, or 0 */
};

/* Applies --wall_time and --end_time. Call it before the host is described. */
bool flag_actions_allot(struct flag_actions *, struct error *);
/* After the client has started and has its accounts. */
void flag_actions_begin(struct flag_actions *);
/* Whether it is time to exit. If it is not, `due` may be brought forward. */
bool flag_actions_say_exit(struct flag_actions *, double *due);
/* Call it when an exit is wanted. True if results must be sent first, in which case
 * flag_actions_say_exit tells when that is done. */
bool flag_actions_delay_exit(struct flag_actions *);

/* The codes of a batch's errors, which are the daemon's exit statuses. */
enum { BATCH_UNREPORTED = 2, BATCH_FRUITLESS = 3 };

/* At the exit: logs a batch's summary, and fails if it has not gone well. */
bool flag_actions_conclude(const struct flag_actions *, struct error *);

/* Writes the log to standard output. A reader that has stalled must not block the daemon, so
 * unwritten text is queued up to a limit, and later messages are dropped. */

/* A zeroed one is ready. */
struct output_queue {
    struct buf text;
    size_t dropped;       /* messages */
    double stalled_since; /* or 0 */
};

void output_add(void *queue, const struct log_entry *); /* a sink for the log */
/* Writes what can be written without blocking. Returns the seconds after which to call it again. */
double output_flush(struct output_queue *);
void output_close(struct output_queue *); /* waits for a reader that is only slow */

/* Gleaner as a Windows service. Elsewhere the system's packages see to that, and these fail. */

/* Installs or upgrades the service, with the other arguments as its own, and starts it. Or with
 * --remove_service, stops and removes it. The data directory then stays. */
bool service_manage(const struct flags *, char **arguments, struct error *);

/* The service's own process calls these first and last. In between it reports through
 * the supervisor functions. */
bool service_enter(struct error *);
void service_end(const struct error *failure);

/* Tells a service manager how the daemon is doing. Without one, these do nothing. */

/* Call it before there is a second thread. It removes the manager's variables from the
 * environment, so that no child inherits them. */
void supervisor_open(void);
/* Renames the process to "boinc". BOINC Manager connects to its own host only if it finds a
 * process of that name. */
void supervisor_take_boincs_name(void);
void supervisor_ready(void);
/* Feeds the manager's watchdog. Call it at every turn of the loop. Returns the longest that the
 * loop may sleep. */
double supervisor_pulse(void);
void supervisor_stopping(void);
