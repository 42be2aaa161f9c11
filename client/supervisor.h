/* Tells a service manager how the daemon is doing. Without one, these do nothing. */
#pragma once

/* Call it before there is a second thread. Apps and helpers inherit nothing of the manager's. */
void supervisor_open(void);
void supervisor_ready(void);
/* Call it from the loop, at every turn: it is the proof that the loop is alive. Returns the longest
 * that the loop may sleep. */
double supervisor_pulse(void);
void supervisor_stopping(void);
