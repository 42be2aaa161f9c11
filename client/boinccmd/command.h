/* A command line as it was understood, and one run of its command against one daemon. */
#pragma once

#include "client/boinccmd/shape.h"
#include "lib/fields.h"
#include "lib/rpc.h"

enum { ARGUMENTS_MOST = 9 };
enum { ERR_USAGE = 1 }; /* an error's code, modulo 256, is the exit status */

struct run;

struct command {
    const char *name;
    /* Words in capitals, or choices such as "retry|abort". Those in brackets may be left out.
     * Parsing, help and completion all read this. */
    const char *arguments;
    const char *help;
    bool (*perform)(struct run *);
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

struct run {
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
bool run_connect(struct run *);
bool run_perform(struct run *); /* connects, performs and hangs up */
void run_free(struct run *);
const struct xml_node *run_call(struct run *, const char *operation, const char *element);
/* Calls an operation that only Gleaner has. */
const struct xml_node *run_call_gleaner(struct run *, const char *operation, const char *element);
/* Prints a reply, which is NULL after a failure, as the command's row says. */
bool run_show(struct run *, const struct xml_node *);
void pause_for(double seconds);
void run_say(struct run *, const char *format, ...) PRINTF(2, 3); /* unless JSON is wanted */

/* projects.c */
/* The URL of the attached project that a name or a URL means, or NULL. */
const char *project_resolve(struct run *, const char *given);
/* Adds the URL that a name or URL means to the next call. The project need not be attached. */
bool project_add_site(struct run *, const char *element, const char *given);
const struct xml_node *project_with_url(const struct xml_node *projects, const char *url);

/* help.c */
void help_write(struct buf *, bool man);
/* The candidates for the last of a command line's words, one a line. */
void complete(int count, char **words, struct buf *);

/* fleet.c: performs the command for --hosts or --watch. It prints what is ready early itself. */
bool fleet_perform(const struct invocation *, struct buf *out, struct error *);

/* overview_boinc.c */
const struct xml_node *overview_of_boinc(struct run *);

/* The commands. */
bool perform_status(struct run *), perform_why(struct run *), perform_history(struct run *);
bool perform_get(struct run *), perform_set(struct run *), perform_monitor(struct run *);
bool perform_query(struct run *), perform_query_after(struct run *);
bool perform_task_summary(struct run *), perform_get_app_config(struct run *);
bool perform_plain(struct run *), perform_read_cc_config(struct run *);
bool perform_read_override(struct run *);
bool perform_project(struct run *), perform_task(struct run *), perform_transfer(struct run *);
bool perform_mode(struct run *), perform_set_proxy(struct run *), perform_set_host(struct run *);
bool perform_finish(struct run *), perform_gpu(struct run *);
bool perform_set_app_config(struct run *), perform_graphics(struct run *);
bool perform_attach(struct run *), perform_project_config(struct run *);
bool perform_account(struct run *), perform_manager(struct run *);
bool perform_join_manager(struct run *), perform_quit_manager(struct run *);
bool perform_web(struct run *), perform_set_share(struct run *);
