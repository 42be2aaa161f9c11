/* What the ports tell the core. Whatever an event owns passes to the core with it. */
#pragma once

#include "client/model/model.h"

enum event_kind {
    EVENT_MASTER_READ,   /* project, schedulers */
    EVENT_REPLY,         /* project, reply */
    EVENT_MANAGER_REPLY, /* manager_reply */
    EVENT_TRANSFERRED,   /* transfer, bytes, offset, changed */
    EVENT_STAGED,        /* task, staged */
    EVENT_STARTED,       /* task, pid */
    EVENT_PROGRESS,      /* task, progress */
    EVENT_ENDING,        /* task, is_ending: whether the app seems to have done its work */
    EVENT_TRICKLE,       /* task: its trickle-up message is in the project's directory */
    EVENT_EARLY_OUTPUT,  /* task, early: it asks for an output to be sent now */
    EVENT_EXITED,        /* task, ending */
    EVENT_CAP_FAILED,    /* only the error */
    EVENT_COLLECTED,     /* task, outputs */
    EVENT_SLOT_CLEARED,  /* slot */
    EVENT_COMMITTED,
    EVENT_DEVICES,     /* devices */
    EVENT_BENCHMARKED, /* speed */
    EVENT_DISK,        /* project, disk */
    EVENT_DISK_FAULT,  /* only the error */
    EVENT_DISK_READY,
    EVENT_MORE_DEVICES, /* devices: all of them, from a search that the core did not ask for */
    EVENT_READINGS,     /* readings, as client_watchlist asks for them */
    EVENT_CARD_USE,     /* card_use, as often as client_card_use_period asks */
    EVENT_TOPOLOGY,     /* topology, once client_wants_topology */
};

/* What an app last said, and what it was last seen to use. 0 means no news. */
struct progress {
    double cpu_time, checkpoint_cpu_time, fraction;
    double age; /* of those three, in seconds */
    double memory, virtual_memory, disk;
    bool wants_network;
    int sporadic;       /* 1 if a sporadic app does not want to compute, 2 if it does */
    double silence;     /* for how long its processes have shown no sign of life */
    double gpu_silence; /* for how much of the silence its GPU is known to have been idle */
    double deadlock;    /* for how much of the silence its threads have all waited for each other */
    double stopped; /* the seconds since the last report in which it was stopped, or already done */
    double cpu_wait; /* the seconds since then in which it was runnable but got no CPU */
    bool is_alive;   /* it has shown life since the last report */
    bool is_aside;   /* the app may be done, so this report must not fail it for a limit */
    bool gpu_vacant; /* it is ending, and nearly all of its GPU's memory is free */
};

enum ending_kind {
    ENDED_BY_ITSELF,   /* code is its exit status */
    ENDED_INTERRUPTED, /* killed from outside, as at a shutdown */
    ENDED_CRASHED,     /* code is the signal or exception */
};

/* A file that a task needs and cannot use. */
struct bad_file {
    struct file *file; /* NULL if there is none */
    bool is_damaged;   /* it is there, with other content than it should have */
};

struct ending {
    enum ending_kind kind;
    int code;
    double cpu_time;    /* of this run */
    double peak_memory; /* likewise, of its largest process; 0 if unknown */
    bool finished;      /* it wrote its finish file, with `finish_status` */
    int finish_status;
    bool disk_full;
    bool postponed; /* it asked to be run again after `delay` */
    double delay;
    char reason[256]; /* the app's words for either, or the host's trouble */
    bool is_notice;   /* the app wants the user to see its words */

    /* Causes other than the app itself that may explain a failure. */
    int host_trouble; /* 0, ERR_SHORTAGE, or ERR_WRITE for a read-only directory or a ulimit */
    bool slot_lost;
    struct bad_file bad;
};

struct checked_file {
    struct file *file;
    double changed; /* see file.checked */
};

struct staged {
    struct bad_file bad;
    struct checked_file *checked; /* the files whose content was read and found sound */
    size_t checked_count;
    bool renewed; /* the slot was emptied: it did not name the task, or could not be resumed */
    bool stuck;   /* with an error: the slot cannot be emptied */
    struct ending ending; /* `finished` if an earlier run turns out to have finished */
};

struct output {
    double size;    /* -1 if it is missing */
    double changed; /* see file.checked */
    struct hex128 md5;
};

struct early_output {
    size_t index; /* among the task's */
    struct output output;
};

struct task_outputs {
    struct output *files; /* one for each of the task's */
    char *stderr_text;
    double disk;
    bool disk_full, out_of_reach; /* why a missing output may not have been written */
};

struct speed {
    double fpops, iops, membw; /* of one core, a second */
};

struct disk {
    double total, free, slots, project;
};

struct event {
    enum event_kind kind;
    union {
        struct project *project;
        struct transfer *transfer;
        struct task *task;
        int slot;
    };
    union {
        struct strings schedulers;
        struct reply *reply;
        struct manager_reply *manager_reply;
        struct {
            double offset;  /* in the file, from which its bytes were moved */
            double changed; /* of a download: see file.checked */
        };
        struct staged staged;
        int pid;
        bool is_ending;
        struct progress progress;
        struct ending ending;
        struct early_output early;
        struct task_outputs outputs;
        struct devices devices;
        struct speed speed;
        struct disk disk;
        struct readings readings;
        struct card_use card_use;
        struct topology topology;
    };
    double bytes;       /* that the operation moved over the network */
    struct error error; /* if set, the operation failed and the payload is empty */
};
