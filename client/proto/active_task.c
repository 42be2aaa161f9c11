/* Writes what managers and client_state.xml are both told of a task that has a slot. */
#include "client/proto/proto.h"

/* BOINC's numbers for <active_task_state>. */
enum {
    PROCESS_NONE = 0,
    PROCESS_EXECUTING = 1,
    PROCESS_ABORTING = 5,
    PROCESS_QUITTING = 8,
    PROCESS_SUSPENDED = 9,
    PROCESS_COPYING = 10,
};

static int process_state(const struct task *task)
{
    switch (task->state) {
    case TASK_STAGING:
        return PROCESS_COPYING;
    case TASK_RUNNING:
    case TASK_RESTING:
    case TASK_EXITING:
        return PROCESS_EXECUTING;
    case TASK_PAUSED:
        return PROCESS_SUSPENDED;
    case TASK_STOPPING:
        return task->failure ? PROCESS_ABORTING : PROCESS_QUITTING;
    default:
        return PROCESS_NONE;
    }
}

void active_task_xml_write(const struct task *task, struct buf *out)
{
    double memory = task->memory > 0 ? task->memory : task->peak_memory;
    xml_int(out, "active_task_state", process_state(task));
    xml_int(out, "app_version_num", task->version->version_num);
    xml_int(out, "slot", task->slot);
    xml_real(out, "checkpoint_cpu_time", task->checkpoint.cpu_time);
    xml_real(out, "current_cpu_time", task->cpu_time);
    /* Most tools still take <swap_size> for the virtual size, as it was until BOINC 8. */
    xml_real(out, "swap_size", task->virtual_memory);
    xml_real(out, "virtual_size", task->virtual_memory);
    xml_real(out, "working_set_size", memory);
    xml_real(out, "working_set_size_smoothed", memory);
}
