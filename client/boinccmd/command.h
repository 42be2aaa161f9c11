/* A command line as it was understood, and one run of its command against one daemon. */
#pragma once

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
    const char *operation, *element; /* for a `perform` that several commands share */
    void (*print)(const struct xml_node *, struct buf *);
    const struct member *shape;
};

struct invocation {
    const struct command *command;
    const char *arguments[ARGUMENTS_MOST]; /* NULL if left out */
    char *host, *hosts, *passwd, *passwd_file, *dir, *timeout, *since, *until;
    bool unix_domain, json, watch, help, man, version;
    double patience;
};

struct command_run {
    const struct invocation *invocation;
    const char *host;     /* "HOST[:PORT]", or NULL for this one */
    const char *password; /* NULL to look for it */
    struct rpc rpc;
    struct buf out;   /* with --json, one object */
    struct buf notes; /* for standard error */
    struct error error;
};

struct option {
    struct field field;
    const char *argument, *help;
};

/* Both end with a zeroed row. A command with no `perform` is a heading. */
extern const struct command commands[];
extern const struct option options[];

/* arguments.c */
bool invocation_parse(struct invocation *, int argc, char **argv, struct error *);
void invocation_free(struct invocation *);
const struct command *command_find(const char *word);
const struct option *option_find(const char *word);
/* The command's word for one argument, without brackets, or NULL. The caller frees it. */
char *command_parameter(const struct command *, size_t place, bool *optional);

/* run.c */
/* Splits "NAME", "NAME:PORT", "IPV6" or "[IPV6]:PORT" in place. */
bool split_host(char **host, int *port);
bool run_connect(struct command_run *);
bool run_perform(struct command_run *); /* connects, performs and hangs up */
void run_free(struct command_run *);
const struct xml_node *run_call(struct command_run *, const char *operation, const char *element);
/* Calls an operation that only Gleaner has. */
const struct xml_node *run_call_gleaner(struct command_run *, const char *operation,
                                        const char *element);
/* Prints a reply, which is NULL after a failure, as the command's row says. */
bool run_show(struct command_run *, const struct xml_node *);
void pause_for(double seconds);
void run_say(struct command_run *, const char *format, ...)
    PRINTF(2, 3); /* unless JSON is wanted */

/* projects.c */
/* The URL of the attached project that a name or a URL means, or NULL. */
const char *project_resolve(struct command_run *, const char *given);
/* Adds the URL that a name or URL means to the next call. The project need not be attached. */
bool project_add_site(struct command_run *, const char *element, const char *given);
const struct xml_node *project_with_url(const struct xml_node *projects, const char *url);

/* help.c */
void help_write(struct buf *, bool man);
/* The candidates for the last of a command line's words, one a line. */
void complete(int count, char **words, struct buf *);

/* fleet.c: performs the command for --hosts or --watch. It prints what is ready early itself. */
bool fleet_perform(const struct invocation *, struct buf *out, struct error *);

/* overview_boinc.c */
const struct xml_node *overview_of_boinc(struct command_run *);

/* The commands. */
bool perform_status(struct command_run *), perform_why(struct command_run *),
    perform_history(struct command_run *);
bool perform_get(struct command_run *), perform_set(struct command_run *),
    perform_monitor(struct command_run *);
bool perform_query(struct command_run *), perform_query_after(struct command_run *);
bool perform_task_summary(struct command_run *), perform_get_app_config(struct command_run *);
bool perform_plain(struct command_run *), perform_read_cc_config(struct command_run *);
bool perform_read_override(struct command_run *);
bool perform_project(struct command_run *), perform_task(struct command_run *),
    perform_transfer(struct command_run *);
bool perform_mode(struct command_run *), perform_set_proxy(struct command_run *),
    perform_set_host(struct command_run *);
bool perform_finish(struct command_run *), perform_gpu(struct command_run *);
bool perform_set_app_config(struct command_run *), perform_graphics(struct command_run *);
bool perform_attach(struct command_run *), perform_project_config(struct command_run *);
bool perform_account(struct command_run *), perform_manager(struct command_run *);
bool perform_join_manager(struct command_run *), perform_quit_manager(struct command_run *);
bool perform_web(struct command_run *), perform_set_share(struct command_run *);
