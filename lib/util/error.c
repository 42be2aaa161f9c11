#include "lib/util/error.h"

#include <errno.h>

#include "lib/util/text.h"

/* Stores the message and its English text in the error, and frees the buffer. */
static bool keep(struct error *error, struct buf *message)
{
    struct buf english = { 0 };
    message_show(&english, NULL, message->data);
    snprintf(error->message, sizeof error->message, "%s", message->data);
    snprintf(error->text, sizeof error->text, "%s", english.data);
    buf_free(&english);
    buf_free(message);
    return false;
}

bool error_set(struct error *error, int code, const char *format, ...)
{
    struct buf message = { 0 };
    va_list args;
    va_start(args, format);
    message_add(&message, format, args);
    va_end(args);
    error->code = code;
    error->cause = 0;
    return keep(error, &message);
}

bool error_wrap(struct error *error, const char *format, ...)
{
    struct buf context = { 0 }, message = { 0 };
    va_list args;
    va_start(args, format);
    message_add(&context, format, args);
    va_end(args);
    if (context.size > sizeof error->text / 2) { /* a long name must not push the cause out */
        message_show(&message, NULL, context.data);
        buf_truncate(&message, sizeof error->text / 2);
    } else {
        buf_puts(&message, context.data);
    }
    buf_printf(&message, ": %s", error->message);
    buf_free(&context);
    return keep(error, &message);
}

void error_unwrap(struct error *error, const char *context)
{
    struct buf message = { 0 };
    char *start = text_format("%s: ", message_format("%s", context).text);
    if (text_starts(error->message, start)) {
        buf_puts(&message, error->message + strlen(start));
        keep(error, &message);
    }
    free(start);
}

bool error_system(struct error *error, int code, const char *subject)
{
    int cause = errno;
    bool disk = cause == ENOSPC || cause == EDQUOT || cause == EIO || cause == EROFS;
    bool shortage = cause == ENOMEM || cause == EAGAIN || cause == EMFILE || cause == ENFILE;
    error_set(error,
              disk       ? ERR_DISK
              : shortage ? ERR_SHORTAGE
                         : code,
              "%s", message_of(strerror(cause)).text);
    error->cause = cause;
    return error_wrap(error, "%s", subject);
}
