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
    return error_set(error, cause.code, "%s: %s", context, cause.text);
}

bool error_system(struct error *error, int code, const char *subject)
{
    bool disk = errno == ENOSPC || errno == EDQUOT || errno == EIO || errno == EROFS;
    error_set(error, disk ? ERR_DISK : code, "%s", strerror(errno));
    return error_wrap(error, "%s", subject);
}
