/* The file watcher reports the changes that were asked for, and no others. */
#include "lib/os/os.h"
#include "tests/unit/harness.h"

struct watching {
    uv_timer_t timer;
    struct scratch scratch;
    struct file_watcher *watcher;
    int reports, last_id;
};

static void on_change(void *context, int id, const char *name)
{
    (void)name;
    struct watching *watching = context;
    watching->reports++;
    watching->last_id = id;
}

static void on_timeout(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void begin(struct watching *watching)
{
    *watching = (struct watching){ .scratch = scratch_directory() };
    ck_assert_int_eq(uv_chdir(watching->scratch.path), 0);
    watching->watcher = file_watcher_new(uv_default_loop(), on_change, watching);
    uv_timer_init(uv_default_loop(), &watching->timer);
}

/* Whether a report comes within a second, which is longer than any platform takes. */
static bool is_reported(struct watching *watching)
{
    watching->reports = 0;
    timer_after(&watching->timer, on_timeout, 1);
    while (!watching->reports && uv_is_active((uv_handle_t *)&watching->timer))
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    return watching->reports > 0;
}

static void end(struct watching *watching)
{
    file_watcher_free(watching->watcher);
    uv_close((uv_handle_t *)&watching->timer, NULL);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    uv_chdir("..");
    ck_assert(fs_remove(watching->scratch.path, &(struct error){ 0 }));
}

static FILE *open_to_append(const char *path)
{
    struct error error;
    FILE *file = fs_open(path, FS_APPEND, &error);
    ck_assert(file);
    return file;
}

static void add_line(FILE *file)
{
    fputs("line\n", file);
    fflush(file);
}

TEST(writes_to_a_neighbour_of_a_missing_file_are_not_reported)
{
    struct watching watching;
    begin(&watching);
    FILE *database = open_to_append("database");
    ck_assert_int_gt(file_watcher_add(watching.watcher, "settings", WATCH_EDITS), 0);
    add_line(database);
    ck_assert(!is_reported(&watching));
    fclose(open_to_append("settings"));
    ck_assert(is_reported(&watching));
    fclose(database);
    end(&watching);
}

TEST(a_save_is_reported_only_when_the_file_is_closed)
{
    struct watching watching;
    begin(&watching);
    FILE *file = open_to_append("trickle");
    int id = file_watcher_add(watching.watcher, "trickle", WATCH_SAVE);
    add_line(file);
    ck_assert(!is_reported(&watching));
    fclose(file);
    ck_assert(is_reported(&watching));
    ck_assert_int_eq(watching.last_id, id);
    end(&watching);
}

TEST(writes_are_reported_until_the_watch_is_removed)
{
    struct watching watching;
    begin(&watching);
    FILE *file = open_to_append("stderr");
    int id = file_watcher_add(watching.watcher, "stderr", WATCH_WRITES);
    add_line(file);
    ck_assert(is_reported(&watching));
    ck_assert_int_eq(watching.last_id, id);
    file_watcher_remove(watching.watcher, id);
    add_line(file);
    ck_assert(!is_reported(&watching));
    fclose(file);
    end(&watching);
}
