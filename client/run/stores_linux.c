#include "client/run/stores.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "client/cell/cell.h"

#define TRASH STORES "/trash"
#define UNUSED_LONGEST (7 * DAY)

struct image_store {
    char *escaped; /* its project's URL */
    double used;   /* wall time */
};

struct stores {
    struct work work;
    uv_loop_t *loop;
    const struct client *client;
    struct image_store *items;
    size_t count;
    bool is_emptying, has_trash;
};

static bool reclaim(struct cell_order *order)
{
    struct error ignored;
    char directory[PATH_MAX];
    order->kind = CELL_RECLAIM;
    text_set(&order->directory, getcwd(directory, sizeof directory));
    text_set(&order->search_path, getenv("PATH"));
    bool ok = cell_reclaim(order, &ignored);
    cell_order_free(order);
    return ok;
}

static bool reclaim_tree(const char *path)
{
    struct cell_order order = { 0 };
    strings_add(&order.paths, path);
    return reclaim(&order);
}

bool stores_remove_tree(const char *path, struct error *error)
{
    return fs_remove(path, error) || ((error->cause == EACCES || error->cause == EPERM) &&
                                      reclaim_tree(path) && fs_remove(path, error));
}

bool stores_clear_slot(const char *slot, struct error *error)
{
    char *store = text_format(STORES "/%s", slot);
    bool ok = stores_remove_tree(store, error);
    free(store);
    return ok;
}

void stores_reopen(const struct slot_plan *plan)
{
    if (plan->runtime != RUNTIME_CONTAINER || !fs_exists(plan->path))
        return;
    char *log = text_format("%s/stderr.txt", plan->path);
    if (!fs_is_writable(plan->path) || (access(log, W_OK) != 0 && errno == EACCES))
        reclaim_tree(plan->path);
    free(log);
}

void stores_reclaim(const struct slot_plan *plan)
{
    char *store = text_format(STORES "/%s", plan->path);
    bool had_cell = plan->runtime == RUNTIME_CONTAINER || (geteuid() == 0 && fs_exists(store));
    free(store);
    if (!had_cell)
        return;
    struct cell_order order = { .slot = xstrdup(plan->path),
                                .project = xstrdup(plan->project_path) };
    for (size_t i = 0; i < plan->output_count; i++)
        strings_add(&order.paths, plan->outputs[i].path);
    char *note = text_format(STORES "/%s/" CLOSED_IN_SLOT, plan->path);
    if (reclaim(&order))
        unlink(note); /* nothing is closed any more */
    free(note);
}

/* A store is renamed at once, so that a task which starts meanwhile gets a new one. */
static void throw_away(struct stores *stores, const char *kind, const char *name)
{
    struct error ignored;
    char *path = text_format(STORES "/%s/%s", kind, name);
    char *place = text_format(TRASH "/%s", random_secret().text);
    stores->has_trash |= fs_make_parents(place, &ignored) && fs_rename(path, place, &ignored);
    free(place);
    free(path);
}

static void empty_trash(struct work *work)
{
    (void)work;
    struct error ignored;
    struct strings names = proc_list(TRASH);
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_format(TRASH "/%s", names.items[i]);
        stores_remove_tree(path, &ignored);
        free(path);
    }
    strings_free(&names);
}

static void on_emptied(struct work *work)
{
    OWNER(work, struct stores, work)->is_emptying = false;
}

static struct image_store *find_or_add(struct stores *stores, const char *escaped)
{
    for (size_t i = 0; i < stores->count; i++)
        if (text_equal(stores->items[i].escaped, escaped))
            return &stores->items[i];
    struct image_store *store = ARRAY_ADD(stores->items, stores->count);
    store->escaped = xstrdup(escaped);
    return store;
}

void stores_note_use(struct stores *stores, const struct project *project)
{
    find_or_add(stores, project->escaped)->used = client_wall_now(stores->client);
}

struct stores *stores_open(uv_loop_t *loop, const struct client *client)
{
    struct stores *stores = NEW(struct stores);
    *stores = (struct stores){ .loop = loop, .client = client, .has_trash = fs_exists(TRASH) };
    struct strings projects = proc_list(STORES "/projects"), slots = proc_list(STORES "/slots");
    for (size_t i = 0; i < projects.count; i++) {
        char *lock = text_format(STORES "/projects/%s/" BUILD_LOCK, projects.items[i]);
        find_or_add(stores, projects.items[i])->used = fs_time(lock);
        free(lock);
    }
    for (size_t i = 0; i < slots.count; i++) {
        char *slot = text_format("slots/%s", slots.items[i]);
        if (!fs_exists(slot))
            throw_away(stores, "slots", slots.items[i]);
        free(slot);
    }
    strings_free(&projects);
    strings_free(&slots);
    return stores;
}

static bool has_container_app(const struct project *project)
{
    LIST_EACH (version, &project->versions, struct version, link)
        if (plan_class_runtime(version->plan_class) == RUNTIME_CONTAINER)
            return true;
    return false;
}

static bool is_wanted(const struct client *client, struct image_store *store)
{
    LIST_EACH (task, &client->slotted, struct task, link)
        if (text_equal(task->project->escaped, store->escaped) &&
            task_runtime(task) == RUNTIME_CONTAINER) {
            store->used = client_wall_now(client);
            return true;
        }
    EACH_PROJECT (project, client)
        if (text_equal(project->escaped, store->escaped))
            return has_container_app(project) && !project->sched.resetting &&
                   !project->sched.disk_full &&
                   client_wall_now(client) < store->used + UNUSED_LONGEST;
    return false;
}

void stores_review(struct stores *stores)
{
    for (size_t i = stores->count; i-- > 0;)
        if (!is_wanted(stores->client, &stores->items[i])) {
            throw_away(stores, "projects", stores->items[i].escaped);
            free(stores->items[i].escaped);
            stores->items[i] = stores->items[--stores->count];
        }
    if (!stores->has_trash || stores->is_emptying)
        return;
    stores->has_trash = false;
    stores->is_emptying = true;
    work_start(stores->loop, &stores->work, empty_trash, on_emptied);
}

void stores_close(struct stores *stores)
{
    while (stores->is_emptying)
        uv_run(stores->loop, UV_RUN_ONCE);
    for (size_t i = 0; i < stores->count; i++)
        free(stores->items[i].escaped);
    free(stores->items);
    free(stores);
}
