/* The files that no task holds: sticky ones, a project's own, and what an adopted state left. */
#include "client/core/internal.h"

void upkeep_sweep_files(struct client *client, struct project *project)
{
    INDEX_EACH (file, &project->files, struct file) {
        if (file->sticky && file->sticky_until > 0 && file->sticky_until <= client->now) {
            file->sticky = false;
            record_touched(client, &file->record);
        }
        project_tidy_file(client, file);
    }
}

void upkeep_begin(struct client *client, struct project *project)
{
    size_t untouched = 0;
    INDEX_EACH (task, &project->tasks, struct task)
        untouched += task->state == TASK_READY && task_is_virtual(task);
    if (untouched)
        say(client, project, LOG_ALERT,
            ngettext("%zu task needs VirtualBox or a container, which Gleaner does not run. It is "
                     "left untouched: go back to BOINC to finish it, or abort it",
                     "%zu tasks need VirtualBox or a container, which Gleaner does not run. They "
                     "are left untouched: go back to BOINC to finish them, or abort them",
                     untouched),
            untouched);
    upkeep_sweep_files(client, project);
}
