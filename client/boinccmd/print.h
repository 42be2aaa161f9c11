/* Prints replies as text. The listings that BOINC 8's boinccmd has are the same to the byte, and so
 * are never translated, since scripts parse them. */
#pragma once

#include "lib/xml/xml.h"

#define STAMP_FORMAT "%d-%b-%Y %H:%M:%S"

enum style {
    AS_TEXT,
    AS_INT,
    AS_REAL,
    AS_YES_NO,
    AS_CTIME,
    AS_STAMP,
    AS_FLOPS,
    AS_EXPONENT,
    AS_THOUSANDTHS,
    AS_VERSION,
    AS_MB,
    AS_MB_HUNDREDTHS,
    AS_GB,
};

/* A label, and the field whose value follows it in that style. A table of these ends with END,
 * whose text is printed last. */
struct piece {
    const char *label, *field;
    enum style style;
};

/* clang-format off */
#define END(text) { text, NULL, AS_TEXT }
/* clang-format on */

/* BOINC's word for a number, from an array that ends with the word for an unknown one. */
#define WORD_FOR(words, number) word_for(words, COUNT(words), number)

/* layout.c */
const char *word_for(const char *const *words, size_t count, double number);
bool is_alert(const struct xml_node *message);
/* Like text_add_printable, but it keeps line breaks. */
void add_lines(struct buf *, const char *text);

/* Like buf_printf, for a part of one line that holds the daemon's text: controls become spaces. */
void add_printable(struct buf *, const char *format, ...) PRINTF(2, 3);
struct message duration_text(double seconds); /* plain text, as duration_write gives it */
void add_value(struct buf *, const char *text, enum style);
void add_pieces(struct buf *, const struct xml_node *record, const struct piece *);

/* Cells, row by row, to be lined up in columns. A zeroed one with `columns` set is empty. */
struct grid {
    size_t columns;
    struct strings cells;
    struct buf cell; /* the cell that is being written */
};

/* Appends the text to `cell`, and makes that the next cell. */
void grid_add(struct grid *, const char *text);
/* Prints and frees it. Columns whose bit is in `right` are aligned to the right. */
void grid_print(struct grid *, unsigned right, bool pad_last, struct buf *);

const char *process_state_text(const struct xml_node *active_task);

typedef void printer(const struct xml_node *, struct buf *);
printer print_state, print_tasks, print_projects, print_urls, print_simple, print_transfers;
printer print_old_tasks, print_disk, print_traffic, print_messages, print_count, print_notices;
printer print_modes, print_version, print_proxy, print_manager, print_app_config;
printer print_project_config, print_account, print_host;
printer print_status, print_why, print_history, print_monitor, print_tuning;
printer print_task_info;
printer print_remote_control, print_added_host, print_hosts;
/* The table of --hosts and --get_hosts, less its first column. A row is a host's overview. */
void print_status_heading(struct buf *);
void print_status_row(const struct xml_node *overview, bool is_encrypted, struct buf *);
/* One of a few fixed words for how a task of the history ended. */
const char *task_outcome_text(const struct xml_node *task);
