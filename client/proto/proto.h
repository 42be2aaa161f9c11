/* BOINC's messages and files, to and from the model's structs. Only state_read touches the disk. */
#pragma once

#include "client/core/core.h"
#include "lib/xml/xml.h"

/* Parts that several messages have. */

/* The elements whose text BOINC does not escape, for a dialect's text_elements. */
extern const char *const unescaped_elements[];

/* For <global_preferences> from a server, where a bad tag must not cost the other limits. */
extern const struct xml_outline server_prefs_outline;

/* Writes <host_info>. Schedulers want <coprocs> beside it, and everyone else wants it inside. */
void host_xml_write(const struct client *, bool with_coprocs, struct buf *);
void client_version_xml_write(struct buf *);
/* The view FROM_SERVER gives a record as the server sent it, without the user's overrides. */
void version_write(const struct version *, unsigned view, struct buf *);
void workunit_write(const struct task *, unsigned view, struct buf *);
void file_refs_write(const struct file_refs *, struct buf *);
void backoff_xml_write(const struct client *, const struct project *, int resource, struct buf *);
/* The children that <project> has both for managers (IN_GUI) and in client_state.xml (IN_STATE). */
void project_xml_write(const struct client *, const struct project *, unsigned view, struct buf *);
/* The children that <active_task> has both for managers and in client_state.xml. */
void active_task_xml_write(const struct task *, struct buf *);
/* Writes <global_preferences>, with its days. */
void prefs_write(const struct prefs *, struct buf *);
/* An element of that name for each weekday that has hours of its own. */
void day_prefs_write(const struct prefs *, const char *element, struct buf *);
/* Writes <stderr_out>. `version` is the client's, or NULL to leave it out. */
void stderr_out_write(const struct task *, const char *version, struct buf *);
/* Returns the XML of the children that have one of the names, or NULL. The caller frees it. */
char *elements_text(const struct xml_node *parent, const char *const *names);
/* Reads the content of an element that was kept raw, whose tags may be unbalanced. The caller frees
 * the reader, which owns the result. */
const struct xml_node *block_read(struct xml_reader **, const struct xml_dialect *,
                                  const struct xml_outline *, const char *content, struct error *);
/* Gives a workunit from the database the plan class that its unparsed XML holds. */
void workunit_restore(struct workunit *);

/* The scheduler RPC, and the master page that says where the schedulers are. */

enum { SCHEDULER_REPLY_LIMIT = 256 << 20, SERVER_REPLY_LIMIT = 16 << 20 };

/* Finds the schedulers that a master page names. None is an error. */
bool master_page_read(const char *page, struct strings *schedulers, struct error *);

/* Writes the request that project->contact describes. */
void scheduler_request_write(const struct client *, const struct project *, struct buf *);

/* Writes a request that holds only one <msg_from_host>, for one of the project's trickle_urls. */
void trickle_copy_write(const struct client *, const struct project *, const char *message,
                        struct buf *);

/* Reads a reply as it arrives. After reply_reader_new it does not touch the project, so it can be
 * fed on another thread. */
struct reply_reader;

struct reply_reader *reply_reader_new(const struct project *);
bool reply_reader_feed(struct reply_reader *, const char *data, size_t size, struct error *);
/* The caller frees the reply. NULL if it is broken or cut short. */
struct reply *reply_reader_finish(struct reply_reader *, struct error *);
void reply_reader_free(struct reply_reader *);

/* The messages of the file upload handler. */

/* Asks how much of a file the server has. */
void upload_size_request_write(const struct file *, struct buf *);
/* What goes before the file's bytes from `offset` on. Nothing follows them. */
void upload_header_write(const struct file *, int64_t offset, struct buf *);
/* Fails with ERR_UPLOAD_PERMANENT or ERR_UPLOAD_TRANSIENT. `size` is 0 if the reply has none. */
bool upload_reply_read(const struct buf *reply, int64_t *size, struct error *);

/* An account file, and the project's preferences in it. */

extern const struct xml_dialect account_dialect;

/* Reads all but `prefs`, which depend on the venue. The caller frees the account either way. */
bool account_read(const struct xml_node *root, struct account *, struct error *);
void account_free(struct account *);
void account_write(const struct project *, struct buf *);
char *account_path(const struct project *); /* the caller frees it */

/* Replaces `prefs` with what the content of <project_preferences> says for a venue. Both may be
 * NULL. A bad value is an error, but the others are still taken. */
bool project_prefs_read(const char *xml, const char *venue, struct project_prefs *, struct error *);

/* The <venue name="..."> child that matches, or NULL. */
const struct xml_node *venue_find(const struct xml_node *parent, const char *venue);

/* The account manager's RPC, and the two files that hold the login. */

#define MANAGER_URL_FILE "acct_mgr_url.xml"
#define MANAGER_LOGIN_FILE "acct_mgr_login.xml"

extern const struct xml_dialect manager_url_dialect, manager_login_dialect;

void manager_url_file_write(const struct manager_login *, struct buf *);
void manager_login_file_write(const struct manager_login *, struct buf *);

/* How the manager can reach the daemon. It is told only if `send_gui_rpc_info` is set. */
struct control_address {
    int port;
    const char *password;
};

/* `tasks` is the content of <results>, or NULL if the manager has not asked for that. */
void manager_request_write(const struct client *, const struct manager_login *,
                           struct control_address, const char *tasks, struct buf *);
/* Adds the text of global_prefs.xml to a whole request, so that the manager can pass it on. */
void manager_request_add_prefs(const struct buf *file, struct buf *request);

/* Fails with the manager's own number and text if it sent an error. Free the reply either way. */
bool manager_reply_read(const struct buf *text, struct manager_reply *, struct error *);

/* What the client tells a science app, and what the app answers. */

/* Writes init_data.xml. `directory` is the data directory's absolute path. `segment_key` is that of
 * a System V or Windows shared memory segment, or -1 for the mapped file. */
void init_data_write(const struct client *, const struct task *, const char *directory,
                     int client_pid, int segment_key, struct buf *);
/* The same without the account's key and the proxy, for other users to read. */
void init_data_write_public(const struct client *, const struct task *, const char *directory,
                            int client_pid, int segment_key, struct buf *);
/* The version's graphics app, or NULL. */
const struct file *graphics_app_of(const struct version *);
/* The arguments of a task's program, as one line. The caller frees it. */
char *app_arguments(const struct client *, const struct task *);
/* The program's path from the slot, then its arguments. Fails if no file is the main program. */
bool app_command(const struct client *, const struct task *, struct strings *words, struct error *);
/* Splits at white space. A word that begins with a quote runs to the matching one. */
void command_line_split(const char *line, struct strings *words);

/* `memory` is the task's latest measured working set. */
void heartbeat_write(const struct client *, const struct task *, double memory, struct buf *);
struct progress app_status_read(const char *text);

/* These read the texts of boinc_finish_called and boinc_temporary_exit. */
void finish_file_read(const char *text, struct ending *);
void temporary_exit_file_read(const char *text, struct ending *);

/* BOINC's client_state.xml, which is read as a stream into a client that has not started. It gives
 * the host's identity, speed and availability, the run modes, and each project with its apps,
 * files, versions and tasks. It gives no account keys or devices. No other file is looked at, so a
 * file counts as present if the state says so. */

/* Any function may be NULL. */
struct state_hooks {
    void *context;
    /* Sees each child of the root once it has been read, for the tags that the reader does not
     * know. `record` is what it became, or NULL. False stops the reading. */
    bool (*element)(void *context, const struct xml_node *, struct record *, struct error *);
    /* Sees each task just before it is restored, when its slot can still be changed. */
    void (*task)(void *context, struct task *);
    /* Hears of each record that has to be left out, with its line and the cause. Without this
     * function the first such record is an error. */
    void (*problem)(void *context, const struct error *);
};

/* Errors name the file and the line. After one, the client holds a part of the state. */
bool state_read(struct client *, const char *path, const struct state_hooks *, struct error *);

/* The logs that other tools read, and that a project may ask for. */

#define TIME_LOG_FILE "time_stats_log"

char *job_log_path(const struct project *); /* the caller frees it */
/* Writes the line for a task that has succeeded. */
void job_log_write(const struct task *, double now, struct buf *);
