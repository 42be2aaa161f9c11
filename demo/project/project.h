/* The demo project: one batch of jobs, served over HTTPS on loopback and kept in memory. */
#pragma once

#include "demo/project/keys.h"
#include "demo/project/science.h"

#define PROJECT_NAME "Gleaner Demo"
#define BALLAST "ballast" /* an input that every job needs and no app reads */

struct batch {
    int counts[KINDS];
    double size;      /* scales the work of a job */
    double cuda_size; /* and that of a CUDA job once more */
    double pause;     /* seconds for which an app rests after each step */
    int problems;     /* the jobs of a kind take turns at this many, unless 0 */
    double ballast_mb;
};

enum job_state { JOB_UNSENT, JOB_SENT, JOB_RIGHT, JOB_WRONG, JOB_FAILED };

struct job {
    char *name;
    enum kind kind;
    struct problem problem;
    const char *input_owner; /* the first job with this problem, which names the input */
    struct buf input, output;
    enum job_state state;
    int host;                  /* that it was sent to */
    bool listed;               /* by the request in hand */
    char *outcome;             /* once reported: what the answer means, or why there is none */
    char *device;              /* as the app named it */
    double sent, began, ended; /* by the wall clock; the last two are the app's word */
};

enum system { SYSTEM_NATIVE, SYSTEM_WINDOWS, SYSTEMS };

struct program {
    char *name;
    struct buf bytes; /* empty if it was not built */
    char *signature;
};

struct account {
    char *email, *password_hash, *name;
    struct hex128 key;
};

struct totals {
    size_t scheduler_requests, downloads, uploads, file_bytes;
};

struct project {
    char *url;
    const char *name; /* borrowed */
    struct keys keys;
    double pause;
    struct program programs[SYSTEMS][KINDS];
    struct buf ballast;
    struct hex128 ballast_md5;
    struct job *jobs; /* by kind, then by number */
    size_t first_jobs[KINDS];
    struct account *accounts; /* the first is there from the start */
    size_t job_count, account_count;
    struct strings hosts; /* cross-project ids; a host's id here is its place + 1 */
    char *devices[KINDS]; /* what a host has for each kind, or NULL */
    struct MHD_Daemon *server;
    struct totals totals;

    /* Called once for each job, when it is reported and checked. */
    void (*on_report)(void *context, const struct job *);
    void *context;
};

/* Port 0 is any free one. `programs` are the directories of the apps; that for Windows may be NULL.
 */
struct project *project_open(const struct batch *, const char *const programs[SYSTEMS], int port,
                             struct error *);
/* Answers what has arrived, waiting at most that long for something to. */
void project_serve(struct project *, int milliseconds);
void project_close(struct project *);

/* The job whose name, followed by `suffix`, is `name`; or NULL. */
struct job *project_job(const struct project *, const char *name, const char *suffix);
/* Settles a job by comparing its output with the reference. */
void job_check(struct job *);
