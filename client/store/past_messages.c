/* Carries the notices and the latest lines of the log from one run of the daemon to the next.
 *
 * The file is a row of texts that each end in NUL, since a message may hold any other byte. After
 * FORMAT come records, each of which is its kind and then the values of that kind's fields. */
#include <math.h>

#include "client/store/store.h"

#define FORMAT "Gleaner messages 1"
#define LINE_RECORD "line"
#define NOTICE_RECORD "notice"
#define NOTICE_LIFE (7 * DAY)
#define NOTICE_SPACING 5.0 /* between two writes, so that a burst of notices costs only one */
#define LINE_SPACING 600.0

enum { LINES_KEPT = 500, FILE_LIMIT = 16 << 20 };

struct line {
    int priority;
    double time;
    char *project, *message;
};

#define LINE(member) FIELD(struct line, member, 0)
static const struct field line_fields[] = {
    LINE(priority), LINE(time), LINE(project), LINE(message), { 0 },
};

#define NOTICE(member) FIELD(struct notice, member, 0)
static const struct field notice_fields[] = {
    NOTICE(create_time), NOTICE(project_name), NOTICE(category), NOTICE(source),
    NOTICE(task),        NOTICE(description),  NOTICE(message),  { 0 },
};

static void add_text(struct buf *out, const char *text)
{
    buf_add(out, text_or_empty(text), strlen(text_or_empty(text)) + 1);
}

static void add_record(struct buf *out, const char *kind, const struct field *fields,
                       const void *record)
{
    add_text(out, kind);
    for (const struct field *field = fields; field->name; field++) {
        if (field->type == FIELD_REAL)
            buf_real(out, FIELD_VALUE(double, field, record));
        else if (field->type == FIELD_INT)
            buf_int(out, FIELD_VALUE(int, field, record));
        add_text(out, field->type == FIELD_TEXT ? FIELD_VALUE(char *, field, record) : NULL);
    }
}

/* A mistake in a file, a lasting trouble of the host and a project's news are all found afresh at
 * the start. What a scheduler said holds until its next reply. */
static bool is_kept(const struct notice *notice, double now)
{
    return notice->message && (notice->source ? text_equal(notice->source, NOTICE_SCHEDULER)
                                              : notice->create_time > now - NOTICE_LIFE);
}

void past_messages_save(struct past_messages *past, const struct log *log)
{
    struct buf text = { 0 };
    if (!past->writer)
        return;
    add_text(&text, FORMAT);
    for (const struct log_entry *entry = log_after(log, log->last_seqno - LINES_KEPT); entry;
         entry = log_after(log, entry->seqno))
        add_record(
            &text, LINE_RECORD, line_fields,
            &(struct line){ (int)entry->priority, entry->time, entry->project, entry->message });
    INDEX_EACH (notice, &log->notices.all, struct notice)
        if (is_kept(notice, log->now))
            add_record(&text, NOTICE_RECORD, notice_fields, notice);
    file_writer_replace(past->writer, PAST_MESSAGES_FILE, &text);
    past->saved_at = monotonic_now();
    past->last_line = log->last_seqno;
    past->notice_changes = log->notices.last_seqno + log->notices.removals;
}

double past_messages_review(struct past_messages *past, const struct log *log)
{
    bool has_notices = past->notice_changes != log->notices.last_seqno + log->notices.removals;
    if (!has_notices && past->last_line == log->last_seqno)
        return INFINITY;
    double wait = past->saved_at + (has_notices ? NOTICE_SPACING : LINE_SPACING) - monotonic_now();
    if (wait > 0)
        return has_notices ? wait : INFINITY; /* lines alone are not worth waking for */
    past_messages_save(past, log);
    return INFINITY;
}

/* Moves `at` past the record. False if it is cut short or damaged. */
static bool read_record(const char **at, const char *end, const struct field *fields, void *record)
{
    struct error unused;
    *at += strlen(*at) + 1;
    for (const struct field *field = fields; field->name; field++) {
        if (*at >= end || !field_parse(field, record, *at, &unused))
            return false;
        *at += strlen(*at) + 1;
    }
    return *at <= end;
}

static bool restore_line(const char **at, const char *end, struct log *log)
{
    struct line line = { 0 };
    bool ok = read_record(at, end, line_fields, &line) && line.message &&
              line.priority >= LOG_INFO && line.priority <= LOG_FAULT && line.time >= 0 &&
              line.time < SECONDS_MOST;
    if (ok)
        log_restore(log, (enum log_priority)line.priority, line.time, line.project, line.message);
    fields_free(line_fields, &line);
    return ok;
}

static bool restore_notice(const char **at, const char *end, struct log *log)
{
    struct notice notice = { .is_private = true, .is_restored = true };
    bool ok = read_record(at, end, notice_fields, &notice);
    notice.arrival_time = notice.create_time;
    if (ok && is_kept(&notice, log->now))
        notices_raise(&log->notices, &notice);
    fields_free(notice_fields, &notice);
    return ok;
}

/* Nothing depends on these messages, so a damaged file is read only as far as it is sound. */
void past_messages_restore(struct past_messages *past, struct file_writer *writer, struct log *log)
{
    struct buf text = { 0 };
    struct error unused;
    bool ok = fs_read(PAST_MESSAGES_FILE, FILE_LIMIT, &text, &unused) &&
              text_equal(buf_text(&text), FORMAT);
    const char *at = buf_text(&text), *end = at + text.size;
    for (at += strlen(at) + 1; ok && at < end;)
        ok = text_equal(at, LINE_RECORD)
                 ? restore_line(&at, end, log)
                 : text_equal(at, NOTICE_RECORD) && restore_notice(&at, end, log);
    buf_free(&text);
    *past =
        (struct past_messages){ .writer = writer,
                                .saved_at = monotonic_now(),
                                .last_line = log->last_seqno,
                                .notice_changes = log->notices.last_seqno + log->notices.removals };
}
