/* The event log: keeps the latest messages for managers and hands each to a sink. It does no I/O
 * and is used from one thread. */
#pragma once

#include <stdarg.h>

#include "lib/util/notices.h"

/* The numbers are those that BOINC Manager expects. */
enum log_priority { LOG_INFO = 1, LOG_ALERT, LOG_FAULT };

/* The <log_flags> of cc_config.xml. */
struct log_flags {
#define SWITCH(name, ...) bool name;
#define INERT(type, name, ...) type name;
#include "lib/util/log_flags.def"
#undef SWITCH
#undef INERT
};

struct log_entry {
    int seqno; /* from 1 */
    enum log_priority priority;
    double time;
    char *project; /* its name, or NULL */
    char *text;    /* one printable line of English */
    char *message; /* the same, to be shown: see message.h */
};

enum { LOG_KEPT = 2000 /* unless log_keep says otherwise */, LOG_KEPT_MOST = 100000 };

struct log {
    struct log_flags flags;
    double now; /* stamps new messages; the owner of the clock keeps it current */
    void (*sink)(void *context, const struct log_entry *);
    void *context;
    struct notices notices; /* each LOG_ALERT message becomes one */
    int last_seqno;
    struct log_entry *kept; /* a ring buffer, indexed by seqno % room */
    int room, count;
};

void log_say(struct log *, enum log_priority, const char *project, const char *format, ...)
    PRINTF(4, 5);
void log_vsay(struct log *, enum log_priority, const char *project, const char *format, va_list)
    PRINTF(4, 0);
/* Keeps a message of an earlier run. It raises no notice, and does not go to the sink. */
void log_restore(struct log *, enum log_priority, double time, const char *project,
                 const char *message);
/* The oldest kept message numbered above `seqno`, or NULL. */
const struct log_entry *log_after(const struct log *, int seqno);
void log_keep(struct log *, int messages); /* sets how many are kept; 0 is LOG_KEPT_MOST */
void log_free(struct log *);
