/* The model's records as managers read them. */
#pragma once

#include "client/core/core.h"

void view_project(const struct client *, const struct project *, const char *directory,
                  struct buf *);
void view_version(const struct version *, struct buf *);
void view_workunit(const struct task *, struct buf *);
void view_task(const struct client *, const struct task *, struct buf *);
void view_transfer(const struct client *, const struct transfer *, struct buf *);
enum task_stage {
    STAGE_RUNNING,
    STAGE_WAITING,
    STAGE_DOWNLOADING,
    STAGE_UPLOADING,
    STAGE_TO_REPORT,
    STAGES
};
extern const char *const stage_names[STAGES];
enum task_stage view_stage(const struct task *);
/* The part done. An app that is in boinc_finish may not have said that it is all. */
double view_fraction(const struct client *, const struct task *);
