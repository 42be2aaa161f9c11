/* What the client tells a science app, and how it reads the app's answers. */
#pragma once

#include "client/core/client.h"

/* init_data.xml. `directory` is the data directory's absolute path. `segment_key` is that of a
 * System V or Windows segment, or -1 for the mapped file. */
void init_data_write(const struct client *, const struct task *, const char *directory,
                     int client_pid, int segment_key, struct buf *);
/* The arguments of a task's program, as one line. The caller frees it. */
char *app_arguments(const struct client *, const struct task *);
/* The program's path from the slot, then its arguments. Fails if no file is the main program. */
bool app_command(const struct client *, const struct task *, struct strings *words, struct error *);
/* Splits at white space. A word that begins with a quote runs to the matching one. */
void command_line_split(const char *line, struct strings *words);

void heartbeat_write(const struct client *, const struct task *, struct buf *);
struct progress app_status_read(const char *text);

/* The texts of boinc_finish_called and boinc_temporary_exit. */
void finish_file_read(const char *text, struct ending *);
void temporary_exit_file_read(const char *text, struct ending *);
