/* An intrusive hash table by name that keeps the order of insertion. A zeroed one is empty. */
#pragma once

#include <uthash.h>

#include "lib/util/base.h"

struct entry {
    UT_hash_handle hh;
};

struct index {
    struct entry *head;
};

/* The key is borrowed until the entry is removed. */
void index_add(struct index *, struct entry *, const char *key);
void index_remove(struct index *, struct entry *);
struct entry *index_find(const struct index *, const char *key);
size_t index_count(const struct index *);

/* For items whose struct entry is named `entry`. */
#define INDEX_FIND(index, key, type) OWNER(index_find(index, key), type, entry)

/* The body may remove or free the current item, and no other. */
#define INDEX_EACH(item, index, type)                                               \
    for (type *item = OWNER((index)->head, type, entry), *item##_next;              \
         (item) && (item##_next = OWNER((item)->entry.hh.next, type, entry), true); \
         (item) = item##_next)
