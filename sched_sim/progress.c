#include "sched_sim/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "lib/os/os.h"

#define PATIENCE 1.0
#define LOOK_STEP 0.001

static bool is_terminal(void)
{
    return uv_guess_handle(STDERR_FILENO) == UV_TTY;
}

struct meter meter_new(double runs)
{
    return (struct meter){ .runs = runs, .next_shown = monotonic_now() + PATIENCE };
}

void meter_observe(void *context, const struct world *world, double until)
{
    struct meter *meter = context;
    double part_of_run = (until - world->start) / world->conditions.duration;
    double part = (meter->runs_done + part_of_run) / meter->runs;
    if (part < meter->next_look)
        return;
    meter->next_look = part + LOOK_STEP;
    if (monotonic_now() < meter->next_shown)
        return;
    meter->next_shown = monotonic_now() + (is_terminal() ? 0.1 : 5 * PATIENCE);
    meter->shown = true;
    fprintf(stderr, _("sched_sim: %.0f%% done"), 100 * part);
    fputc(is_terminal() ? '\r' : '\n', stderr);
    fflush(stderr);
}

void meter_end(const struct meter *meter)
{
    if (meter->shown && is_terminal())
        fputs("\033[K", stderr);
    fflush(stderr);
}
