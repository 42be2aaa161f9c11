/* A cell is a set of namespaces in which one task sees the system and its own files, and nothing
 * else. It serves what Landlock cannot confine, because Landlock forbids every mount: the container
 * engine, and apps that make namespaces of their own. docs/containers.md has the design.
 *
 *     daemon ── wrapper ── shim                 the wrapper is confined as any app is
 *        │                   │ channel
 *        │ control           │
 *        └── keeper ─────── broker ── podman    the broker is the cell's first process
 *
 * The keeper is this program in another role. The daemon starts it or, where the daemon itself may
 * make no namespace, connects to a socket for which systemd starts it. Linux only. */
#pragma once

#include "lib/os/os.h"

#define CELL_FLAG "--keep_cell"

/* A slot's containers and a project's images are kept here, under the slot's or the project's own
 * path. */
#define STORES "gleaner_containers"
/* In a project's store. Each build writes to it, and it is empty unless one is under way or was cut
 * short. */
#define BUILD_LOCK "building"
/* In a slot's store. Its size is that of the slot's files that the daemon cannot see. */
#define CLOSED_IN_SLOT "closed_in_slot"

/* A line that a cell writes to stderr.txt if it is so. */
#define NO_NETWORK_NOTE "Containers have no network on this host"

enum cell_kind {
    CELL_ENGINE,  /* it runs the container engine for the shim */
    CELL_APP,     /* it runs `words`, as a user with no privileges */
    CELL_BARE,    /* the same in no namespace, for a program that is setuid */
    CELL_RECLAIM, /* it gives the user the files that containers have left to their own users */
};

/* What the daemon asks of a keeper. */
struct cell_order {
    int kind;             /* an enum cell_kind */
    char *directory;      /* the data directory's absolute path */
    char *slot, *project; /* relative to it; CELL_RECLAIM may lack either */
    char *search_path;    /* the daemon's PATH */
    struct strings environment;

    /* Absolute paths. The secrets are hidden if the system's directories hold them. */
    struct strings secrets, readable, writable, devices;

    char *engine;      /* the path of Podman */
    char *oci_runtime; /* or NULL for Podman's own choice */
    char *storage_driver;

    struct strings words; /* the app's path from the slot, then its arguments */
    char *temporary;      /* its /tmp, relative to the data directory */
    bool filters_sockets; /* see socket_filter_enter */

    struct strings paths; /* more paths for CELL_RECLAIM */
};

void cell_order_free(struct cell_order *);

/* How a cell's work ended, beyond what the wrapper or the app has said. */
struct cell_report {
    enum cell_verdict {
        CELL_SILENT,
        CELL_REFUSED, /* the job asked for what no container gets */
        CELL_WAITS,   /* the trouble will pass, as an outage does */
        CELL_DOUBTS,  /* the engine has failed, and may be broken */
    } verdict;
    struct message reason;
    double cpu_time;
};

/* link_linux.c: The daemon's side. All of it can block. */

/* Whether keepers are started by systemd, and so are free of the daemon's own restrictions. */
bool cell_has_service(void);
/* Returns once the cell stands. `channel` is a descriptor for the shim, which the caller closes.
 * The cell appends to `stderr_fd`. */
struct cell *cell_open(const struct cell_order *, int stderr_fd, int *channel, struct error *);
/* Makes the cell's processes a part of the tree whose root is `pid`, and gives them its priority
 * and its CPUs. */
void cell_join(struct cell *, int pid);
/* Kills whatever runs in the cell, waits for that, and frees the cell. */
struct cell_report cell_close(struct cell *);
/* Carries out an order of the kind CELL_RECLAIM. */
bool cell_reclaim(const struct cell_order *, struct error *);

/* The shim: a shell script that sends its arguments through descriptor 3, prints the answer and
 * exits as it is told to. If the cell is gone it kills its process group, so that the task counts
 * as interrupted and not as failed. */
extern const char cell_shim[];

/* keeper_linux.c: The keeper's whole life, with the control connection as its standard input.
 * `starter` is "daemon" or "systemd". */
int cell_keeper_main(const char *starter);

/* socket_filter_linux.c: Keeps an app from local services, such as the session bus and the SSH
 * agent, where Landlock cannot. From here on the process can make no Unix socket that could reach
 * such a service. Connected pairs remain, and so does SOCK_SEQPACKET, which NVIDIA's driver needs.
 * It makes only system calls, and needs PR_SET_NO_NEW_PRIVS. */
bool socket_filter_enter(void);
