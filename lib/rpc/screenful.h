/* The order of a list that the web page shows, and the part of it that is sent. */
#pragma once

#include "lib/xml/xml.h"

/* What find_results and find_history can be sorted by. */
#define TASK_SORT_KEYS "name|project|stage|progress|remaining|deadline"
#define HISTORY_SORT_KEYS "name|project|outcome|elapsed|completed"

struct screenful {
    int offset, limit;
    int sort; /* the place of the request's <sort> among the keys, or -1 */
    bool descending;
    struct row {
        const void *record;
        const char *text; /* the key, unless it is NULL in every row */
        double number;
        size_t place; /* rows with equal keys keep their order */
    } * rows;         /* the caller frees them */
    size_t count;
};

/* Reads <sort>, <descending>, <offset> and <limit>. The keys are such as "name|deadline". */
bool screenful_read(struct screenful *, const struct xml_node *request, const char *keys,
                    struct error *);
void screenful_add(struct screenful *, const void *record, const char *text, double number);
void screenful_sort(struct screenful *);
/* The record at this place on the screen, or NULL past its end. */
const void *screenful_record(const struct screenful *, size_t place);
