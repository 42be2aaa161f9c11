/* The demo's output: lines that stay and, on a terminal, bars below them that are redrawn. */
#pragma once

#include "lib/util/util.h"

enum mark { MARK_GOOD, MARK_BAD, MARK_ABSENT };

struct screen {
    bool live, colour, unicode;
    int rows; /* of bars, now drawn */
};

struct screen screen_open(void);
void screen_heading(struct screen *, const char *text);
void screen_line(struct screen *, const char *format, ...) PRINTF(2, 3);
void screen_item(struct screen *, enum mark, const char *label, const char *text);
/* A bar lasts until the next line or screen_clear. Without a terminal it is a line. */
void screen_bar(struct screen *, const char *label, double fraction, const char *remark);
void screen_clear(struct screen *);
