/* Replies as text. The listings are BOINC 8's to the byte, and so in English: scripts parse them.
 */
#pragma once

#include "lib/xml/xml.h"

#define STAMP_FORMAT "%d-%b-%Y %H:%M:%S"

/* A table of these ends with value 0, whose text also stands for any unknown value; a real 0 may
 * come first. */
struct word {
    int value;
    const char *text;
};

enum style {
    AS_TEXT,
    AS_INT,
    AS_REAL,
    AS_YES_NO,
    AS_CTIME,
    AS_STAMP,
    AS_FLOPS,
    AS_EXPONENT,
    AS_ROUNDED,
    AS_THOUSANDTHS,
    AS_VERSION,
    AS_MB,
    AS_MB_HUNDREDTHS,
    AS_GB,
};

/* What comes before a field's value, and how that is shown. A table of these ends with a row that
 * has no field; its label is the last text. */
struct piece {
    const char *label, *field;
    enum style style;
};

/* layout.c */
const char *word_for(const struct word *, int value);
double number_in(const struct xml_node *parent, const char *name); /* 0 if absent */
bool is_alert(const struct xml_node *message);
/* Like text_add_printable, but it keeps line breaks. */
void add_lines(struct buf *, const char *text);

/* Appends a format whose one conversion is %s, with a duration there. */
void add_with_duration(struct buf *, const char *format, double seconds);
void add_value(struct buf *, const char *text, enum style);
void add_pieces(struct buf *, const struct xml_node *record, const struct piece *);

/* Cells, row by row, to be lined up in columns. A zeroed one with `columns` set is empty. */
struct grid {
    size_t columns;
    struct buf cells; /* each ends in NUL */
};

/* Ends the cell whose text has been appended to `cells`. */
void grid_end_cell(struct grid *);
void grid_add(struct grid *, const char *text);
/* Prints and frees it. Columns whose bit is in `right` are aligned to the right. */
void grid_print(struct grid *, unsigned right, bool pad_last, struct buf *);

extern const struct word process_states[];

typedef void printer(const struct xml_node *, struct buf *);
printer print_state, print_tasks, print_projects, print_urls, print_simple, print_transfers;
printer print_old_tasks, print_disk, print_traffic, print_messages, print_count, print_notices;
printer print_modes, print_version, print_proxy, print_manager, print_app_config;
printer print_project_config, print_account, print_host;
printer print_status, print_why, print_history, print_monitor;
void print_status_heading(struct buf *); /* for the rows that --hosts gives */
/* One of a few fixed words for how a task of the history ended. */
const char *task_outcome_text(const struct xml_node *task);
