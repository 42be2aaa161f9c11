/* What the files of this room share. */
#pragma once

#include "client/fleet/fleet.h"
#include "lib/rpc/rpc.h"

#define HOSTS_FILE "hosts.xml"

enum errand_kind {
    ERRAND_CHECK,  /* whether the login gives the right to manage the host */
    ERRAND_POLL,   /* for what the view of all hosts shows */
    ERRAND_CALL,   /* a request whose caller waits for the reply */
    ERRAND_ACTION, /* a request whose outcome is kept with the host */
};

/* One thing to be done on a host. */
struct errand {
    struct link link;
    enum errand_kind kind;
    char *request; /* of a call or an action */
    struct fleet_caller caller;
    int64_t action; /* its number */

    /* The outcome. */
    struct buf reply;
    struct error error;
    bool was_answered; /* by the host, even if with a refusal */
    struct hex128 key; /* the host's, if the link is encrypted */
    double seconds;    /* how long the host took, once logged in */
};

/* A host as it is stored. */
struct host_login {
    char *address, *password;
    char *key; /* NULL for a host whose link the user has allowed to be unencrypted */
};

struct remote_host {
    struct entry entry; /* in fleet->hosts, once it has been added */
    struct link link;   /* in fleet->candidates before that */
    struct fleet *fleet;
    struct host_login login;
    struct courier *courier; /* NULL until it is first called */
    bool may_be_unencrypted;

    struct buf summary;   /* the last reply to a poll */
    double answered;      /* when it last answered, or 0 */
    double polled;        /* when the poll in flight began, or 0 */
    double poll_due;      /* 0 if the summary is known to be out of date */
    struct error trouble; /* why the last poll failed, if it did */

    struct {
        int64_t number; /* 0 if there has been none */
        bool is_done;
        struct error error;
    } action; /* the latest */
};

struct fleet {
    uv_loop_t *loop;
    struct log *log;
    struct index hosts;
    struct list candidates;
    struct list leaving; /* couriers that were dismissed, and whose threads have yet to end */
    int64_t actions;

    /* host_file.c */
    struct error damage; /* why the file could not be read */
    struct saving *saving;
    struct list unsaved; /* the errands that wait for the next saving */
};

/* fleet.c */
struct errand *errand_new(enum errand_kind, const char *request, struct fleet_caller);
void errand_free(struct errand *);
void errand_finish(struct errand *); /* tells its caller, if it has one, and frees it */
struct remote_host *fleet_find(struct fleet *, const char *typed_address, struct error *);
struct remote_host *remote_host_new(struct fleet *, const struct host_login *);
void remote_host_send(struct remote_host *, struct errand *);

/* host_view.c */
void remote_host_has_answered(struct remote_host *);
void remote_host_take_poll(struct remote_host *, struct errand *);

/* host_file.c */
extern const struct field host_login_fields[];
void host_file_read(struct fleet *);
/* Stores the list, and then finishes the errand, with an error if that failed. */
void host_file_save(struct fleet *, struct errand *);

/* courier.c: takes errands to one host, in order. `done` is called on the loop for each. */
typedef void errand_done(struct remote_host *, struct errand *);
struct courier *courier_new(struct remote_host *, errand_done *done);
void courier_take(struct courier *, struct errand *);
/* Frees it, sooner or later. The callers of its errands are told now, and `done` is not called. */
void courier_dismiss(struct courier *);
void couriers_wait(struct fleet *); /* for those that were dismissed, but not for long */

/* errands.c and the rest run on a courier's thread, and block. */
bool errand_perform(struct rpc *, struct errand *);
/* Whether a request may be passed to another host. This one does not block. */
bool request_check(const char *request, struct error *);
bool errand_changes_host(const struct errand *);

/* One of Gleaner's own operations, done with those that BOINC's daemon has. */
typedef bool boinc_operation(struct rpc *, const struct xml_node *request, struct buf *reply,
                             struct error *);

/* boinc_host.c */
boinc_operation boinc_host_perform; /* any of them, by the request's name */
/* Whether BOINC's daemon knows the operation, and yet not as the page needs it. */
bool boinc_host_must_adapt(const struct xml_node *request);
/* BOINC's daemon reports some failures as a number in <status>. */
bool boinc_host_has_done(const struct xml_node *root, struct error *);
/* Writes those of a record's children that have one of the names, which end with NULL. */
void copy_children(const struct xml_node *record, const char *const *names, struct buf *);

/* boinc_tasks.c */
boinc_operation boinc_find_results, boinc_find_history, boinc_get_task_info;

/* boinc_settings.c */
boinc_operation boinc_get_settings, boinc_set_settings, boinc_get_setting_groups;
boinc_operation boinc_get_app_limits, boinc_set_app_limits;
