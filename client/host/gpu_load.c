/* Asks NVML, in a short-lived child process, whether an NVIDIA card is idle or has free
 * memory. */
#include "client/host/host.h"
#include "client/host/probe.h"

#define TIMEOUT 10.0

int gpu_load_main(const char *quality, const char *uuid)
{
    struct nvml_memory memory = { 0 };
    unsigned percent[2] = { 0 };
    void *card = nvml_load() ? nvml_card(uuid) : NULL;
    bool yes = card && (text_equal(quality, GPU_VACANT)
                            ? nvml.memory(card, &memory) == 0 && memory.used <= memory.total / 16
                            : nvml.utilization(card, percent) == 0 && percent[0] == 0);
    return yes ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void on_ended(uv_process_t *process, int64_t status, int signal)
{
    *(bool *)process->data = status == 0 && signal == 0;
    uv_stop(process->loop);
}

static void on_overdue(uv_timer_t *timer)
{
    uv_process_kill(timer->data, SIGKILL);
    uv_stop(timer->loop);
}

bool gpu_is(const char *quality, const char *uuid)
{
    bool yes = false;
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return false;
    char *words[] = { "gleaner", GPU_LOAD_FLAG, (char *)quality, (char *)uuid, NULL };
    uv_process_t process;
    uv_timer_t timer = { .data = &process };
    uv_timer_init(&loop, &timer);
    timer_after(&timer, on_overdue, TIMEOUT);
    int status = uv_spawn(&loop, &process,
                          &(uv_process_options_t){ .exit_cb = on_ended,
                                                   .file = own_program(),
                                                   .args = words,
                                                   .flags = UV_PROCESS_WINDOWS_HIDE });
    process.data = &yes;
    if (status == 0)
        uv_run(&loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&process, NULL);
    uv_close((uv_handle_t *)&timer, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return yes;
}
