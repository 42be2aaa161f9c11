/* A scheduler's reply, as structs. Its records refer to each other by name and belong to it until
 * the core takes them. */
#pragma once

#include "client/model/records.h"

struct offered_workunit {
    struct entry entry;
    struct workunit workunit;
    int uses;
};

struct offered_task {
    struct task *task; /* workunit.name says which workunit it is of */
    char *platform, *plan_class;
    int version_num;
};

struct trickle {
    char *task, *body;
    int time;
};

struct reply {
    struct account_info account; /* begins as a copy of the project's */
    int hostid;
    double request_delay, next_rpc_delay;
    bool project_is_down, ended, non_cpu_intensive, strict_memory_bound, verify_files;
    double server_time; /* by the server's own clock, or 0 */
    char *code_sign_key, *code_sign_key_signature;
    struct strings messages, notices;
    struct strings problems; /* with records that had to be left out */
    struct strings acks, aborts, aborts_if_unstarted, unsticky, no_apps, trickle_urls;
    bool too_recent; /* the request came too soon after the last to be given work */

    char *global_prefs, *project_prefs, *gui_urls; /* raw */
    char *old_project_prefs;                       /* a copy of the project's */
    struct project_prefs prefs; /* what the newer of the two says for this reply's venue */

    char *master_url, *feeds;
    bool message_ack, send_full_workload;
    int send_job_log, send_time_stats_log;
    struct trickle *trickles;
    size_t trickle_count;
    bool has_project_files;
    struct file_refs project_files;

    struct app **apps;
    struct file **files;
    struct version **versions;
    struct offered_task *tasks;
    size_t app_count, file_count, version_count, task_count;
    struct index workunits;
};

extern const struct field reply_fields[], offered_task_fields[];

/* An empty reply, which changes nothing in the project. */
struct reply *reply_new(const struct project *);
/* Takes what `workunit` owns. */
void reply_add_workunit(struct reply *, struct workunit *workunit);
void reply_free(struct reply *);
