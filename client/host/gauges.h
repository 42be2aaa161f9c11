/* Single measurements of the host. All can block. Each platform has a file that implements
 * this. */
#pragma once

#include "client/limits/limits.h"

/* What a container or a service manager allows this process; INFINITY for no limit. Linux only. */
struct cgroup_limits {
    double cpus, memory;
};

struct cgroup_limits gauge_cgroup_limits(void);

/* The seconds that all the CPUs together have spent since the host booted. */
struct cpu_times {
    double total, busy;
    double foreground; /* the part of `busy` that was not at low priority */
};

struct cpu_times gauge_cpu_times(void);

void gauge_power(struct readings *);
void gauge_memory(struct readings *);
void gauge_programs(const struct strings *names, const struct strings *gpu_names,
                    struct readings *);
/* For gauge_programs: notes a running program, if either list names it. */
void gauge_note_program(const char *path, const struct strings *names,
                        const struct strings *gpu_names, struct readings *);
/* Counts the device nodes that GPU drivers create, so a rise means that a driver has become
 * ready. */
size_t gauge_gpu_nodes(void);
/* A descriptor that polls as POLLPRI whenever programs stall for lack of memory, or -1. */
int gauge_open_pressure(void);
