/* Tells a service manager how the daemon is doing. Without one, these do nothing. */
#pragma once

/* Call it before there is a second thread. Apps and helpers inherit nothing of the manager's. */
void supervisor_open(void);
/* BOINC Manager connects to its own host only if it finds a process there by BOINC's name. */
void supervisor_take_boincs_name(void);
void supervisor_ready(void);
/* Call it from the loop, at every turn: it is the proof that the loop is alive. Returns the longest
 * that the loop may sleep. */
double supervisor_pulse(void);
void supervisor_stopping(void);
