/* What a repeated search tests again, and what it makes of the outcome. */
#include "client/host/private.h"
#include "client/host/probe.h"
#include "tests/unit/harness.h"

static struct rehearsal_order orders[8];
static size_t order_count;
static struct client client;
static struct log events;
static struct device known, found;
static struct devices cards = { .items = &found, .count = 1 };
static bool is_done;

static void note_order(void *self, const struct rehearsal_order *order)
{
    (void)self;
    orders[order_count++] = *order;
}

static void note_done(void *context)
{
    (void)context;
    is_done = true;
}

/* The card has both APIs, and has passed with CUDA and perhaps OpenCL under these conditions. */
static void search_again(enum app_conditions needs, bool opencl_passed)
{
    static struct host host = { .client = &client, .runner.start = note_order };
    known = found =
        (struct device){ .type = "NVIDIA", .has_cuda = true, .has_opencl = true, .usable = true };
    known.rehearsal = REHEARSAL_PASSED;
    known.needs = needs;
    known.has_opencl = opencl_passed;
    client.machine.devices = (struct devices){ .items = &known, .count = 1 };
    client.settings.unconfined.count = needs == APPS_UNCONFINED;
    order_count = 0;
    is_done = false;
    gpu_rehearsals_start(&host, &cards, &events, REPEAT_TIMEOUT, note_done, NULL);
}

/* Each rehearsal passes, or is killed for taking too long. */
static void end_all(bool pass)
{
    for (size_t i = 0; i < order_count; i++)
        orders[i].handler(orders[i].context, pass ? REHEARSAL_BEGUN PROBE_END : REHEARSAL_BEGUN,
                          pass ? &(struct ending){ 0 } : NULL);
    log_free(&events);
    events = (struct log){ 0 };
    ck_assert(is_done);
    ck_assert_int_eq(found.rehearsal, REHEARSAL_PASSED);
}

TEST(a_card_that_has_passed_is_left_to_its_tasks)
{
    search_again(APPS_CONFINED, true);
    end_all(false);
    ck_assert_uint_eq(order_count, 0);
    ck_assert(!cards_offer_more(&cards, &client.machine.devices));
}

TEST(only_the_api_that_failed_is_tried_again_and_for_longer)
{
    search_again(APPS_CONFINED, false);
    ck_assert_uint_eq(order_count, 1);
    ck_assert(text_starts(orders[0].word, "OpenCL"));
    ck_assert_double_gt(orders[0].patience, PROBE_TIMEOUT);
    end_all(false);
    ck_assert(found.has_cuda && !found.has_opencl && found.failed_a_test);
}

TEST(a_card_that_serves_exempt_projects_is_tried_again_only_under_confinement)
{
    search_again(APPS_UNCONFINED, true);
    end_all(false);
    ck_assert_uint_eq(order_count, 2);
    ck_assert_int_eq(found.needs, APPS_UNCONFINED);
    ck_assert(found.has_cuda && found.has_opencl);
    ck_assert(!cards_offer_more(&cards, &client.machine.devices));
}

TEST(a_card_that_at_last_passes_under_confinement_serves_every_project)
{
    search_again(APPS_UNCONFINED, true);
    end_all(true);
    ck_assert_int_eq(found.needs, APPS_CONFINED);
    ck_assert(cards_offer_more(&cards, &client.machine.devices));
}
