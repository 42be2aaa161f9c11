/* The job log, which has a line for each task that succeeded. "ue" is the estimated time, "ct" the
 * CPU time, "fe" the estimated operations, "nm" the name, "et" the run time and "es" the exit
 * status. */
#include "client/proto/proto.h"

char *job_log_path(const struct project *project)
{
    return text_format("job_log_%s.txt", project->escaped);
}

void job_log_write(const struct task *task, double now, struct buf *out)
{
    double fpops = task->workunit.rsc_fpops_est;
    buf_printf(out, "%.0f ue %f ct %f fe %.0f nm ", now, fpops / task->job.queue->flops,
               task->cpu_time, fpops);
    size_t name = out->size;
    text_add_printable(out, task->name);
    for (; name < out->size; name++)
        if (out->data[name] == ' ')
            out->data[name] = '_'; /* readers split at spaces */
    buf_printf(out, " et %f es %d\n", task->job.elapsed, task->exit_status);
}
