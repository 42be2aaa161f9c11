/* An intrusive list. A zeroed list is empty, and a zeroed link is on no list. */
#pragma once

#include "lib/util/base.h"

struct link {
    struct link *prev, *next;
};

struct list {
    struct link *head;
    size_t count;
};

void list_append(struct list *, struct link *);
/* A NULL `next` appends. */
void list_insert_before(struct list *, struct link *next, struct link *);
void list_remove(struct list *, struct link *);

static inline bool link_is_listed(const struct link *link)
{
    return link->prev != NULL;
}

#define LIST_FIRST(list, type, member) OWNER((list)->head, type, member)
#define LIST_NEXT(item, type, member) OWNER((item)->member.next, type, member)

/* The body may remove or free the current item, and no other. */
#define LIST_EACH(item, list, type, member)                         \
    for (type *item = LIST_FIRST(list, type, member), *item##_next; \
         (item) && (item##_next = LIST_NEXT(item, type, member), true); (item) = item##_next)
