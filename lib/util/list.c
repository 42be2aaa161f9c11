#include "lib/util/list.h"

#include <utlist.h>

void list_append(struct list *list, struct link *link)
{
    DL_APPEND(list->head, link);
    list->count++;
}

void list_insert_before(struct list *list, struct link *next, struct link *link)
{
    DL_PREPEND_ELEM(list->head, next, link);
    list->count++;
}

void list_remove(struct list *list, struct link *link)
{
    DL_DELETE(list->head, link);
    list->count--;
    *link = (struct link){ 0 };
}
