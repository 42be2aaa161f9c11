/* What the runtimes that use a cell have in common. Linux only. */
#pragma once

#include "client/cell/cell.h"
#include "client/run/process.h"

/* The way of running Podman that has passed the trial. */
struct recipe {
    char *engine;            /* its path */
    const char *oci_runtime; /* NULL for its own choice */
    const char *storage_driver;
};

/* A launch's cell, from the order for it to its end. */
struct enclosure {
    struct cell_order order;
    struct cell *cell; /* or NULL */
};

/* enclosure_linux.c */

/* Gives the launch an enclosure, with what every order holds. It runs on the loop. */
struct cell_order *enclosure_plan(const struct run *, struct launch *, enum cell_kind);
/* Opens the cell, and starts the launch with the channel to it. */
struct child *enclosure_start(struct launch *, int *pid, struct error *);
/* The same for an app that is to run inside. The daemon's child is then only its stand-in. */
struct child *enclosure_start_app(struct launch *, int *pid, struct error *);
/* Closes the cell, and adds its CPU time to the ending. */
struct cell_report enclosure_end(struct launch *, struct ending *);

/* container_linux.c */
void container_plan(const struct run *, struct launch *, const struct recipe *);

/* runtime_trial_linux.c */
const struct recipe *runtime_trials_recipe(const struct runtime_trials *);
