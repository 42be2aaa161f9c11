#include "demo/apps/app.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "demo/apps/boinc_api.h"
#include "demo/apps/system.h"

#define CHECKPOINT "checkpoint"

void app_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    boinc_finish(EXIT_FAILURE);
    abort();
}

int app_gpu_number(void)
{
    static const char tag[] = "<gpu_device_num>";
    int number = -1;
    FILE *file = fopen("init_data.xml", "r");
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        const char *found = strstr(line, tag);
        if (found)
            number = (int)strtol(found + strlen(tag), NULL, 10);
    }
    if (file)
        fclose(file);
    return number;
}

static FILE *open_linked(const char *name, const char *mode)
{
    char path[1024];
    boinc_resolve_filename(name, path, sizeof path);
    return fopen(path, mode);
}

static bool read_pair(const char *name, uint64_t *first, uint64_t *second)
{
    FILE *file = open_linked(name, "r");
    if (!file)
        return false;
    bool ok = fscanf(file, "%" SCNu64 " %" SCNu64, first, second) == 2;
    fclose(file);
    return ok;
}

/* The rename leaves a whole checkpoint, old or new, whenever the app is killed. */
static void checkpoint(uint64_t steps, uint64_t sum)
{
    FILE *file = fopen(CHECKPOINT ".new", "w");
    if (!file || fprintf(file, "%" PRIu64 " %" PRIu64 "\n", steps, sum) < 0 || fclose(file) != 0 ||
        !system_replace(CHECKPOINT ".new", CHECKPOINT))
        app_fail("cannot write a checkpoint: %s", strerror(errno));
    boinc_checkpoint_completed();
}

static void rest(double seconds)
{
    struct timespec left = { .tv_sec = (time_t)seconds };
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) /* the API's timer interrupts it */
        continue;
}

int app_main(const struct app *app, int argc, char **argv)
{
    struct problem problem;
    uint64_t done = 0, sum = 0;
    boinc_init();
    if (!read_pair("in", &problem.first, &problem.size))
        app_fail("cannot read the input");
    if (read_pair(CHECKPOINT, &done, &sum))
        fprintf(stderr, "Resuming after step %" PRIu64 "\n", done);
    else
        done = sum = 0;

    /* A process that is stopped or ended within a driver's call can hang the device. */
    boinc_begin_critical_section();
    const char *device = app->open();
    boinc_end_critical_section();
    double began = time_of_day();
    while (done < STEPS) {
        boinc_begin_critical_section();
        sum += app->step(&problem, (unsigned)done++);
        boinc_end_critical_section();
        boinc_fraction_done((double)done / STEPS);
        if (boinc_time_to_checkpoint())
            checkpoint(done, sum);
        if (argc > 1)
            rest(strtod(argv[1], NULL));
    }

    fprintf(stderr, WORK_NOTE "\n", began, time_of_day());
    FILE *out = open_linked("out", "w");
    if (!out || fprintf(out, "%" PRIu64 " %s\n", sum, device) < 0 || fclose(out) != 0)
        app_fail("cannot write the output: %s", strerror(errno));
    return boinc_finish(EXIT_SUCCESS);
}
