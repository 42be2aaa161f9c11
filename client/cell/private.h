/* Shared by the files of this room. */
#pragma once

#include "client/cell/cell.h"

/* words_linux.c: What passes between the daemon, the shim and the cell is a list of words: their
 * number and then each of them, all ended by a NUL. */

/* The first word of what a cell tells the daemon. An enum cell_verdict stands there as its digit.
 * The second is a process id for SAID_READY, and else a message. */
#define SAID_READY "ready"
#define SAID_FAILED "failed"

bool words_send(int fd, const struct strings *);
bool words_send_pair(int fd, const char *first, const char *second);
/* False at the end of the stream, and for a list that is malformed or too long. */
bool words_receive(FILE *, struct strings *);
bool bytes_send(int fd, const struct buf *);

/* An order travels with the cell's ends of the channel and of stderr.txt. */
enum { PASSED_CHANNEL, PASSED_STDERR, PASSED };
bool order_send(int fd, const struct cell_order *, const int passed[PASSED]);
bool order_receive(int fd, struct cell_order *, int passed[PASSED]);

/* ids_linux.c: User namespaces, and the owners of files. */

struct id_map {
    unsigned own;          /* the host's id of the cell's root */
    unsigned first, count; /* its ids for the cell's other users */
};

struct ids {
    struct id_map users, groups;
    /* The daemon is root, which no cell may be. The cell has spare ids, and is lent its files. */
    bool are_spare;
};

bool ids_find(struct ids *, bool with_subordinates, struct error *);
bool ids_explain_refusal(struct error *); /* of a namespace, by errno; returns false */
/* Moves this process into a new user namespace with these ids, and a new mount namespace. */
bool ids_enter(const struct ids *, struct error *);
/* Does so once more, which locks the mounts that were made in between. The process is root there
 * if the cell has subordinate ids, and otherwise has the ids that it has on the host. */
bool ids_enter_again(const struct ids *, struct error *);
/* Gives away the files of a tree: those of the host's root, or all. It follows no link but in the
 * first two levels of a relative path, which no app can write to. */
void ids_lend(const char *path, const struct ids *);
void ids_reclaim(const char *path);

/* root_linux.c: The cell's files. */

/* Takes hold of what the cell is to see, while the host's files can still be reached. */
struct cell_root *root_gather(const struct cell_order *, struct error *);
/* Makes that the root of this process, which must be the first of its PID namespace, and enters the
 * slot. */
bool root_enter(const struct cell_root *, const struct cell_order *, struct error *);

/* What a broker has to work with. */
struct broker {
    const struct cell_order *order;
    unsigned user, group; /* the host's ids of the cell's root */
    bool has_spare_ids;
    int control, stderr_fd;
    FILE *channel;
};

/* keeper_linux.c */

/* Starts a program with no input, and with `output` for both kinds of output or only for errors.
 * Returns its process id, or -1. */
int broker_spawn(const struct strings *words, const struct strings *environment, int output,
                 bool only_errors);
/* Sends the shim lines to print, and then its exit status or, if negative, a signal to die of. */
void broker_answer(const struct broker *, const char *text, int status);

/* broker_linux.c: Answers the shim's commands until the channel ends. */
void broker_serve(const struct broker *);

/* usage_linux.c: Tells the daemon of the disk use that only the cell can see. The slot must be the
 * current directory. */
void usage_note(const char *task_store);

/* engine_linux.c: Podman, as the broker runs it. */

struct engine {
    const struct broker *broker;
    char *task_store, *project_store; /* absolute */
    struct strings environment;
    const char *network; /* what containers get, in Podman's word */
    bool has_news;       /* a process has ended in the cell, which may have been the container */
};

enum store { TASK_STORE, PROJECT_STORE };
enum { ENGINE_HUNG = -1 };

bool engine_prepare(struct engine *, const struct broker *, struct error *);
/* Runs a command of Podman's, and gives the end of its output. Returns its exit status, or
 * ENGINE_HUNG if it has neither ended nor printed for `patience` seconds. */
int engine_run(struct engine *, enum store, const struct strings *words, int patience,
               struct buf *output);
void engine_reap(struct engine *);

/* arguments_linux.c: Decides which of a job's arguments reach the engine. This is the second wall,
 * behind the cell. */

struct vetting {
    const struct cell_order *order;
    const char *network;
    const char *image; /* the name under which this slot's image is kept */
    char *asked_image; /* the name that the job has given it, or NULL */
    bool has_cvmfs, has_fuse;
};

/* `words` is a "build" or a "create" command. Appends to `out` the one to run in its place, or
 * says what is refused. Relative paths start at the current directory, which is the slot. */
bool arguments_vet(struct vetting *, const struct strings *words, struct strings *out,
                   struct error *);
/* Says that a job may not have what the word asks for. Returns false. */
bool arguments_refuse(const char *word, struct error *);
