#include "lib/os/file_writer.h"

#include "lib/os/fs.h"
#include "lib/os/work.h"

enum { LOG_LIMIT = 8 << 20 };

enum deed { REPLACE, APPEND, REMOVE, CALL_BACK };

struct write_op {
    enum deed deed;
    char *path;
    struct buf text;
    void (*callback)(void *);
    void *context;
    struct error error;
};

struct write_ops {
    struct write_op *items;
    size_t count;
};

struct file_writer {
    uv_loop_t *loop;
    struct log *log;
    struct work work;
    struct write_ops doing, waiting;
};

static bool append(struct write_op *write_op, struct error *error)
{
    if (fs_size(write_op->path) > LOG_LIMIT) {
        char *old = text_format("%s.old", write_op->path);
        fs_rename(write_op->path, old, error);
        free(old);
    }
    FILE *file = fs_open(write_op->path, FS_APPEND, error);
    if (file)
        fwrite(write_op->text.data, 1, write_op->text.size, file);
    return file && fs_close(file, write_op->path, false, error);
}

static bool perform(struct write_op *write_op, struct error *error)
{
    switch (write_op->deed) {
    case REPLACE:
        return fs_replace(write_op->path, buf_text(&write_op->text), write_op->text.size, error);
    case APPEND:
        return append(write_op, error);
    case REMOVE:
        return fs_remove(write_op->path, error);
    default:
        return true;
    }
}

static void do_chores(struct work *work)
{
    const struct write_ops *write_ops = &OWNER(work, struct file_writer, work)->doing;
    for (size_t i = 0; i < write_ops->count; i++)
        if (perform(&write_ops->items[i], &write_ops->items[i].error))
            write_ops->items[i].error.code = 0;
}

static void on_chores_done(struct work *work);

static void begin(struct file_writer *writer)
{
    if (writer->doing.count || !writer->waiting.count)
        return;
    writer->doing = writer->waiting;
    writer->waiting = (struct write_ops){ 0 };
    work_start(writer->loop, &writer->work, do_chores, on_chores_done);
}

static void on_chores_done(struct work *work)
{
    struct file_writer *writer = OWNER(work, struct file_writer, work);
    for (size_t i = 0; i < writer->doing.count; i++) {
        struct write_op *write_op = &writer->doing.items[i];
        if (write_op->error.code)
            log_say(writer->log, LOG_FAULT, NULL, "%s", write_op->error.message);
        if (write_op->callback)
            write_op->callback(write_op->context);
        free(write_op->path);
        buf_free(&write_op->text);
    }
    free(writer->doing.items);
    writer->doing = (struct write_ops){ 0 };
    begin(writer);
}

/* A chore that would at once be repeated on the same file is folded into its successor. */
static void ask(struct file_writer *writer, enum deed deed, const char *path, struct buf *text)
{
    struct write_ops *waiting = &writer->waiting;
    struct write_op *write_op = waiting->count ? &waiting->items[waiting->count - 1] : NULL;
    if (!write_op || write_op->deed != deed || !text_equal(write_op->path, path)) {
        write_op = ARRAY_ADD(waiting->items, waiting->count);
        *write_op = (struct write_op){ .deed = deed, .path = xstrdup(path) };
    }
    if (deed == REPLACE)
        buf_truncate(&write_op->text, 0);
    buf_add(&write_op->text, text->data, text->size);
    buf_free(text);
    begin(writer);
}

void file_writer_replace(struct file_writer *writer, const char *path, struct buf *text)
{
    ask(writer, REPLACE, path, text);
}

void file_writer_append(struct file_writer *writer, const char *path, struct buf *text)
{
    ask(writer, APPEND, path, text);
}

void file_writer_remove(struct file_writer *writer, const char *path)
{
    ask(writer, REMOVE, path, &(struct buf){ 0 });
}

void file_writer_then(struct file_writer *writer, void (*callback)(void *), void *context)
{
    *ARRAY_ADD(writer->waiting.items, writer->waiting.count) =
        (struct write_op){ .deed = CALL_BACK, .callback = callback, .context = context };
    begin(writer);
}

struct file_writer *file_writer_new(uv_loop_t *loop, struct log *log)
{
    struct file_writer *writer = NEW(struct file_writer);
    writer->loop = loop;
    writer->log = log;
    return writer;
}

void file_writer_free(struct file_writer *writer)
{
    while (writer->doing.count)
        uv_run(writer->loop, UV_RUN_ONCE);
    free(writer);
}
