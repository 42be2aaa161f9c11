/* Says in a volunteer's words why a task failed, from what its report tells the project. */
#pragma once

#include "lib/util/util.h"

enum { STDERR_TAIL = 4096 }; /* the bytes at the end of an app's stderr that people are shown */

enum task_outcome { OUTCOME_SUCCESS, OUTCOME_FAILURE, OUTCOME_ABORTED, OUTCOMES };
extern const char *const outcome_names[OUTCOMES];

/* For a task that has ended. One that the user or the project called off has not failed. */
enum task_outcome outcome_of(int result_state, int exit_status);

/* Points at the last whole lines that fit in STDERR_TAIL. NULL gives NULL. */
const char *stderr_tail(const char *);

/* A message such as "its app needs the library libgfortran.so.5, which this host lacks". `told` is
 * the <message> of the report. Both texts may be NULL. */
struct message failure_cause(int exit_status, const char *told, const char *stderr_text);
