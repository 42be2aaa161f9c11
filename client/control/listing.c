#include "client/control/listing.h"

#include "client/proto/proto.h"

/* Managers take each record to belong to the last project before it. */
enum section { SECTION_HEAD, SECTION_WORKUNITS, SECTION_RESULTS, SECTIONS };

/* It keeps ids and a bookmark, since a record may be freed between two parts. */
struct listing {
    struct viewer viewer;
    enum listing_kind kind;
    struct buf tail;
    int64_t *projects;
    size_t project_count, place;
    enum section section;
    int64_t last_id; /* when this project was begun */
    struct bookmark next;
};

struct listing *listing_new(const struct viewer *viewer, enum listing_kind kind, struct buf *tail)
{
    struct listing *listing = NEW(struct listing);
    *listing = (struct listing){ .viewer = *viewer, .kind = kind, .tail = *tail };
    *tail = (struct buf){ 0 };
    EACH_PROJECT (project, viewer->client)
        *ARRAY_ADD(listing->projects, listing->project_count) = project->record.id;
    return listing;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    buf_free(&listing->tail);
    free(listing->projects);
    bookmark_clear(&listing->next);
    free(listing);
}

static void write_head(const struct listing *listing, const struct project *project,
                       struct buf *out)
{
    view_project(&listing->viewer, project, out);
    INDEX_EACH (app, &project->apps, struct app)
        fields_write_in("app", app_fields, IN_GUI, app, out);
    LIST_EACH (version, &project->versions, struct version, link)
        version_write(version, IN_GUI, out);
}

static const struct task *task_after(const struct task *task)
{
    return task ? OWNER(task->entry.hh.next, struct task, entry) : NULL;
}

/* A long queue does not fit in the CPU's cache, and waiting for memory would take half the time. So
 * the next task's texts are asked for early, and the task after it too. Unless this is inlined, gcc
 * sees no effect in it and drops the call. */
__attribute__((always_inline)) static inline void fetch_ahead(const struct task *task)
{
    enum { CACHE_LINE = 64 };
    const struct task *next = task_after(task), *later = task_after(next);
    for (size_t at = 0; later && at < sizeof *later; at += CACHE_LINE)
        __builtin_prefetch((const char *)later + at);
    if (!next)
        return;
    __builtin_prefetch(next->name);
    __builtin_prefetch(next->workunit.name);
    __builtin_prefetch(next->workunit.app_name);
    __builtin_prefetch(next->workunit.command_line);
    __builtin_prefetch(next->workunit.inputs.items);
}

/* Returns whether it got to the end of the section. */
static bool write_section(struct listing *listing, const struct project *project, struct buf *out,
                          size_t size)
{
    if (listing->section == SECTION_HEAD)
        listing->last_id = listing->viewer.client->last_id;
    if (listing->kind == LISTING_RESULTS && listing->section != SECTION_RESULTS)
        return true;
    if (listing->section == SECTION_HEAD) {
        write_head(listing, project, out);
        return true;
    }
    for (const struct task *task = bookmark_task(&listing->next, project);
         task && task->record.id <= listing->last_id; task = task_after(task)) {
        if (out->size >= size) {
            bookmark_set(&listing->next, task->name, &task->record);
            return false;
        }
        fetch_ahead(task);
        if (listing->section == SECTION_WORKUNITS)
            workunit_write(task, IN_GUI, out);
        else
            view_task(&listing->viewer, task, out);
    }
    return true;
}

bool listing_write(struct listing *listing, struct buf *out, size_t size)
{
    for (; listing->place < listing->project_count; listing->place++) {
        const struct project *project =
            client_project_by_id(listing->viewer.client, listing->projects[listing->place]);
        for (; listing->section < SECTIONS; listing->section++) {
            if (project && !write_section(listing, project, out, size))
                return true;
            bookmark_clear(&listing->next);
        }
        listing->section = SECTION_HEAD;
    }
    buf_add(out, listing->tail.data, listing->tail.size);
    return false;
}
