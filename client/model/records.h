/* The records that the client keeps: projects, and each project's apps, versions, files and tasks.
 * A project owns its records. Only the core changes them; ports and control read them. */
#pragma once

#include "client/model/host.h"
#include "client/model/settings.h"
#include "client/model/tuning.h"
#include "lib/boinc/boinc.h"

enum record_kind {
    RECORD_MACHINE,
    RECORD_PROJECT,
    RECORD_APP,
    RECORD_FILE,
    RECORD_VERSION,
    RECORD_TASK,
    RECORD_KINDS
};

/* The first member of everything that is stored. */
struct record {
    int64_t id; /* unique over all kinds; later records have higher ones */
    enum record_kind kind;
    struct link unsaved;
};

enum activity { ACTIVITY_TASKS, ACTIVITY_GPU, ACTIVITY_NETWORK, ACTIVITIES };

/* The values are those of enum run_mode. */
struct mode {
    int permanent, temporary;
    double until; /* when the temporary one ends */
    bool
        is_held; /* it is "never" for the rest of this run; unlike the others, this is not stored */
};

static inline enum run_mode mode_in_force(const struct mode *mode)
{
    if (mode->is_held)
        return MODE_NEVER;
    return (enum run_mode)(mode->until > 0 ? mode->temporary : mode->permanent);
}

struct time_stats {
    double on_frac, connected_frac, cpu_and_network_available_frac, active_frac, gpu_active_frac;
    double client_start_time, now;
    /* In seconds: since the first start, and since this one. */
    double total_start_time, total_duration, total_active_duration, total_gpu_active_duration;
    double uptime, previous_uptime, session_active_duration, session_gpu_active_duration;
};

struct traffic_day {
    int when; /* local days since 1970 */
    double up, down;
};

struct traffic {
    struct traffic_day *days; /* the newest first */
    size_t count;
};

enum finish { FINISH_NONE, FINISH_TASKS, FINISH_CHECKPOINT };

struct machine {
    struct record record;
    struct host_info info;
    struct devices devices;
    struct strings card_orders; /* the user's settings for each GPU: see core/gpu_orders.c */
    struct strings cards_used;  /* "NUMBER PEAK_FLOPS TYPE" of each GPU, for sched_sim --dir */
    struct mode modes[ACTIVITIES];
    int finish; /* an enum finish */
    struct time_stats time;
    struct absence absences[ACTIVITIES];
    struct absence link; /* the network's, over the time in which the host computes */
    double bwup, bwdown;
    struct average_rate {
        double rate, time; /* bytes a second over about a week, as of that wall time */
    } average_up, average_down;
    double slots_bytes;
    double clock_doubt; /* how far the clock may be ahead: see core/tasks/overdue.c */
    struct proxy proxy; /* as a manager set it; one in cc_config.xml wins */
    char *venue;        /* as the account manager set it */
    char *adopted;      /* the digest of the client_state.xml that it was made from */
    /* The parts of that file which only BOINC uses, kept so that they can be written back. */
    char *unparsed_xml;
    char *unparsed_time_stats; /* from a database that had no columns for the totals */
};

/* What a scheduler says about the account. Whatever a reply leaves out keeps its value. */
struct account_info {
    char *project_name, *user_name, *team_name, *host_venue;
    char *email_hash, *cross_project_id, *external_cpid;
    char *symstore;   /* where the debugging symbols of its Windows apps are */
    double cpid_time; /* when the cross-project id was made, or 0 for user_create_time */
    int userid, teamid, scheduler_version;
    double user_total_credit, user_expavg_credit, user_create_time;
    double host_total_credit, host_expavg_credit, host_create_time;
    bool dont_use_dcf;
};

enum contact_state {
    CONTACT_IDLE,
    CONTACT_MASTER,  /* the master page is being fetched */
    CONTACT_SAVING,  /* the request waits until its sequence number is on disk */
    CONTACT_CALLING, /* the request has left */
};

struct contact {
    enum contact_state state;
    enum purpose purpose;
    struct fetch_order order;
    int seqno;
    int64_t batch;
    size_t url, urls_tried; /* among the project's schedulers */
    bool wants_cpu_alone;   /* see runtimes_note_reply */
    size_t reported;        /* the request carries this many of the first reportable tasks */
    void *call;             /* the net port's */
};

enum transfer_class { TRANSFER_URGENT, TRANSFER_UP, TRANSFER_DOWN, TRANSFER_CLASSES };

/* A file server's back-off: see core/transfers/file_servers.c. */
struct server {
    char *origin; /* its scheme, host and port */
    int failures; /* in a row */
    double until; /* it is left alone before this */
    struct {
        int count; /* in a row */
        double until;
    } refusals[2]; /* of downloads, and of uploads */
};

/* What a project's tasks have used of one kind of device. */
struct device_usage {
    double seconds, credit; /* the credit is an estimate */
};

struct project {
    struct record record;
    struct project_sched sched;
    char *url, *authenticator;
    char *escaped;              /* the URL as it appears in file names */
    char *prefs_xml, *gui_urls; /* raw, as in the account file */
    struct project_prefs prefs;
    struct account_info account;

    int hostid, rpc_seqno;
    char *code_sign_key;
    struct strings schedulers;
    struct strings trickle_urls; /* other servers that want a copy of each trickle message */
    struct strings no_apps;      /* resource names */
    struct strings no_work;      /* the resources for which its last answer had no task */
    bool ended, detach_when_done;
    bool verify_files;        /* it wants every file checked at each start of an app */
    bool strict_memory_bound; /* its tasks may grow to their bound, whatever earlier ones used */
    char *moved_to;           /* the URL that it now gives itself, if that is another name */
    char *unparsed_xml;       /* what only BOINC uses, as in struct machine */
    char *feeds;              /* the content of <rss_feeds> */
    bool anonymous;           /* it has an app_info.xml */
    bool send_full_workload;
    int send_job_log, send_time_stats_log; /* the lines after this time are wanted, unless 0 */
    bool has_trickles, fresh_trickles;     /* fresh ones came after the last request left */
    struct server *servers;                /* the file servers that have failed */
    size_t server_count;

    bool managed;         /* by the account manager */
    double manager_share; /* or negative */
    double user_share;    /* likewise; it wins over the manager's and the project's */
    struct strings manager_no_rsc;
    bool totals_sent; /* it had no task left when the manager's request was written */

    int64_t account_batch; /* the store's latest batch that writes its account file */
    struct contact contact;
    int pending; /* the enum purpose of a request that is still to be sent */
    int contact_failures, master_failures;
    double last_contact, next_contact;
    char *failure;       /* why its last contact failed, as a message, or NULL */
    double failure_time; /* wall time */
    bool key_refused; /* it has never accepted this host, and says that the account key is wrong */

    int jobs_succeeded, jobs_failed, failures_in_a_row;
    double elapsed_total;
    struct device_usage cpu_usage, gpu_usage;
    double disk_bytes, disk_measured;
    double disk_incoming; /* the bytes of its downloads that have not ended */
    double disk_missed;   /* bytes downloaded since the measurement in progress began */
    bool measuring;

    struct index apps, files, tasks;
    struct list versions, reportable;
    struct list transfers[TRANSFER_CLASSES]; /* queued */
    int transfers_moving, uploads_moving;    /* the first counts both directions */
    double files_downloaded; /* when one of its own files, such as an icon, last arrived */

    int busy;         /* port operations in flight; it is not freed before they end */
    bool leaving;     /* it is being detached */
    bool keeps_files; /* on disk, when it is detached */
};

struct app {
    struct record record;
    struct project *project;
    struct entry entry;
    char *name, *user_friendly_name;
    bool non_cpu_intensive, sporadic, fraction_done_exact;
    struct quota quota;
};

struct file {
    struct record record;
    struct project *project;
    struct entry entry;
    char *name, *md5, *signature, *upload_certificate;
    char *signing_key; /* of its signature, if the project has changed its key since */
    struct strings download_urls, upload_urls;
    double nbytes, max_nbytes;
    char *failure;        /* why its transfer last failed, as a message, or NULL */
    double failure_time;  /* wall time */
    double first_failure; /* of its transfer, or 0 */
    bool executable, sticky, gzip_when_done;
    bool must_be_signed, present, uploaded;
    bool resend;           /* the server may hold an earlier run's bytes, so no upload is resumed */
    bool download_gzipped; /* the URLs are those of a packed copy */
    bool is_users;         /* declared in app_info.xml or merely found, so never deleted */
    bool of_project;       /* an icon or the like, which belongs to no task */
    char *open_name;       /* of such a project file */
    bool of_prefs;         /* an <app_file> of the project's preferences */
    double gzipped_nbytes;
    double checked;      /* its modification time when its content was last checked, or 0 */
    struct file *newer;  /* while a reply is taken: the file that replaces it for new tasks */
    double sticky_until; /* or 0; in a reply, the seconds from now */
    int users;           /* the references to it */
    struct transfer *transfer;
};

struct file_ref {
    struct file *file;
    char *file_name; /* only until `file` is set */
    char *open_name;
    bool main_program, copy_file, optional;
};

struct file_refs {
    struct file_ref *items;
    size_t count;
};

/* Where an app version came from. */
enum origin {
    ORIGIN_PROJECT,
    ORIGIN_USER,
    ORIGIN_WITHDRAWN, /* it was in app_info.xml, and no longer is */
    ORIGIN_WORKUNIT,  /* a copy with the resources that a workunit states */
};

/* What the recent finished tasks of an app version show of its need for memory. */
struct memory_use {
    double peak, bound; /* the most that they used, and that they declared */
    double overrun;     /* the most among those that used more than they declared */
};

struct version {
    struct record record;
    struct project *project;
    struct app *app;
    struct link link;
    struct version_queue queue;
    char *app_name, *platform, *plan_class, *api_version, *cmdline, *file_prefix;
    int version_num;
    double avg_ncpus, flops, gpu_ram;
    char *gpu_type; /* NULL for a CPU version */
    double gpu_count;
    bool is_wrapper, needs_network, dont_throttle;
    int origin;         /* an enum origin */
    char *user_cmdline; /* borrowed from the settings; see version_in_force */
    struct file_refs files;
    struct wait *wait; /* for the downloads of those files; its tasks share it */
    struct memory_use memory, memory_applied; /* its tasks are budgeted by the second */
    size_t tasks;
    double last_used;
    int failures, failure_status, same_failures; /* of its tasks in a row */
    int pauses;
    double paused_until;
    int refused_starts; /* in a row: see core/tasks/host_trouble.c */
    struct version_tuning tuning;
};

struct workunit {
    char *name, *app_name, *command_line;
    char *plan_class;  /* if it has one of its own */
    char *sub_appname; /* the science app inside a BUDA job, which managers show */
    double rsc_fpops_est, rsc_fpops_bound, rsc_memory_bound, rsc_disk_bound;
    struct file_refs inputs;
    char *unparsed_xml;    /* raw: its own plan class and resources, as container apps have */
    struct version *terms; /* those resources, until the task has a version with them */
};

enum task_state {
    TASK_NEW,
    TASK_DOWNLOADING,
    TASK_READY,   /* no process; it keeps its slot if it has run before */
    TASK_STAGING, /* its slot is being prepared */
    TASK_RUNNING,
    TASK_RESTING, /* suspended for a turn of the throttle; it keeps its place in the plan */
    TASK_EXITING, /* its work is done, and it has given up its place while its process exits */
    TASK_PAUSED,  /* the process is suspended in memory */
    TASK_STOPPING,
    TASK_COLLECTING, /* its outputs are being gathered from the slot */
    TASK_UPLOADING,
    TASK_REPORTABLE,
};

enum { NO_SLOT = -1, SLOT_NUMBER_MOST = 100000 };

/* As heartbeats spell it. */
enum sporadic_state { SPORADIC_DONT = 1, SPORADIC_COULD, SPORADIC_COMPUTING };

struct checkpoint {
    double cpu_time, elapsed, fraction;
};

/* One transfer of a wait. */
struct need {
    struct wait *wait;
    struct transfer *transfer; /* NULL once met */
    struct link link;
    bool stalled;
};

/* A wait for a list of files to be transferred. It lasts for as long as some task waits on it. */
struct wait {
    struct list waiters;
    size_t count, unmet, stalled;
    struct need needs[]; /* in the order of the files */
};

enum wait_kind { WAIT_FOR_PROGRAM, WAIT_FOR_FILES, WAIT_KINDS };

struct waiter {
    struct task *task;
    struct wait *wait; /* NULL once over */
    struct link link;
};

struct task {
    struct record record;
    struct project *project;
    struct version *version;
    struct entry entry;
    struct job job;
    char *name;
    struct workunit workunit;
    struct file_refs outputs;
    double received;
    bool report_immediately, suspended, suspends_at_checkpoint;

    enum task_state state;
    struct link link;   /* in the client's slotted tasks, or the project's reportable ones */
    int unmet, stalled; /* the things that it waits for, and those of them that are backed off */
    struct waiter *waiters; /* NULL, or one of each wait_kind */
    bool hurried;           /* its downloads have been put first */
    struct heap_node timer; /* ends a deferral */
    char *deferral;         /* the reason for it, as a message */

    int slot, pid;
    bool has_run;
    bool slot_unprepared; /* it may still hold what an earlier task left */
    struct checkpoint checkpoint;
    double cpu_time, slice_start;
    double run_cpu_base; /* cpu_time when the process started */
    double memory, peak_memory, peak_disk;
    double virtual_memory, peak_virtual_memory;
    double accounted;    /* the run time that its project's totals include */
    bool wants_network;  /* its app has said so while the network was suspended */
    int early_exits;     /* since the last checkpoint */
    int hangs;           /* restarts after a deadlock */
    int false_starts;    /* times that it was killed from outside or lacked a file */
    int reruns;          /* times that it has started over because of the host */
    double cpu_wait;     /* the seconds of its run time in which other programs had the CPUs */
    double silence;      /* seconds with no sign of life: see core/tasks/watchdog.c */
    double lent_since;   /* see job.lent */
    bool was_cut_off;    /* it was killed since its last checkpoint, perhaps while writing */
    bool read_damage;    /* one of its files was found damaged while it ran */
    bool found_finished; /* its slot shows that it finished, unseen by this client */
    bool stands_in;      /* it took the CPUs of an idle task, which now wants them back */
    double hung_at;      /* its checkpoint's run time at the last hang */
    int disk_faults;     /* the client's count when the process started */
    bool gpu_vacant;     /* while TASK_EXITING: see struct progress */
    double exiting_since;
    bool rests_next; /* this and the next: see core/tasks/throttle.c */
    double rest_debt;
    bool lacks_runtime;    /* see task_can_run */
    double launch_elapsed; /* its run time when its process started */
    bool finishes;         /* it was under way at boinccmd --finish, and so may go on */
    bool wants_to_compute; /* this and the next two are for a sporadic app */
    enum sporadic_state sporadic;
    double sporadic_since;
    struct task_tuning tuning;
    void *process; /* the run port's */

    int failure; /* 0, or the enum result_state to report */
    int exit_status;
    double completed; /* when its outputs were collected, or 0 */
    char *message, *stderr_text;
};

enum transfer_state { TRANSFER_QUEUED, TRANSFER_MOVING, TRANSFER_WAITING };

/* Exists from when a task needs a file moved until it has been, or none needs it. */
struct transfer {
    struct file *file;
    enum transfer_class class;
    enum transfer_state state;
    struct link link, queue_link;
    struct heap_node retry;
    struct list needs;
    int64_t batch; /* it may not start before this is on disk */
    size_t url;
    int failures, mismatches,
        cuts;         /* a mismatch is a bad checksum, and a cut a broken connection */
    bool may_recover; /* some URL of this round may work later, so it is not given up */
    bool aborted, checks_signature;
    bool outdated; /* its file was discarded during the attempt, whose success counts for nothing */
    bool standalone; /* it goes on with no task waiting for it */
    double created, began, seconds;
    double incoming; /* its part of the project's disk_incoming */
    double reached;  /* the offset in the file at which `cuts` was last reset */
    void *call;      /* the net port's */
};

/* The field tables. The names are those of the wire and of the database's columns. */
extern const struct field machine_fields[], time_stats_fields[], net_stats_fields[];
extern const struct field project_fields[], account_info_fields[], app_fields[], file_fields[];
extern const struct field file_ref_fields[], version_fields[], gpu_use_fields[];
extern const struct field workunit_fields[], task_fields[];

/* Each constructor gives a record with default values that belongs to no project yet. */
struct project *project_new(void);
struct app *app_new(void);
struct file *file_new(void);
struct version *version_new(void);
struct task *task_new(void);

void project_free(struct project *); /* with all that it owns */
void app_free(struct app *);
void file_free(struct file *);
void version_free(struct version *);
void task_free(struct task *);
void workunit_free(struct workunit *);
void file_refs_free(struct file_refs *);

const char *project_title(const struct project *); /* its name, else its URL */
/* Whether a URL names the project, by its own address or the one that it has moved to. */
bool project_has_url(const struct project *, const char *canonical_url);
bool project_is_listed(const struct project *, const struct strings *canonical_urls);
struct version *project_version(const struct project *, const char *app_name, const char *platform,
                                int version_num, const char *plan_class);
/* A view of the version with the user's app_config.xml applied. It owns nothing. */
struct version version_in_force(const struct version *);
/* Whether the app's BOINC API is known to be at least major.minor. */
bool version_api_from(const struct version *, int major, int minor);

#define FILE_JOB_APP "file_xfer"
/* Whether its tasks have no program, and only bring a file to the host or fetch one from it. */
bool version_moves_files(const struct version *);

struct proof file_proof(const struct file *); /* a copy */

bool transfer_is_upload(const struct transfer *);
const struct strings *transfer_urls(const struct transfer *);
const char *transfer_url(const struct transfer *); /* the one being tried */

/* The ways to run a task. The run port has the operations of each: see run/runtime.h. */
enum runtime_kind { RUNTIME_NATIVE, RUNTIME_CONTAINER, RUNTIME_VM, RUNTIME_KINDS };

enum runtime_kind plan_class_runtime(const char *plan_class);
enum runtime_kind task_runtime(const struct task *);
/* Whether it could leave memory and lose little. A container's checkpoint is only its totals. */
bool task_has_checkpoint(const struct task *);
/* False while the host lacks its runtime. Such a task is kept, but not touched. */
bool task_can_run(const struct task *);
bool task_uses(const struct task *, const struct file *); /* as an input, or in its program */
void task_unfinish(struct task *);                        /* as if it had never run */
/* Marks an output as yet to be made, and as to be sent from its start. */
void file_forget_output(struct file *);
/* The next transfer that the task waits for, or NULL. `place` starts at 0. */
struct transfer *task_awaited(const struct task *, size_t *place);
bool task_has_process(const struct task *);
bool task_is_computing(const struct task *); /* it runs, or rests only for the throttle */
/* Whether it has done any work. Having a slot is not enough, since slots may be staged ahead. */
bool task_has_begun(const struct task *);
/* For the task's inputs, its outputs or its version's files: the subdirectory of the slot that they
 * go in, and whether they are copied and not linked. A version's file_prefix applies to inputs and
 * outputs, and makes them copies. */
const char *task_prefix(const struct task *, const struct file_refs *); /* or NULL */
bool task_copies(const struct task *, const struct file_refs *, size_t index);
bool task_copies_any(const struct task *, const struct file_refs *);
enum result_state task_result_state(const struct task *);

/* Paths relative to the data directory. The caller frees them. */
char *project_path(const struct project *);
char *file_path(const struct file *);
char *file_partial_path(const struct file *);       /* a download in progress */
char *file_boinc_partial_path(const struct file *); /* where BOINC keeps one */
char *slot_path(int slot);
/* The label by which a slot names the task that it belongs to. */
char *task_slot_label(const struct task *);

/* Whether servers are told of the version. */
static inline bool version_is_offered(const struct version *version)
{
    return version->origin == (version->project->anonymous ? ORIGIN_USER : ORIGIN_PROJECT);
}
