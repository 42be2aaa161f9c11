/* The numbers that BOINC's servers, apps and managers expect. */
#pragma once

#include <stdbool.h>

/* The BOINC release whose protocols Gleaner speaks. Servers and apps test it. */
enum { BOINC_MAJOR = 8, BOINC_MINOR = 3, BOINC_RELEASE = 0 };
#define BOINC_VERSION "8.3.0"

enum { CONTROL_PORT = 31416, CONTROL_REQUEST_LIMIT = 1 << 20 };
#define RPC_PASSWORD_FILE "gui_rpc_auth.cfg"
#define RPC_SOCKET_FILE "boinc_socket"

enum { RPC_END = 3 }; /* the byte after each request and reply */

/* A task's exit status when the client ended it. */
enum exit_code {
    EXIT_DISK_LIMIT = 196,
    EXIT_TIME_LIMIT = 197,
    EXIT_MEMORY_LIMIT = 198,
    EXIT_UNSTARTED_LATE = 200,
    EXIT_GPU_MISSING = 201,
    EXIT_ABORTED_BY_PROJECT = 202,
    EXIT_ABORTED_BY_USER = 203,
    EXIT_OVERDUE = 209,
};

/* A task's <state>. */
enum result_state {
    RESULT_NEW,
    RESULT_DOWNLOADING,
    RESULT_DOWNLOADED,
    RESULT_COMPUTE_ERROR,
    RESULT_UPLOADING,
    RESULT_UPLOADED,
    RESULT_ABORTED,
    RESULT_UPLOAD_FAILED,
};

enum run_mode { MODE_ALWAYS = 1, MODE_AUTO, MODE_NEVER, MODE_RESTORE };

enum suspend_reason {
    SUSPEND_NONE = 0,
    SUSPEND_BATTERIES = 1,
    SUSPEND_IN_USE = 2,
    SUSPEND_USER = 4,
    SUSPEND_TIME_OF_DAY = 8,
    SUSPEND_DISK = 32,
    SUSPEND_NO_INPUT = 128,
    SUSPEND_EXCLUSIVE_APP = 512,
    SUSPEND_CPU_BUSY = 1024,
    SUSPEND_TRANSFER_CAP = 2048,
    SUSPEND_BATTERY_LOW = 4098,
    SUSPEND_START_DELAY = 256
};

/* Says in a volunteer's words what a project's or an account manager's <error_num> means. It is
 * NULL for a number that is not known. */
const char *server_error_text(int number);
/* Whether a scheduler's message says that the account key is wrong. It gives no number for that. */
bool message_refuses_key(const char *);

/* Describes a reason as BOINC's boinccmd does. It also knows those that only BOINC's daemon
 * gives. */
const char *suspend_reason_text(int reason);

/* How far a task has come, as boinccmd --status, the web page and the metrics count it. */
enum task_stage {
    STAGE_RUNNING,
    STAGE_WAITING,
    STAGE_DOWNLOADING,
    STAGE_UPLOADING,
    STAGE_TO_REPORT,
    STAGES
};
extern const char *const stage_names[STAGES];
