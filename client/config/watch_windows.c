/* Windows tells of changes by directory, and of all that is in it. The data directory is always
 * listened to. A project's is busy, so after each word from it, it is left alone until the next
 * look. */
#include "client/config/watch_system.h"

struct sentry {
    uv_loop_t *loop;
    struct watch *watch;
    struct index posts;
};

struct post {
    uv_fs_event_t listener;
    struct entry entry;
    struct sentry *sentry;
    char directory[];
};

static void leave(struct post *post)
{
    index_remove(&post->sentry->posts, &post->entry);
    handle_close_and_free(&post->listener);
}

static bool is_read(const struct watch *watch, const char *directory, const char *name)
{
    char *path = text_equal(directory, ".") ? xstrdup(name) : text_format("%s/%s", directory, name);
    bool known = false;
    INDEX_EACH (file, &watch->config->files, struct config_memory)
        known |= text_compare_folded(file->path, path) == 0;
    free(path);
    return known;
}

/* With no name, there were too many changes to tell. */
static void on_change(uv_fs_event_t *listener, const char *name, int kinds, int status)
{
    (void)kinds;
    struct post *post = listener->data;
    struct watch *watch = post->sentry->watch;
    bool stays = status == 0 && text_equal(post->directory, ".");
    if (status == 0 && (!name || is_read(watch, post->directory, name)))
        watch_look_within(watch, SETTLE);
    else if (!stays || text_equal(name, "projects"))
        watch_look_within(watch, REST);
    if (!stays)
        leave(post);
}

static int take_post(struct sentry *sentry, const char *directory)
{
    if (index_find(&sentry->posts, directory))
        return 0;
    size_t size = strlen(directory) + 1;
    struct post *post = xcalloc(1, sizeof *post + size);
    memcpy(post->directory, directory, size);
    post->sentry = sentry;
    post->listener.data = post;
    index_add(&sentry->posts, &post->entry, post->directory);
    uv_fs_event_init(sentry->loop, &post->listener);
    char whole[4096] = ""; /* libuv finds a changed file's name by comparing whole paths */
    GetFullPathNameA(directory, sizeof whole, whole, NULL);
    int status = uv_fs_event_start(&post->listener, on_change, whole, 0);
    if (status != 0)
        leave(post);
    return status;
}

/* It takes the nearest directory that exists. */
void sentry_arm(struct sentry *sentry, const char *path)
{
    char *rest = xstrdup(path), *slash = NULL;
    bool posted = false;
    for (char *at = rest; (at = strchr(at, '\\'));)
        *at = '/';
    while (!posted && (slash = strrchr(rest, '/'))) {
        *slash = '\0';
        posted = take_post(sentry, rest) == 0;
    }
    if (!posted)
        take_post(sentry, ".");
    free(rest);
}

struct sentry *sentry_open(uv_loop_t *loop, struct watch *watch, struct error *error)
{
    struct sentry *sentry = NEW(struct sentry);
    *sentry = (struct sentry){ .loop = loop, .watch = watch };
    int status = take_post(sentry, ".");
    if (status != 0)
        error_set(error, ERR_OPEN, "%s", message_of(uv_strerror(status)).text);
    return sentry;
}

void sentry_close(struct sentry *sentry)
{
    INDEX_EACH (post, &sentry->posts, struct post)
        leave(post);
    free(sentry);
}
