/* Each decision has a named reason, which logs, boinccmd --why and the emulator show. */
#pragma once

/* Why a job does not run. */
enum wait_reason {
    WAIT_TURN,
    WAIT_SUSPENDED,
    WAIT_NO_DEVICE,
    WAIT_CPUS,
    WAIT_MEMORY,
    WAIT_APP_LIMIT,
    WAIT_PROJECT_LIMIT,
    WAIT_LATE,
    WAIT_DISPLACED,
    WAIT_REASONS
};

/* Why a project is not asked for work, in the order tested. */
enum fetch_reason {
    FETCH_ALLOWED,
    FETCH_BACKGROUND_BUSY,
    FETCH_RESETTING,
    FETCH_SUSPENDED,
    FETCH_MASTER_PENDING,
    FETCH_NO_NEW_WORK,
    FETCH_FINISHING,
    FETCH_DOWNLOAD_STALLED,
    FETCH_JOB_SUSPENDED,
    FETCH_TOO_MANY_UPLOADS,
    FETCH_TOO_MANY_JOBS,
    FETCH_DISK_FULL,
    FETCH_JOBS_FAILING,
    FETCH_UNANSWERED,
    FETCH_CONTACT_BACKOFF,
    FETCH_UPLOAD_FIRST,
    /* For one resource. */
    FETCH_NO_DEVICE,
    FETCH_RESOURCE_SUSPENDED,
    FETCH_PREFERENCES,
    FETCH_EXCLUDED,
    FETCH_NO_APPS,
    FETCH_JOB_DEFERRED,
    FETCH_NO_TIME,
    FETCH_BACKUP_NOT_NEEDED,
    FETCH_MINIMAL,
    FETCH_BUFFER_FULL,
    FETCH_TIME_FILLED,
    FETCH_NO_FIT,
    FETCH_APP_FULL,
    FETCH_RATIONED,
    FETCH_TOO_SLOW,
    FETCH_DEADLINES,
    /* From here on, work is still asked for in a request sent for other reasons. */
    FETCH_LITTLE_ROOM,
    FETCH_RESOURCE_BACKOFF,
    FETCH_REASONS
};

/* Why a project's finished tasks are reported when they are. */
enum report_reason {
    REPORT_NOTHING,
    REPORT_PROJECT_SUSPENDED,
    REPORT_IMMEDIATE,
    REPORT_MANY,
    REPORT_IDLE,
    REPORT_DEADLINE,
    REPORT_BATCH_END,
    REPORT_RESTOCK,
    REPORT_ALONE,
    REPORT_AWAITS_RESULT,
    REPORT_AWAITS_FETCH,
    REPORT_AWAITS_FLUSH,
    REPORT_REASONS
};

/* All untranslated. */
const char *wait_reason_text(enum wait_reason);
const char *fetch_reason_text(enum fetch_reason);
const char *report_reason_text(enum report_reason);
