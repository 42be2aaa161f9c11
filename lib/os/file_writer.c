#include "lib/os/file_writer.h"

#include "lib/os/fs.h"
#include "lib/os/work.h"

enum { LOG_LIMIT = 8 << 20 };

enum write_kind { REPLACE, APPEND, REMOVE, CALL_BACK };

struct write_op {
    enum write_kind kind;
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

static bool append(struct write_op *op, struct error *error)
{
    if (fs_size(op->path) > LOG_LIMIT) {
        char *old = text_format("%s.old", op->path);
        fs_rename(op->path, old, error);
        free(old);
    }
    FILE *file = fs_open(op->path, FS_APPEND, error);
    if (file)
        fwrite(op->text.data, 1, op->text.size, file);
    return file && fs_close(file, op->path, false, error);
}

static bool perform(struct write_op *op, struct error *error)
{
    switch (op->kind) {
    case REPLACE:
        return fs_replace(op->path, buf_text(&op->text), op->text.size, error);
    case APPEND:
        return append(op, error);
    case REMOVE:
        return fs_remove(op->path, error);
    default:
        return true;
    }
}

static void perform_all(struct work *work)
{
    const struct write_ops *ops = &OWNER(work, struct file_writer, work)->doing;
    for (size_t i = 0; i < ops->count; i++)
        if (perform(&ops->items[i], &ops->items[i].error))
            ops->items[i].error.code = 0;
}

static void on_performed(struct work *work);

static void begin(struct file_writer *writer)
{
    if (writer->doing.count || !writer->waiting.count)
        return;
    writer->doing = writer->waiting;
    writer->waiting = (struct write_ops){ 0 };
    work_start(writer->loop, &writer->work, perform_all, on_performed);
}

static void on_performed(struct work *work)
{
    struct file_writer *writer = OWNER(work, struct file_writer, work);
    for (size_t i = 0; i < writer->doing.count; i++) {
        struct write_op *op = &writer->doing.items[i];
        if (op->error.code)
            log_say(writer->log, LOG_FAULT, NULL, "%s", op->error.message);
        if (op->callback)
            op->callback(op->context);
        free(op->path);
        buf_free(&op->text);
    }
    free(writer->doing.items);
    writer->doing = (struct write_ops){ 0 };
    begin(writer);
}

/* Consecutive operations of one kind on one file are merged into one. */
static void enqueue(struct file_writer *writer, enum write_kind kind, const char *path,
                    struct buf *text)
{
    struct write_ops *waiting = &writer->waiting;
    struct write_op *op = waiting->count ? &waiting->items[waiting->count - 1] : NULL;
    if (!op || op->kind != kind || !text_equal(op->path, path)) {
        op = ARRAY_ADD(waiting->items, waiting->count);
        *op = (struct write_op){ .kind = kind, .path = xstrdup(path) };
    }
    if (kind == REPLACE)
        buf_truncate(&op->text, 0);
    buf_add(&op->text, text->data, text->size);
    buf_free(text);
    begin(writer);
}

void file_writer_replace(struct file_writer *writer, const char *path, struct buf *text)
{
    enqueue(writer, REPLACE, path, text);
}

void file_writer_append(struct file_writer *writer, const char *path, struct buf *text)
{
    enqueue(writer, APPEND, path, text);
}

void file_writer_remove(struct file_writer *writer, const char *path)
{
    enqueue(writer, REMOVE, path, &(struct buf){ 0 });
}

void file_writer_then(struct file_writer *writer, void (*callback)(void *), void *context)
{
    *ARRAY_ADD(writer->waiting.items, writer->waiting.count) =
        (struct write_op){ .kind = CALL_BACK, .callback = callback, .context = context };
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
