/* Sets up, examines and clears a task's working directory, its slot. A plan is a copy, made on
 * the loop, of what that needs from the task. The other functions can block, and run on a
 * worker. */
#pragma once

#include "client/core/core.h"

struct slot_file {
    struct file *file; /* only to name it in an event */
    char *path;        /* in the project's directory */
    char *slot_path;   /* under the name by which the app opens it */
    int64_t size;      /* or 0 if unknown */
    bool copy, gzip, uploaded;

    /* Of an input. */
    struct proof proof; /* empty if the file could not be fetched again */
    double checked;     /* see struct file; -1 if it is not known to be there */
    bool in_program, executable;
    bool is_users; /* app_info.xml declares it, so it may be an administrator's link */
};

struct slot_plan {
    char *path, *project_path;
    char *label;                     /* see task_slot_label */
    const struct strings *survivors; /* borrowed, for staging and clearing; see survivors_find */
    struct slot_file *inputs, *outputs;
    size_t input_count, output_count;
    bool stderr_head, any_size; /* the options stderr_head and dont_check_file_sizes */
    bool is_file_job;           /* it has no slot, and its outputs are taken as they are found */
    enum runtime_kind runtime;
    bool verify;            /* the project's verify_files_on_app_start */
    bool finish_has_status; /* the app's API is one that writes its status into the finish file */
};

/* Where an input's content is. The caller frees it. */
char *slot_file_source(const struct slot_file *);

struct slot_plan slot_plan_make(const struct task *);
void slot_plan_free(struct slot_plan *);

/* The operations of struct run_port that have the same names. */
bool slot_stage(const struct slot_plan *, bool fresh, struct staged *, struct error *);
bool slot_collect(const struct slot_plan *, struct task_outputs *, struct error *);
/* Collects one output if the app has asked for it to be sent before the end. */
bool slot_collect_early(const struct slot_plan *, size_t index, struct output *);
bool slot_clear(const struct slot_plan *, struct error *);

/* Adds what the app's finish or temporary-exit file says. */
void slot_read_ending(const char *path, bool told_to_quit, struct ending *);
/* Records in the slot that its app was seen to stop, and which outputs it had begun. */
void slot_note_stop(const struct slot_plan *);
/* Looks for a cause of a failure other than the app, such as a damaged input, and adds it to the
 * ending. */
void slot_find_cause(const struct slot_plan *, struct ending *);
bool slot_is_finished(const char *path);
double slot_finish_time(const char *path);   /* or 0 */
char *slot_temporary_path(const char *path); /* the app's own /tmp, which goes with its slot */
/* BOINC's links are plain files with this text, which the API resolves. The caller frees it. */
char *slot_link_text(const char *path);
/* The bytes in the slot, and in the outputs outside it. */
double slot_disk_usage(const struct slot_plan *);

/* Which inputs are read to check their content. Sizes are always compared. */
enum check_level {
    CHECK_CHANGED_PROGRAM, /* for a task that has run, since some apps write to their inputs */
    CHECK_CHANGED,         /* the files that have changed since they were last checked */
    CHECK_ALL,
};

/* Compares a task's program and inputs with their records, and restores lost permissions. It sets
 * `bad` and `checked`. */
bool slot_check_inputs(const struct slot_plan *, enum check_level, struct staged *, struct error *);
/* The same after a run. It adds a damaged file, if there is one, to the ending. */
void slot_find_damage(const struct slot_plan *, enum check_level, struct ending *);
