/* Asks the GPU drivers what they have. Drivers crash, hang and keep cards powered, so this runs
 * only in a child of the daemon, "gleaner --detect_gpus API", which prints one <finding> after
 * another. Each is whole when it is printed, so those before a crash are kept. */
#pragma once

#include "client/model/model.h"

#define PROBE_END "<findings_end/>"
#define REHEARSAL_BEGUN "<rehearsal_begun/>"

/* In seconds. Nothing waits for a repeated search, so its rehearsals are given longer. */
enum { PROBE_TIMEOUT = 30, REPEAT_TIMEOUT = 180 };

/* Parses what a probe printed. The text may be cut short, or have a driver's own output in
 * between. */
void probe_read(const char *text, struct devices *, struct strings *problems);

/* The words by which REHEARSAL_FLAG names a card, which the caller frees. Like an app, a rehearsal
 * finds an OpenCL card by its vendor and its index in a platform. */
char *probe_cuda_word(int ordinal);
char *probe_opencl_word(int index, const char *vendor);

/* The rest is for the probes themselves. */

void probe_cuda(void);
/* In its findings, a device's `number` is the index of its platform, and `type` is set only for
 * a CPU. */
void probe_opencl(void);

/* These complain if the card fails. One that is only busy or full has passed. */
void probe_try_cuda(int ordinal);
void probe_try_opencl(int index, const char *word);
void *probe_opencl_card(int index, const char *word); /* NULL if there is none */

enum driver { DRIVER_CUDA, DRIVER_NVML, DRIVER_OPENCL };

struct symbol {
    const char *name;
    void *slot; /* the address of a function pointer */
    bool optional;
};

/* Loads the first library that exists. Both lists end with a zeroed row. False if there is none,
 * which is normal, or if it is broken, which is reported. */
bool probe_load(const char *const *names, const struct symbol *);
bool probe_load_driver(enum driver, const struct symbol *); /* from the platform */

/* NVIDIA's management library. Its functions return 0 for success. */
struct nvml_memory {
    unsigned long long total, free, used;
};

extern struct nvml {
    int (*init)(void);
    int (*driver_version)(char *, unsigned size);
    int (*find)(const char *name, void **card);
    int (*memory)(void *card, struct nvml_memory *);
    int (*utilization)(void *card, unsigned percent[2]); /* of the GPU, and of its memory */
    int (*display)(void *card, int *is_active);          /* may be NULL */
    int (*temperature)(void *card, int sensor, unsigned *degrees);
    int (*power)(void *card, unsigned *milliwatts);
    int (*energy)(void *card,
                  unsigned long long *millijoules); /* may be NULL; fails before Volta */
} nvml;

bool nvml_load(void);
void *nvml_card(const char *uuid); /* NULL if NVML does not know it */

void probe_report(struct device *); /* also frees it */
void probe_complain(const char *format, ...) PRINTF(1, 2);

enum { UUID_BYTES = 16 };

/* The caller frees both. A UUID of zeros gives NULL. */
char *probe_uuid(const unsigned char bytes[UUID_BYTES]);
char *probe_pci_address(unsigned domain, unsigned bus, unsigned device);
