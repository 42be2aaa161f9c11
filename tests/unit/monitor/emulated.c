/* The monitor in the emulator's world. */
#include "tests/unit/monitor/counts.h"
#include "tests/unit/policy/sketch.h"

enum use { OFF, ON, TOGGLED };
enum { DIGEST, RESTS };

/* Folds the time and each running task into a digest. */
static void note_decisions(struct sketch *sketch, const struct world *world)
{
    uint32_t digest = (uint32_t)sketch->seen[DIGEST] * 31 + (uint32_t)(int64_t)(world->now * 1000);
    LIST_EACH (task, &world->client->slotted, struct task, link)
        digest = digest * 31 + (uint32_t)task->record.id * (task->state + 1);
    for (size_t i = 0; i < world->site_count; i++)
        digest = digest * 31 + (uint32_t)world->sites[i].project->rpc_seqno;
    sketch->seen[DIGEST] = digest;
    sketch->seen[RESTS]++;
}

static void toggle(struct sketch *sketch, const struct world *world)
{
    struct monitor *monitor = &sketch->world.monitor;
    note_decisions(sketch, world);
    if ((int)sketch->seen[RESTS] % 3 == 0)
        (monitor->users ? monitor_disable : monitor_enable)(monitor);
}

static struct sketch *troubled_host(int seed, enum use use)
{
    struct sketch *sketch = sketch_new(4, 2, 0);
    buf_puts(&sketch->state, "<time_stats><on_frac>0.8</on_frac></time_stats>");
    sketch_project(sketch, "alpha", 100,
                   "<rpc_seconds>20</rpc_seconds><available><frac>0.8</frac></available>"
                   "<transfer_failure_rate>0.2</transfer_failure_rate>");
    sketch_app(sketch, "a", HOUR, 1, 0,
               "<download_seconds>300</download_seconds><error_rate>0.1</error_rate>");
    sketch_project(sketch, "beta", 50, "");
    sketch_app(sketch, "b", HOUR / 2, 0.2, 1, "<upload_seconds>60</upload_seconds>");
    sketch->conditions.seed = (uint64_t)seed;
    sketch->conditions.monitor = use == ON;
    sketch->watch = use == TOGGLED ? toggle : note_decisions;
    sketch_run(sketch, 4 * DAY);
    return sketch;
}

TEST_LOOP(decisions_are_the_same_with_the_monitor_on_off_and_toggled, 4)
{
    struct sketch *off = troubled_host(_i, OFF);
    ck_assert_double_gt(off->seen[RESTS], 500);
    for (enum use use = ON; use <= TOGGLED; use++) {
        struct sketch *other = troubled_host(_i, use);
        ck_assert_mem_eq(other->seen, off->seen, sizeof off->seen);
        ck_assert_int_gt(monitor_counts(&other->world.monitor, NULL, "run", "clear").calls, 0);
        sketch_free(other);
    }
    sketch_free(off);
}

TEST(the_counts_are_those_of_the_emulated_servers)
{
    struct sketch *sketch = troubled_host(1, ON);
    for (size_t i = 0; i < sketch->world.site_count; i++) {
        const struct site *site = &sketch->world.sites[i];
        struct call_counts requests =
            monitor_counts(&sketch->world.monitor, site->project, "net", "call_scheduler");
        int64_t cancelled =
            monitor_counts(&sketch->world.monitor, site->project, "net", "cancel_contact").calls;
        ck_assert_int_eq(requests.errors, site->tally.failed_rpcs);
        ck_assert_int_eq(requests.completed - requests.errors - cancelled, site->tally.rpcs);
    }
    sketch_free(sketch);
}
