/* Keeps a reserve of disk space, and finds out when a full or failing disk can be written
 * again. */
#include <math.h>

#include "client/host/host.h"

#define PROBE_FILE "gleaner_probe"
#define RESERVE_FILE "gleaner_reserve"
#define RESERVE 4e6
#define PERIOD 2.0
#define HEADROOM 16e6 /* with less, work would only fill the disk again */

struct disk_probe {
    uv_timer_t timer;
    struct work work;
    struct client *client;
    bool working, passed;
};

bool disk_review_reserve(void)
{
    struct error ignored;
    double total = 0, room = fs_free_space(".", &total);
    bool roomy = room >= fmin(HEADROOM, total / 16);
    if (roomy)
        fs_reserve(RESERVE_FILE, llround(fmin(RESERVE, total / 64)));
    else
        fs_remove(RESERVE_FILE, &ignored);
    return roomy;
}

static void try_disk(struct work *work)
{
    struct disk_probe *probe = OWNER(work, struct disk_probe, work);
    struct error ignored;
    probe->passed = disk_review_reserve() &&
                    fs_replace(PROBE_FILE, PROBE_FILE, strlen(PROBE_FILE), &ignored) &&
                    fs_remove(PROBE_FILE, &ignored);
}

static void on_tried(struct work *work)
{
    struct disk_probe *probe = OWNER(work, struct disk_probe, work);
    probe->working = false;
    if (probe->passed)
        client_post(probe->client, &(struct event){ .kind = EVENT_DISK_READY });
    else
        disk_probe_start(probe);
}

static void on_timer(uv_timer_t *timer)
{
    struct disk_probe *probe = timer->data;
    probe->working = true;
    work_start(timer->loop, &probe->work, try_disk, on_tried);
}

struct disk_probe *disk_probe_new(uv_loop_t *loop, struct client *client)
{
    struct disk_probe *probe = NEW(struct disk_probe);
    probe->client = client;
    probe->timer.data = probe;
    uv_timer_init(loop, &probe->timer);
    return probe;
}

void disk_probe_start(struct disk_probe *probe)
{
    timer_after(&probe->timer, on_timer, PERIOD);
}

void disk_probe_free(struct disk_probe *probe)
{
    while (probe->working)
        uv_run(probe->timer.loop, UV_RUN_ONCE);
    handle_close_and_free(&probe->timer);
}
