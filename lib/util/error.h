/* Each layer adds what it knows to an error, and only the layer that handles it logs it. */
#pragma once

#include "lib/util/message.h"

/* The numbers are BOINC's, since servers and managers read them. */
enum error_code {
    ERR_SHORTAGE = -101, /* of memory, processes or descriptors */
    ERR_READ = -102,
    ERR_WRITE = -103,
    ERR_DISK = -106, /* it is full or failing */
    ERR_CONNECT = -107,
    ERR_OPEN = -108,
    ERR_XML = -112,
    ERR_NAME_LOOKUP = -113,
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
    ERR_IN_PROGRESS = -204,
    ERR_HTTP_PERMANENT = -224,
    ERR_FILE_NAME = -225,
    ERR_TOO_MANY_EXITS = -226,
};

struct error {
    int code;                             /* an enum error_code, or 0 for no error */
    char text[440];                       /* in English, to be stored or sent */
    int cause;                            /* errno, if a system call gave it */
    char message[sizeof(struct message)]; /* the same, to be shown: see message.h */
};

/* All three return false, so that a failing function can return their result. */
bool error_set(struct error *, int code, const char *format, ...) PRINTF(3, 4);
/* Puts "context: " before the text. */
bool error_wrap(struct error *, const char *format, ...) PRINTF(2, 3);
void error_unwrap(struct error *, const char *context); /* removes a prefix that error_wrap added */
/* "subject: " and the system's text for errno. A full or failing disk makes the code ERR_DISK, and
 * a lack of memory, processes or descriptors ERR_SHORTAGE. */
bool error_system(struct error *, int code, const char *subject);

/* Whether the code says that a file is not the one that was described. */
static inline bool error_is_mismatch(int code)
{
    return code == ERR_MD5 || code == ERR_SIGNATURE || code == ERR_WRONG_SIZE;
}
