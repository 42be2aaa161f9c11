/* Leaving the terminal: --daemon and --redirectio. One file a platform implements this. */
#pragma once

#include "lib/error.h"

/* Returns in a new process. The old one exits with its status, or with 0 at background_ready.
 * Call it before there is a second thread. */
bool background_enter(struct error *);
void background_ready(void);

/* Sends standard output to its log file, and from background_ready on, standard error too. */
bool background_redirect(struct error *);
/* Moves a log file that has outgrown its limit to NAME.old. A limit of 0 is 2 MiB. */
void background_rotate(double out_limit, double error_limit);
