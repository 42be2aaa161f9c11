/* What the tuner wants to know of the host: its topology, once, and now and then how much of each
 * card's memory is in use. */
#pragma once

#include "client/host/host.h"

/* Starts zeroed. */
struct inquiries {
    int busy; /* on workers */
    bool asked_topology;
    struct card_inquiry {
        double asked_at;
        int failures; /* in a row */
        bool busy;
    } cards[CARDS_SENSED]; /* in the order of the machine's devices */
};

/* Starts those that are due. Their answers are posted as EVENT_TOPOLOGY and EVENT_CARD_USE. */
void inquiries_review(struct inquiries *, uv_loop_t *, struct client *);

/* helper.c */
/* All that a short-lived helper prints, or as much as it has printed after 10 seconds. It blocks,
 * and the caller frees the text. */
char *helper_answer(const char *flag, const char *word);
/* In the helper: ends the answer and the process, without the exit handlers of drivers. */
_Noreturn void helper_finish(void);

/* topology.c */
#define TOPOLOGY_FLAG "--topology"

int topology_main(const char *unused);
struct topology topology_read(char *text); /* which is what the helper printed, and is changed */

/* gpu_load.c: It blocks, and returns false if the use cannot be told. */
bool gpu_read_use(const char *uuid, struct card_use *);
