/* Windows has no cells. It runs no container or VirtualBox task, and takes no grants, which
 * would leave lasting entries in the access lists of the user's own files. */
#include "client/run/process.h"

/* The core starts no task of these kinds. */
const struct runtime container_runtime = { 0 }, vm_runtime = { 0 }, enclosed_runtime = { 0 };

void enclosure_free(struct enclosure *enclosure)
{
    (void)enclosure;
}

bool sandbox_vet_grants(struct launch *launch, struct error *error)
{
    const struct grants *grants = &launch->grants;
    return (!grants->allow_read.count && !grants->allow_write.count) ||
           error_set(
               error, ERR_INVALID,
               _("on Windows a project cannot be granted a path, only be made <unconfined/>"));
}

char *denial_find_grant(const struct launch *launch, const char *stderr_path)
{
    (void)launch, (void)stderr_path;
    return NULL;
}

struct runtime_trials *runtime_trials_open(struct run *run)
{
    struct runtime_status status = { .fault = message_format(_("Gleaner runs none on Windows")) };
    client_describe_runtime(run->client, RUNTIME_CONTAINER, &status);
    client_describe_runtime(run->client, RUNTIME_VM, &status);
    return NULL;
}

void runtime_trials_review(struct runtime_trials *trials)
{
    (void)trials;
}

void runtime_trials_refresh(struct runtime_trials *trials)
{
    (void)trials;
}

void runtime_trials_doubt(struct runtime_trials *trials, enum runtime_kind kind)
{
    (void)trials, (void)kind;
}

void runtime_trials_close(struct runtime_trials *trials)
{
    (void)trials;
}

struct stores *stores_open(uv_loop_t *loop, const struct client *client)
{
    (void)loop, (void)client;
    return NULL;
}

void stores_note_use(struct stores *stores, const struct project *project)
{
    (void)stores, (void)project;
}

void stores_review(struct stores *stores)
{
    (void)stores;
}

void stores_close(struct stores *stores)
{
    (void)stores;
}

bool stores_remove_tree(const char *path, struct error *error)
{
    return fs_remove(path, error);
}

bool stores_clear_slot(const char *slot, struct error *error)
{
    (void)slot, (void)error;
    return true;
}

void stores_reopen(const struct slot_plan *plan)
{
    (void)plan;
}

void stores_reclaim(const struct slot_plan *plan)
{
    (void)plan;
}
