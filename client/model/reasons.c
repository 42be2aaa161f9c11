#include "client/model/model.h"

const char *wait_reason_text(enum wait_reason reason)
{
    static const char *const texts[WAIT_REASONS] = {
        [WAIT_TURN] = N_("other tasks go first"),
        [WAIT_SUSPENDED] = N_("computing is suspended"),
        [WAIT_NO_DEVICE] = N_("the GPU that it needs is missing"),
        [WAIT_CPUS] = N_("it needs more CPUs than are free"),
        [WAIT_MEMORY] = N_("it needs more memory than is free"),
        [WAIT_APP_LIMIT] = N_("its app is at max_concurrent"),
        [WAIT_PROJECT_LIMIT] = N_("its project is at project_max_concurrent"),
        [WAIT_DISPLACED] = N_("it has made room for a wider task whose turn it is"),
        [WAIT_LATE] = N_("it cannot meet its deadline, so tasks that can go first"),
    };
    return texts[reason];
}

const char *fetch_reason_text(enum fetch_reason reason)
{
    static const char *const texts[FETCH_REASONS] = {
        [FETCH_ALLOWED] = N_("may be asked"),
        [FETCH_BACKGROUND_BUSY] = N_("it gets one task at a time, and has one"),
        [FETCH_RESETTING] = N_("it is being reset or detached"),
        [FETCH_SUSPENDED] = N_("the project is suspended"),
        [FETCH_MASTER_PENDING] = N_("its scheduler's address is not known yet"),
        [FETCH_NO_NEW_WORK] = N_("it is set to no new tasks"),
        [FETCH_FINISHING] = N_("boinccmd --finish lets no more tasks start"),
        [FETCH_DOWNLOAD_STALLED] = N_("a download is stalled"),
        [FETCH_JOB_SUSPENDED] = N_("one of its tasks is suspended"),
        [FETCH_TOO_MANY_UPLOADS] = N_("too many of its results wait to be uploaded"),
        [FETCH_TOO_MANY_JOBS] = N_("too many of its tasks are queued"),
        [FETCH_DISK_FULL] = N_("the disk preferences leave no room for more tasks"),
        [FETCH_JOBS_FAILING] = N_("its tasks keep failing"),
        [FETCH_UNANSWERED] = N_("its scheduler has not answered yet"),
        [FETCH_CONTACT_BACKOFF] = N_("it may not be contacted yet"),
        [FETCH_UPLOAD_FIRST] = N_("an upload goes first, so that the request can report it"),
        [FETCH_NO_DEVICE] = N_("the host has no such device"),
        [FETCH_RESOURCE_SUSPENDED] = N_("computing is suspended"),
        [FETCH_PREFERENCES] = N_("the project's preferences rule it out"),
        [FETCH_EXCLUDED] = N_("exclude_gpu keeps the project off every such device"),
        [FETCH_NO_APPS] = N_("the project has no app for it"),
        [FETCH_JOB_DEFERRED] = N_("a task is postponed"),
        [FETCH_NO_TIME] = N_("none of its tasks would end within the allotment"),
        [FETCH_BACKUP_NOT_NEEDED] = N_("it is a backup project, and there is other work"),
        [FETCH_MINIMAL] = N_("fetch_minimal_work is set, and nothing is idle"),
        [FETCH_BUFFER_FULL] = N_("the buffer is full"),
        [FETCH_TIME_FILLED] = N_("the queue is long enough for what is left of the allotment"),
        [FETCH_NO_FIT] = N_("its limits or its tasks' needs keep it off what falls idle"),
        [FETCH_APP_FULL] = N_("one of its apps has a full buffer at the concurrency allowed"),
        [FETCH_RATIONED] =
            N_("its server may be rationing tasks, and another device needs them more"),
        [FETCH_TOO_SLOW] = N_("its tasks take longer here than their deadlines allow"),
        [FETCH_DEADLINES] = N_("more of its tasks would be late, or take other projects' turns"),
        [FETCH_LITTLE_ROOM] = N_("its deadlines leave too little room for a request of its own"),
        [FETCH_RESOURCE_BACKOFF] = N_("the last request brought no task"),
    };
    return texts[reason];
}

const char *report_reason_text(enum report_reason reason)
{
    static const char *const texts[REPORT_REASONS] = {
        [REPORT_NOTHING] = N_("there is nothing to report"),
        [REPORT_PROJECT_SUSPENDED] = N_("the project is suspended"),
        [REPORT_IMMEDIATE] = N_("tasks are to be reported at once"),
        [REPORT_MANY] = N_("many tasks wait to be reported"),
        [REPORT_IDLE] = N_("a device is idle, or about to be"),
        [REPORT_DEADLINE] = N_("a deadline is near"),
        [REPORT_BATCH_END] = N_("the allotment is about to end"),
        [REPORT_RESTOCK] = N_("the project is often out of reach, so work is kept in stock"),
        [REPORT_ALONE] = N_("nothing is expected to join the report"),
        [REPORT_AWAITS_RESULT] = N_("the report waits for a task that will finish soon"),
        [REPORT_AWAITS_FETCH] = N_("the report waits for a coming request for work"),
        [REPORT_AWAITS_FLUSH] = N_("the report waits until a request is needed"),
    };
    return texts[reason];
}
