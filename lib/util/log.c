#include "lib/util/log.h"

#include "lib/util/message.h"
#include "lib/util/text.h"

static char *printable(const char *text)
{
    struct buf clean = { 0 };
    text_add_printable(&clean, text);
    return buf_take(&clean);
}

static void entry_free(struct log_entry *message)
{
    free(message->project);
    free(message->text);
    free(message->message);
    *message = (struct log_entry){ 0 };
}

static void raise_notice(struct notices *notices, const struct log_entry *entry)
{
    bool relayed = text_equal(notices->alert_source, NOTICE_SCHEDULER);
    const char *message = notices->alert_message ? notices->alert_message : entry->message;
    struct buf text = { 0 };
    message_show_line(&text, NULL, message);
    notices_raise(notices, &(struct notice){ .description = text.data,
                                             .message = (char *)message,
                                             .project_name = entry->project,
                                             .category = relayed ? NOTICE_SCHEDULER : NOTICE_CLIENT,
                                             .source = (char *)notices->alert_source,
                                             .task = (char *)notices->alert_task,
                                             .create_time = entry->time,
                                             .arrival_time = entry->time,
                                             .is_private = true });
    buf_free(&text);
}

/* Takes the message's text. */
static const struct log_entry *add_entry(struct log *log, enum log_priority priority, double time,
                                         const char *project, struct buf *message)
{
    enum { LONGEST = 4096 };
    struct buf text = { 0 };
    buf_truncate(message, LONGEST);
    message_show_line(&text, NULL, message->data);
    if (!log->room)
        log_keep(log, LOG_KEPT);
    log->count += log->count < log->room;
    struct log_entry *entry = &log->kept[++log->last_seqno % log->room];
    entry_free(entry);
    *entry = (struct log_entry){ .seqno = log->last_seqno,
                                 .priority = priority,
                                 .time = time,
                                 .project = project ? printable(project) : NULL,
                                 .text = buf_take(&text),
                                 .message = buf_take(message) };
    return entry;
}

void log_restore(struct log *log, enum log_priority priority, double time, const char *project,
                 const char *message)
{
    struct buf copy = { 0 };
    buf_puts(&copy, message);
    add_entry(log, priority, time, project, &copy);
}

void log_vsay(struct log *log, enum log_priority priority, const char *project, const char *format,
              va_list args)
{
    struct buf message = { 0 };
    message_add(&message, format, args);
    const struct log_entry *entry = add_entry(log, priority, log->now, project, &message);
    if (priority == LOG_ALERT)
        raise_notice(&log->notices, entry);
    if (log->sink)
        log->sink(log->context, entry);
}

void log_say(struct log *log, enum log_priority priority, const char *project, const char *format,
             ...)
{
    va_list args;
    va_start(args, format);
    log_vsay(log, priority, project, format, args);
    va_end(args);
}

const struct log_entry *log_after(const struct log *log, int seqno)
{
    int dropped = log->last_seqno - log->count;
    if (seqno < dropped)
        seqno = dropped;
    return seqno < log->last_seqno ? &log->kept[(seqno + 1) % log->room] : NULL;
}

void log_keep(struct log *log, int messages)
{
    int room = messages > 0 && messages < LOG_KEPT_MOST ? messages : LOG_KEPT_MOST;
    if (room == log->room)
        return;
    struct log_entry *kept = xcalloc((size_t)room, sizeof *kept);
    for (int i = 0; i < log->room; i++) {
        struct log_entry *message = &log->kept[i];
        if (message->text && log->last_seqno - message->seqno < room)
            kept[message->seqno % room] = *message;
        else
            entry_free(message);
    }
    free(log->kept);
    log->kept = kept;
    log->room = room;
    log->count = log->count < room ? log->count : room;
}

void log_free(struct log *log)
{
    for (int i = 0; i < log->room; i++)
        entry_free(&log->kept[i]);
    free(log->kept);
    log->kept = NULL;
    log->room = log->count = 0;
    notices_free(&log->notices);
    log->last_seqno = 0;
}
