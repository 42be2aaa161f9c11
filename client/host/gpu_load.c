/* Asks NVML, in a short-lived helper process, what an NVIDIA card is doing. The helper prints
 * "card MEMORY BUSY DISPLAY": the part of its memory in use, the percent of the time that it is
 * busy, and 1 if it drives a display. Each is -1 if it is not known. */
#include "client/host/inquiries.h"
#include "client/host/probe.h"

#define VACANT_PART (1.0 / 16)

struct load {
    double memory, busy, display;
};

int gpu_load_main(const char *uuid)
{
    struct nvml_memory memory = { 0 };
    unsigned percent[2] = { 0 };
    int display = 0;
    void *card = nvml_load() ? nvml_card(uuid) : NULL;
    if (card) {
        bool has_memory = nvml.memory(card, &memory) == 0 && memory.total > 0;
        bool has_busy = nvml.utilization(card, percent) == 0;
        bool has_display = nvml.display && nvml.display(card, &display) == 0;
        printf("card %f %d %d\n", has_memory ? (double)memory.used / (double)memory.total : -1,
               has_busy ? (int)percent[0] : -1, has_display ? display : -1);
    }
    helper_finish();
}

static struct load ask(const char *uuid)
{
    struct load load = { -1, -1, -1 };
    char *answer = helper_answer(GPU_LOAD_FLAG, uuid), *at = strstr(answer, "card ");
    if (at && strchr(at, '\n')) {
        load.memory = strtod(at + strlen("card "), &at);
        load.busy = strtod(at, &at);
        load.display = strtod(at, &at);
    }
    free(answer);
    return load;
}

bool gpu_is(const char *quality, const char *uuid)
{
    struct load load = ask(uuid);
    return text_equal(quality, GPU_VACANT) ? load.memory >= 0 && load.memory <= VACANT_PART
                                           : load.busy == 0;
}

bool gpu_read_use(const char *uuid, struct card_use *use)
{
    struct load load = ask(uuid);
    use->part = load.memory;
    use->display = load.display < 0   ? DISPLAY_UNKNOWN
                   : load.display > 0 ? DISPLAY_ACTIVE
                                      : DISPLAY_NONE;
    return load.memory >= 0;
}
