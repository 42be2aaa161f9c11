#include "client/control/listing.h"

#include "client/proto/proto.h"

/* Managers take each record to belong to the last project before it. */
enum section { SECTION_HEAD, SECTION_WORKUNITS, SECTION_RESULTS, SECTIONS };

/* It keeps ids and a name, since a record may be freed between two parts. */
struct listing {
    struct viewer viewer;
    enum listing_kind kind;
    struct buf tail;
    int64_t *projects;
    size_t project_count, place;
    enum section section;
    int64_t last_id; /* when this project was begun */
    char *next_name; /* of the task to go on from, or NULL for the first */
    int64_t next_id;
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
    free(listing->next_name);
    free(listing);
}

static const struct project *find_project(const struct listing *listing)
{
    EACH_PROJECT (project, listing->viewer.client)
        if (project->record.id == listing->projects[listing->place])
            return project;
    return NULL;
}

/* A project's tasks are in the order of their ids. */
static const struct task *find_next(const struct listing *listing, const struct project *project)
{
    const struct task *next = INDEX_FIND(&project->tasks, listing->next_name, struct task);
    if (next && next->record.id == listing->next_id)
        return next;
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->record.id >= listing->next_id)
            return task;
    return NULL;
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
    for (const struct task *task = find_next(listing, project);
         task && task->record.id <= listing->last_id;
         task = OWNER(task->entry.hh.next, struct task, entry)) {
        if (out->size >= size) {
            text_set(&listing->next_name, task->name);
            listing->next_id = task->record.id;
            return false;
        }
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
        const struct project *project = find_project(listing);
        for (; listing->section < SECTIONS; listing->section++) {
            if (project && !write_section(listing, project, out, size))
                return true;
            text_set(&listing->next_name, NULL);
            listing->next_id = 0;
        }
        listing->section = SECTION_HEAD;
    }
    buf_add(out, listing->tail.data, listing->tail.size);
    return false;
}
