/* What the daemon finds out about the machine. */
#pragma once

#include "client/core/core.h"
#include "lib/os/os.h"

/* host.c: The daemon's host port. */

/* Sets client->ports.host. `reconfigure` is called, perhaps within a step, when the
 * settings should be read again. */
struct host *host_open(uv_loop_t *, struct client *, struct file_writer *, struct rehearsal_runner,
                       void (*reconfigure)(void *), void *context);
/* Starts the readings and the searches for late GPUs that are due. Returns the seconds until it
 * must be called again. The caller wakes every `tick` seconds anyway, so work that can wait for
 * that is not counted. */
double host_review(struct host *, double tick);
void host_tell_settings(struct host *);
/* Cuts short any search for devices. */
void host_hurry(struct host *);
void host_close(struct host *);

/* benchmark.c: The speed of one core, on the scale that servers expect from BOINC's benchmarks. It
 * takes a tenth of a second on each of `cpus` threads, so tasks need not stop for it. */
struct speed benchmark_run(int cpus);

/* system.c: What the operating system says about the machine. One file a platform implements this.
 */

/* Describes the host, except for the benchmark speeds. Servers tell hosts apart by these texts,
 * so they are spelt as BOINC spells them. */
struct host_info system_describe(void);
/* For system_describe: the CPU, the memory, the operating system and the platforms. */
void system_describe_platform(struct host_info *);
/* For that: sets p_vendor, p_model, p_features and m_cache. */
void cpu_describe(struct host_info *);
/* The CPU time of the calling thread, in seconds. It may go in steps of a clock tick. */
double system_thread_time(void);
/* Readies the process for being a daemon with many children. */
void system_prepare_process(void);
int system_timezone(double time); /* seconds east of UTC */
void system_lower_priority(void); /* of every thread, for good */

/* disk_probe.c: Finds out when a full or failing disk can be written again. */

/* Slots are emptied and results sent only once the state is saved, so a full disk would stay
 * full unless some space were reserved for saving it. Returns whether the disk has room for work.
 * If so it holds that reserve, and if not it frees it. It can block. */
bool disk_review_reserve(void);

/* gpu_load.c: What an NVIDIA card is doing. The kernel does not say, so a helper asks NVML.
 */

#define GPU_LOAD_FLAG "--gpu_load"
#define GPU_IDLE "idle"
#define GPU_VACANT "vacant" /* at most a sixteenth of its memory is in use */

/* Whether a card is GPU_IDLE or GPU_VACANT. False if that cannot be told. It blocks for up to 10
 * seconds. */
bool gpu_is(const char *quality, const char *uuid);
int gpu_load_main(const char *uuid); /* the helper */

/* gpu_list.c: Makes one list of cards from what the drivers said. It does no I/O. */

/* Empties the two lists, which are as the probes report them. Each card comes out once, with its
 * type, number and speed. */
struct devices cards_merge(struct devices *cuda, struct devices *opencl, struct log *);
/* Sorts them and decides which are usable. Each is logged, with the reason if it is not. */
void cards_rank(struct devices *, const struct options *, struct log *);
/* Whether an option such as <ignore_nvidia_dev> names it. */
bool card_is_ignored(const struct device *, const struct options *);
/* Adds the devices of cc_config.xml, but for those of a type that a driver has reported. */
void cards_add_declared(struct devices *, const struct settings *, struct log *);
size_t cards_count_usable(const struct devices *);
/* Whether a search has found more APIs or usable cards, or cards that serve more projects. */
bool cards_offer_more(const struct devices *found, const struct devices *known);

/* A helper is a long-lived child, "gleaner FLAG WORD". It loads a library that the daemon must
 * not load itself, and prints what it learns. */

/* The running program; on Linux even after an upgrade has replaced its file. */
const char *own_program(void);

/* The helpers that this platform has. The table ends with a zeroed row. */
extern const struct helper_role {
    const char *flag;
    int (*main)(const char *word);
} helper_roles[];

/* Zeroed, it is not running. */
struct helper {
    int pid;
    int fd; /* its output */
};

bool helper_start(struct helper *, const char *flag, const char *word);
/* Reads what the helper has printed, if anything, without waiting. False once it has ended. */
bool helper_read(const struct helper *, char *text, size_t room);
void helper_stop(struct helper *);
/* In the helper: flushes its output and sleeps. False if the daemon has gone. */
bool helper_sleep(double seconds);

/* probe.c: the child that asks the GPU drivers what they have. */

#define PROBE_FLAG "--detect_gpus"

/* The child's whole life. `api` is "CUDA", "OpenCL", or NULL for both. */
_Noreturn void probe_main(const char *api);

#define REHEARSAL_FLAG "--try_gpu"

/* The whole life of a child that does with one card what every app must: see gpu_rehearsals.c. */
_Noreturn void probe_rehearsal_main(const char *card);
