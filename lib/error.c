#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    error->code = code;
    error->cause = 0;
    return false;
}

bool error_wrap(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    char context[sizeof error->text / 2]; /* a long name must not push the cause out */
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    error_set(error, cause.code, "%s: %s", context, cause.text);
    error->cause = cause.cause;
    return false;
}

bool error_system(struct error *error, int code, const char *subject)
{
    int cause = errno;
    bool disk = cause == ENOSPC || cause == EDQUOT || cause == EIO || cause == EROFS;
    bool shortage = cause == ENOMEM || cause == EAGAIN || cause == EMFILE || cause == ENFILE;
    error_set(error, disk ? ERR_DISK : shortage ? ERR_SHORTAGE : code, "%s", strerror(cause));
    error->cause = cause;
    return error_wrap(error, "%s", subject);
}
