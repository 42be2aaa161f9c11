/* Each layer adds what it knows to an error, and only the layer that handles it logs it. */
#pragma once

#include "lib/base.h"
#include "lib/codes.h"

struct error {
    int code; /* an enum error_code, or 0 for no error */
    char text[440];
    int cause; /* errno, if a system call gave it */
};

/* All three return false, so that a failing function can return their result. */
bool error_set(struct error *, int code, const char *format, ...) PRINTF(3, 4);
/* Puts "context: " before the text. */
bool error_wrap(struct error *, const char *format, ...) PRINTF(2, 3);
/* "subject: " and the system's text for errno. A full or failing disk makes the code ERR_DISK, and
 * a lack of memory, processes or descriptors ERR_SHORTAGE. */
bool error_system(struct error *, int code, const char *subject);

/* Whether the code says that a file is not the one that was described. */
static inline bool error_is_mismatch(int code)
{
    return code == ERR_MD5 || code == ERR_SIGNATURE || code == ERR_WRONG_SIZE;
}
