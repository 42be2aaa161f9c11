#include "lib/util/notices.h"

#include "lib/util/fields.h"

#define COPIED(member) FIELD(struct notice, member, EVERYWHERE)
static const struct field fields[] = {
    COPIED(description), COPIED(message), COPIED(title), COPIED(link),        COPIED(project_name),
    COPIED(category),    COPIED(source),  COPIED(guid),  COPIED(create_time), COPIED(arrival_time),
    COPIED(is_private),  COPIED(is_html), COPIED(task),  COPIED(is_restored), { 0 },
};

static void drop(struct notices *notices, struct notice *notice)
{
    index_remove(&notices->all, &notice->entry);
    fields_free(fields, notice);
    free(notice->key);
    free(notice);
    notices->removals++;
}

void notices_raise(struct notices *notices, const struct notice *given)
{
    char *key =
        text_format("%s\n%s\n%s", text_or_empty(given->project_name), text_or_empty(given->source),
                    text_or_empty(given->guid ? given->guid : given->description));
    struct notice *notice = INDEX_FIND(&notices->all, key, struct notice);
    if (notice && !notice->is_restored && text_equal(notice->description, given->description) &&
        text_equal(notice->title, given->title)) {
        notice->stale = false;
        free(key);
        return;
    }
    if (notice)
        drop(notices, notice);
    if (index_count(&notices->all) == NOTICES_KEPT)
        drop(notices, OWNER(notices->all.head, struct notice, entry));
    notice = NEW(struct notice);
    fields_copy(fields, EVERYWHERE, notice, given);
    notice->seqno = ++notices->last_seqno;
    notice->key = key;
    index_add(&notices->all, &notice->entry, key);
}

void notices_mark(struct notices *notices, const char *project_name, const char *source)
{
    INDEX_EACH (notice, &notices->all, struct notice)
        if (text_equal(notice->project_name, project_name) &&
            (!source || text_equal(notice->source, source)))
            notice->stale = true;
}

void notices_sweep(struct notices *notices)
{
    INDEX_EACH (notice, &notices->all, struct notice)
        if (notice->stale)
            drop(notices, notice);
}

void notices_free(struct notices *notices)
{
    INDEX_EACH (notice, &notices->all, struct notice)
        drop(notices, notice);
}
