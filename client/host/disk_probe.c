/* Keeps a reserve of disk space, and finds out when a full or failing disk can be written
 * again. */
#include <math.h>

#include "client/host/private.h"

#define PROBE_FILE "gleaner_probe"
#define RESERVE_FILE "gleaner_reserve"
#define RESERVE 4e6
#define PERIOD 2.0
#define HEADROOM 16e6 /* with less, work would only fill the disk again */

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
    struct host *host = OWNER(work, struct host, disk_work);
    struct error ignored;
    host->disk_passed = disk_review_reserve() &&
                        fs_replace(PROBE_FILE, PROBE_FILE, strlen(PROBE_FILE), &ignored) &&
                        fs_remove(PROBE_FILE, &ignored);
}

static void on_tried(struct work *work)
{
    struct host *host = OWNER(work, struct host, disk_work);
    host->trying_disk = false;
    if (host->disk_passed)
        client_post(host->client, &(struct event){ .kind = EVENT_DISK_READY });
    else
        disk_probe_start(host);
}

static void on_timer(uv_timer_t *timer)
{
    struct host *host = timer->data;
    host->trying_disk = true;
    work_start(timer->loop, &host->disk_work, try_disk, on_tried);
}

void disk_probe_start(void *host)
{
    timer_after(&((struct host *)host)->disk_timer, on_timer, PERIOD);
}
