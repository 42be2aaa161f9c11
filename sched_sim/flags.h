/* The emulator's command line. */
#pragma once

#include "sched_sim/world.h"

struct sim_flags {
    char *infile_prefix, *outfile_prefix, *dir, *lookahead, *report, *sweep;
    double duration, wall_time, delta, rec_half_life, seed;
    int seeds;
    struct strings set;
    bool existing_jobs_only, server_uses_workload, cpu_sched_rr_only, include_empty_projects;
    bool keep_tasks, monitor, json, help, man, version;
};

bool sim_flags_parse(struct sim_flags *, int argc, char **argv, struct error *);
void sim_flags_free(struct sim_flags *);
void sim_flags_help(struct buf *, bool man);

/* The caller frees its changes. */
struct source sim_flags_source(const struct sim_flags *);
struct conditions sim_flags_conditions(const struct sim_flags *);
