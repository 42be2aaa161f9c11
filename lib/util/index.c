#include "lib/util/index.h"

#include <string.h>

void index_add(struct index *index, struct entry *entry, const char *key)
{
    HASH_ADD_KEYPTR(hh, index->head, key, (unsigned)strlen(key), entry);
}

void index_remove(struct index *index, struct entry *entry)
{
    HASH_DELETE(hh, index->head, entry);
}

struct entry *index_find(const struct index *index, const char *key)
{
    struct entry *found = NULL;
    if (key)
        HASH_FIND(hh, index->head, key, (unsigned)strlen(key), found);
    return found;
}

size_t index_count(const struct index *index)
{
    return HASH_COUNT(index->head);
}
