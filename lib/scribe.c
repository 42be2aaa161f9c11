#include "lib/scribe.h"

#include "lib/fs.h"
#include "lib/work.h"

enum { LOG_LIMIT = 8 << 20 };

enum deed { REPLACE, APPEND, REMOVE, CALL_BACK };

struct chore {
    enum deed deed;
    char *path;
    struct buf text;
    void (*callback)(void *);
    void *context;
    struct error error;
};

struct chores {
    struct chore *items;
    size_t count;
};

struct scribe {
    uv_loop_t *loop;
    struct log *log;
    struct work work;
    struct chores doing, waiting;
};

static bool append(struct chore *chore, struct error *error)
{
    if (fs_size(chore->path) > LOG_LIMIT) {
        char *old = text_format("%s.old", chore->path);
        fs_rename(chore->path, old, error);
        free(old);
    }
    FILE *file = fs_open(chore->path, FS_APPEND, error);
    if (file)
        fwrite(chore->text.data, 1, chore->text.size, file);
    return file && fs_close(file, chore->path, false, error);
}

static bool perform(struct chore *chore, struct error *error)
{
    switch (chore->deed) {
    case REPLACE:
        return fs_replace(chore->path, buf_text(&chore->text), chore->text.size, error);
    case APPEND:
        return append(chore, error);
    case REMOVE:
        return fs_remove(chore->path, error);
    default:
        return true;
    }
}

static void do_chores(struct work *work)
{
    const struct chores *chores = &OWNER(work, struct scribe, work)->doing;
    for (size_t i = 0; i < chores->count; i++)
        if (perform(&chores->items[i], &chores->items[i].error))
            chores->items[i].error.code = 0;
}

static void on_chores_done(struct work *work);

static void begin(struct scribe *scribe)
{
    if (scribe->doing.count || !scribe->waiting.count)
        return;
    scribe->doing = scribe->waiting;
    scribe->waiting = (struct chores){ 0 };
    work_start(scribe->loop, &scribe->work, do_chores, on_chores_done);
}

static void on_chores_done(struct work *work)
{
    struct scribe *scribe = OWNER(work, struct scribe, work);
    for (size_t i = 0; i < scribe->doing.count; i++) {
        struct chore *chore = &scribe->doing.items[i];
        if (chore->error.code)
            log_say(scribe->log, LOG_FAULT, NULL, "%s", chore->error.text);
        if (chore->callback)
            chore->callback(chore->context);
        free(chore->path);
        buf_free(&chore->text);
    }
    free(scribe->doing.items);
    scribe->doing = (struct chores){ 0 };
    begin(scribe);
}

/* A chore that would at once be repeated on the same file is folded into its successor. */
static void ask(struct scribe *scribe, enum deed deed, const char *path, struct buf *text)
{
    struct chores *waiting = &scribe->waiting;
    struct chore *chore = waiting->count ? &waiting->items[waiting->count - 1] : NULL;
    if (!chore || chore->deed != deed || !text_equal(chore->path, path)) {
        chore = ARRAY_ADD(waiting->items, waiting->count);
        *chore = (struct chore){ .deed = deed, .path = xstrdup(path) };
    }
    if (deed == REPLACE)
        buf_truncate(&chore->text, 0);
    buf_add(&chore->text, text->data, text->size);
    buf_free(text);
    begin(scribe);
}

void scribe_replace(struct scribe *scribe, const char *path, struct buf *text)
{
    ask(scribe, REPLACE, path, text);
}

void scribe_append(struct scribe *scribe, const char *path, struct buf *text)
{
    ask(scribe, APPEND, path, text);
}

void scribe_remove(struct scribe *scribe, const char *path)
{
    ask(scribe, REMOVE, path, &(struct buf){ 0 });
}

void scribe_then(struct scribe *scribe, void (*callback)(void *), void *context)
{
    *ARRAY_ADD(scribe->waiting.items, scribe->waiting.count) =
        (struct chore){ .deed = CALL_BACK, .callback = callback, .context = context };
    begin(scribe);
}

struct scribe *scribe_new(uv_loop_t *loop, struct log *log)
{
    struct scribe *scribe = NEW(struct scribe);
    scribe->loop = loop;
    scribe->log = log;
    return scribe;
}

void scribe_free(struct scribe *scribe)
{
    while (scribe->doing.count)
        uv_run(scribe->loop, UV_RUN_ONCE);
    free(scribe);
}
