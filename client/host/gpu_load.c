/* Asks NVML, in a short-lived helper process, whether an NVIDIA card is idle or has free memory. */
#include "client/host/host.h"
#include "client/host/probe.h"

#define TIMEOUT 10.0
#define YES "<yes/>"

enum { POLL_MS = 5 };

int gpu_load_main(const char *question)
{
    struct nvml_memory memory = { 0 };
    unsigned percent[2] = { 0 };
    const char *space = strchr(question, ' ');
    void *card = space && nvml_load() ? nvml_card(space + 1) : NULL;
    if (card && (text_starts(question, GPU_VACANT)
                     ? nvml.memory(card, &memory) == 0 && memory.used <= memory.total / 16
                     : nvml.utilization(card, percent) == 0 && percent[0] == 0))
        puts(YES);
    return EXIT_SUCCESS;
}

bool gpu_is(const char *quality, const char *uuid)
{
    struct helper helper = { 0 };
    char *question = text_format("%s %s", quality, uuid), answer[4096] = "";
    double deadline = monotonic_now() + TIMEOUT;
    if (helper_start(&helper, GPU_LOAD_FLAG, question))
        while (helper_read(&helper, answer, sizeof answer - 1) && !strstr(answer, YES) &&
               monotonic_now() < deadline)
            uv_sleep(POLL_MS);
    helper_stop(&helper);
    free(question);
    return strstr(answer, YES);
}
