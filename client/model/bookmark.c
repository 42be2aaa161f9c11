#include "client/model/bookmark.h"

void bookmark_set(struct bookmark *bookmark, const char *name, const struct record *record)
{
    text_set(&bookmark->name, name);
    bookmark->id = record->id;
}

void bookmark_clear(struct bookmark *bookmark)
{
    text_set(&bookmark->name, NULL);
    bookmark->id = 0;
}

/* `offset` is that of the entry in its record. */
static struct record *find(const struct bookmark *bookmark, const struct index *index,
                           size_t offset)
{
    struct entry *entry = index_find(index, bookmark->name);
    if (!entry || ((struct record *)((char *)entry - offset))->id != bookmark->id)
        entry = index->head;
    for (; entry; entry = entry->hh.next) {
        struct record *record = (struct record *)((char *)entry - offset);
        if (record->id >= bookmark->id)
            return record;
    }
    return NULL;
}

struct task *bookmark_task(const struct bookmark *bookmark, const struct project *project)
{
    return (struct task *)find(bookmark, &project->tasks, offsetof(struct task, entry));
}

struct file *bookmark_file(const struct bookmark *bookmark, const struct project *project)
{
    return (struct file *)find(bookmark, &project->files, offsetof(struct file, entry));
}
