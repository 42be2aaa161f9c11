/* The numbers that BOINC's servers, apps and managers expect. */
#pragma once

/* The BOINC release whose protocols Gleaner speaks. Servers and apps test it. */
enum { BOINC_MAJOR = 8, BOINC_MINOR = 3, BOINC_RELEASE = 0 };
#define BOINC_VERSION "8.3.0"

enum { CONTROL_PORT = 31416 };

enum error_code {
    ERR_SHORTAGE = -101, /* of memory, processes or descriptors */
    ERR_READ = -102,
    ERR_WRITE = -103,
    ERR_DISK = -106, /* it is full or failing */
    ERR_CONNECT = -107,
    ERR_OPEN = -108,
    ERR_XML = -112,
    ERR_NAME_LOOKUP = -113,
    ERR_GAVE_UP_DOWNLOAD = -114,
    ERR_GAVE_UP_UPLOAD = -115,
    ERR_MD5 = -119,
    ERR_SIGNATURE = -120,
    ERR_UNSIGNED = -123,
    ERR_UPLOAD_TRANSIENT = -127,
    ERR_UPLOAD_PERMANENT = -128,
    ERR_ALREADY_ATTACHED = -130,
    ERR_TOO_BIG = -131,
    ERR_DATABASE = -138,
    ERR_DAMAGED = -139,
    ERR_EXEC = -148,
    ERR_AUTHENTICATOR = -155,
    ERR_NOT_FOUND = -161,
    ERR_INVALID = -178,
    ERR_BIND = -180,
    ERR_PROJECT_DOWN = -183,
    ERR_HTTP_TRANSIENT = -184,
    ERR_TASK_START = -185,
    ERR_TASK_DOWNLOAD = -186,
    ERR_TASK_UPLOAD = -187,
    ERR_URL = -189,
    ERR_CANCELLED = -197,
    ERR_WRONG_SIZE = -200,
    ERR_HTTP_PERMANENT = -224,
    ERR_FILE_NAME = -225,
    ERR_TOO_MANY_EXITS = -226,
};

/* A task's exit status when the client ended it. */
enum exit_code {
    EXIT_ABORTED_BY_CLIENT = 194,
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

/* In the words of BOINC's boinccmd, for any reason that a daemon may give. */
const char *suspend_reason_text(int reason);
