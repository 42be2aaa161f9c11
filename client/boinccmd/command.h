/* boinccmd's table of commands, the parsed command line, and one run of a command against a daemon.
 */
#pragma once

#include "client/boinccmd/print.h"
#include "client/boinccmd/shape.h"
#include "lib/rpc/rpc.h"

enum { ARGUMENTS_MOST = 9 };
enum { ERR_USAGE = 1 }; /* an error's code, modulo 256, is the exit status */

struct command_run;

struct command {
    const char *name;
    /* Words in capitals, or choices such as "retry|abort". Those in brackets may be left out.
     * Parsing, help and completion all read this. */
    const char *arguments;
    const char *help;
    bool (*perform)(struct command_run *);
    /* The operation to call, where it is not `name`. For perform_call it may hold a %s, which takes
     * the argument after those that are sent, as "project_%s" takes "update". */
    const char *operation;
    const char *sends[3]; /* for perform_call: the elements in which the first arguments are sent */
    const char *element;  /* the element of the reply that is shown, or NULL for the whole reply */
    printer *print;       /* NULL if the daemon only answers <success/> */
    const struct member *shape; /* what --json prints instead */
    bool needs_gleaner;
};

/* The command line. Its texts point into argv. */
struct invocation {
    const struct command *command;
    const char *arguments[ARGUMENTS_MOST]; /* NULL if left out */
    char *host, *hosts, *passwd, *passwd_file, *dir, *timeout, *since, *until;
    bool unix_domain, json, watch, help, man, version;
    double patience; /* --timeout, in seconds */
};

struct command_run {
    const struct invocation *invocation;
    const char *host;     /* "HOST[:PORT]", or NULL for this one */
    const char *password; /* NULL to look for it */
    char *address;        /* once connected, the host or socket, and the port */
    int port;
    bool is_encrypted;
    bool has_tried_link; /* as it does with any host but this one */
    struct rpc rpc;
    struct buf out;   /* with --json, one object */
    struct buf notes; /* for standard error */
    struct error error;
    bool is_unclear; /* `host` only stands for a line of --hosts that could not be read */
};

/* Both end with a zeroed row. A command with no `perform` is a heading. */
extern const struct command commands[];
extern const struct flag options[];

/* arguments.c */
bool invocation_parse(struct invocation *, int argc, char **argv, struct error *);
const struct command *command_find(const char *word);
const struct flag *option_find(const char *word);
/* The command's word for one argument, without brackets, or NULL. The caller frees it. */
char *command_parameter(const struct command *, size_t place, bool *optional);

/* run.c */
bool run_connect(struct command_run *);
bool run_perform(struct command_run *); /* connects, performs and hangs up */
void run_free(struct command_run *);
const struct xml_node *run_call(struct command_run *, const char *operation, const char *element);
/* Prints a reply, which is NULL after a failure, as the command's row says. */
bool run_show(struct command_run *, const struct xml_node *);
/* Adds to the text output, and does nothing with --json. */
void run_say(struct command_run *, const char *format, ...) PRINTF(2, 3);

/* known_hosts.c: logs in over the encrypted link, if the host has offered one now or before. */
bool known_host_log_in(struct command_run *, const struct rpc_address *, const char *password);

/* projects.c */
/* The URL of the attached project that a name or a URL means, or NULL. */
const char *project_resolve(struct command_run *, const char *given);
/* Adds <project_url> to the next call, for a project that may have been detached. Such a one is
 * still known to the history by its whole name or its URL. */
bool project_add_known(struct command_run *, const char *given, bool *is_attached);
/* Adds the URL that a name or URL means to the next call. The project need not be attached. */
bool project_add_site(struct command_run *, const char *element, const char *given);

/* help.c */
void help_write(struct buf *, bool man);
/* The candidates for the last of a command line's words, one a line. */
void complete(int count, char **words, struct buf *);

/* fleet.c: performs the command for --hosts or --watch. It prints each answer as it comes, and
 * leaves in `out` only what must wait for all of them. */
bool fleet_perform(const struct invocation *, struct buf *out, struct error *);

/* browser_unix.c and browser_windows.c: opens a URL, if there is a desktop. Its fragment is kept
 * from other users. It must need no escaping in HTML. */
void browser_open(const char *url);

typedef bool performer(struct command_run *);
performer perform_call, perform_status, perform_history, perform_monitor, perform_web;
performer perform_get, perform_set, perform_task_summary, perform_task, perform_task_info,
    perform_transfer;
performer perform_read_cc_config, perform_read_override, perform_mode, perform_finish;
performer perform_set_proxy, perform_set_host, perform_set_app_config, perform_graphics;
performer perform_attach, perform_project_config, perform_account;
performer perform_manager, perform_join_manager, perform_quit_manager;
performer perform_remote_control, perform_add_host, perform_get_hosts;
