/* Where tasks are placed on hosts with two caches, two sockets, and two kinds of core. */
#include "tests/unit/core/stage.h"

enum { PROCESSORS = 32 };

struct host {
    struct topology topology;
    struct processor processors[PROCESSORS];
    struct card_site card;
    double loads[PROCESSORS];
};

/* As Linux numbers them on AMD's and on servers: the 16 first threads, and then the second ones. */
static void make_halves(struct host *host, bool has_two_sockets)
{
    *host = (struct host){ { host->processors, PROCESSORS, &host->card, 1 },
                           .card = { "0000:81:00", has_two_sockets } };
    for (int i = 0; i < PROCESSORS; i++) {
        int half = i % 16 / 8;
        host->processors[i] = (struct processor){ i, i % 16, 8 * half, has_two_sockets * half, 0 };
    }
}

/* As on Intel's desktops: 6 fast cores whose threads are neighbours, then 8 slow ones. */
static void make_hybrid(struct host *host)
{
    *host = (struct host){ { host->processors, 20 } };
    for (int i = 0; i < 20; i++)
        host->processors[i] = (struct processor){ i, i < 12 ? i / 2 * 2 : i, 0, 0, i < 12 };
}

/* The processors that the next such task gets, a bit each. */
static uint64_t place(struct host *host, double threads, int cpus_allowed, const char *card)
{
    struct processor_set set;
    struct placement placement = placement_choose(
        &host->topology, &(struct placement_request){ threads, card, cpus_allowed }, host->loads);
    placement_add_load(&host->topology, placement, threads, host->loads);
    size_t count = placement_set(&host->topology, placement, &set);
    ck_assert_uint_eq(count, (size_t)__builtin_popcountll(set.words[0]));
    return set.words[0];
}

TEST_LOOP(threads_share_a_cache_while_one_has_room, 2)
{
    struct host host;
    make_halves(&host, _i);
    ck_assert_uint_eq(place(&host, 10, 32, NULL), 0x00ff00ff);
    ck_assert_uint_eq(place(&host, 10, 32, NULL), 0xff00ff00);
    ck_assert_uint_eq(place(&host, 10, 32, NULL), 0xffffffff);
    make_halves(&host, _i);
    ck_assert_uint_eq(place(&host, 17, 32, NULL), 0xffffffff);
    ck_assert_uint_eq(place(&host, 1, 32, NULL), 0xffffffff);
}

TEST(under_a_limit_whole_cores_go_first)
{
    struct host host;
    make_halves(&host, false);
    ck_assert_uint_eq(place(&host, 8, 16, NULL), 0x000000ff);
    ck_assert_uint_eq(place(&host, 8, 16, NULL), 0x0000ff00);
    ck_assert_uint_eq(place(&host, 1, 16, NULL), 0x0000ffff);
    ck_assert_uint_eq(place(&host, 1, 17, NULL), 0xffffffff);
}

TEST(a_gpu_task_stays_on_its_cards_node)
{
    struct host host;
    make_halves(&host, true);
    ck_assert_uint_eq(place(&host, 0.5, 32, "0000:81:00"), 0xff00ff00);
    ck_assert_uint_eq(place(&host, 0.5, 32, "0000:01:00"), 0xffffffff);
    host.card.node = 5; /* which the daemon may not use */
    ck_assert_uint_eq(place(&host, 0.5, 32, "0000:81:00"), 0xffffffff);
}

TEST(fast_cores_go_first_and_are_not_mixed_with_slow_ones)
{
    struct host host;
    make_hybrid(&host);
    ck_assert_uint_eq(place(&host, 8, 20, NULL), 0x00fff);
    ck_assert_uint_eq(place(&host, 8, 20, NULL), 0xff000);
    make_hybrid(&host);
    ck_assert_uint_eq(place(&host, 1, 6, NULL), 0x00555);
    ck_assert_uint_eq(place(&host, 1, 10, NULL), 0xff555);
    ck_assert_uint_eq(place(&host, 1, 15, NULL), 0xfffff);
}
