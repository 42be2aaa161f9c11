/* Tells a service manager how the daemon is doing. Without one, these do nothing. */
#pragma once

/* Call it before there is a second thread. It removes the manager's variables from the
 * environment, so that no child inherits them. */
void supervisor_open(void);
/* Renames the process to "boinc". BOINC Manager connects to its own host only if it finds a
 * process of that name. */
void supervisor_take_boincs_name(void);
void supervisor_ready(void);
/* Feeds the manager's watchdog. Call it at every turn of the loop. Returns the longest that the
 * loop may sleep. */
double supervisor_pulse(void);
void supervisor_stopping(void);
