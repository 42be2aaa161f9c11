/* The daemon as a process: leaving the terminal, its log files, and being told to stop. */
#pragma once

#include "client/config/config.h"

/* Detaches from the terminal, and returns in a new process. The old process exits with 0 at
 * background_ready, or with the new one's status if that exits first. Call it before there is a
 * second thread, and before the directory is changed. */
bool background_enter(const struct flags *, struct error *);
void background_ready(void);

/* Sends standard output to its log file, and from background_ready on, standard error too. */
bool background_redirect(struct error *);
/* Moves a log file that has outgrown its limit to NAME.old. A limit of 0 is 2 MiB. */
void background_rotate(double out_limit, double error_limit);

/* The data directory if none is named, or NULL for the current one. The caller frees it. */
char *background_usual_directory(const struct flags *);
/* If this process is root's and the file belongs to another user who can reach this directory,
 * switches to that user. Otherwise that user's client could not read the files that this run
 * writes. */
bool background_act_as_owner(const char *path, struct error *);
/* Keeps BOINC out of the current directory on Windows, where BOINC uses a mutex instead of the
 * lock file. */
bool background_exclude_boinc(struct error *);

/* Calls `stop` on the loop whenever the user or the system asks for an exit. The handles are left
 * to be closed with the loop's others, after background_ignore_stop. */
void background_on_stop(uv_loop_t *, void (*stop)(void *), void *context);
void background_ignore_stop(void);

/* From the platform, for background.c. */
bool background_reopen(FILE *stream, const char *path, struct error *);
void background_release_parent(void);

#define ERROR_LOG "stderrdae.txt"
