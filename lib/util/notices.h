/* Notices, which ask for the user's attention: every LOG_ALERT message, and projects' news.
 * Managers show them in their Notices tab. The list does no I/O, and lives in `log->notices`. */
#pragma once

#include "lib/util/index.h"

#define NOTICE_CLIENT "client"
#define NOTICE_SCHEDULER "scheduler"

enum { NOTICES_KEPT = 500 };

struct notice {
    char *description; /* plain text, unless `is_html` */
    char *message;     /* the same, to be shown, if the log raised it */
    char *title, *link, *project_name;
    char *category; /* NOTICE_CLIENT, NOTICE_SCHEDULER, or a feed's own */
    char *source;   /* where it came from, such as a feed's URL or a file's name */
    char *guid;     /* its id within the source; if NULL, the description is used */
    char *task;     /* the name of the task whose failure it tells of */
    double create_time, arrival_time;
    bool is_private, is_html;
    bool is_restored; /* an earlier run of the daemon raised it, so it may no longer apply */

    /* Set by the list. */
    int seqno;
    bool stale;
    char *key;
    struct entry entry;
};

/* A zeroed list is empty. */
struct notices {
    struct index all; /* oldest first */
    int last_seqno;
    int removals;             /* managers are sent the whole list again when this has changed */
    const char *alert_source; /* the source given to alerts, so that they can be withdrawn */
    const char *alert_task;   /* likewise their task */
    /* If set, an alert's notice has this message in place of the log's line. A line may say what
     * soon goes out of date, such as the time until the next try. */
    const char *alert_message;
};

/* Adds a copy, unless the same notice is there. One of the same guid is replaced. */
void notices_raise(struct notices *, const struct notice *);
/* To bring a source's notices up to date, mark them as stale, raise those that still apply, and
 * sweep the rest away. A NULL source stands for all of the project's. */
void notices_mark(struct notices *, const char *project_name, const char *source);
void notices_sweep(struct notices *);
void notices_free(struct notices *);
