/* The logs that outside tools, and projects that ask, read a line at a time. */
#pragma once

#include "client/core/model.h"

#define TIME_LOG_FILE "time_stats_log"

char *job_log_path(const struct project *); /* the caller frees it */
/* For a task that has succeeded. */
void job_log_write(const struct task *, struct buf *);
