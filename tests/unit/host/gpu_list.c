#include "client/host/host.h"
#include "client/host/probe.h"
#include "tests/unit/harness.h"

#define GB 1073741824.0

static struct devices cuda, opencl, cards;
static struct options options;
static struct log events;

static struct device *add_cuda(const char *pci, int major, int minor, double gigabytes)
{
    int number = (int)cuda.count;
    struct device *device = ARRAY_ADD(cuda.items, cuda.count);
    *device = (struct device){ .type = xstrdup("NVIDIA"),
                               .name = xstrdup("card"),
                               .number = number,
                               .opencl_index = -1,
                               .memory = gigabytes * GB,
                               .has_cuda = true,
                               .cuda = { .version = 13000,
                                         .major = major,
                                         .minor = minor,
                                         .multiprocessors = 10,
                                         .clock_khz = 1000000 } };
    text_set(&device->pci_address, pci);
    return device;
}

static struct device *add_opencl(int platform, int index, const char *vendor, const char *pci)
{
    struct device *device = ARRAY_ADD(opencl.items, opencl.count);
    *device = (struct device){ .name = xstrdup("card"),
                               .number = platform,
                               .opencl_index = index,
                               .memory = 8 * GB,
                               .has_opencl = true,
                               .opencl = { .vendor = xstrdup(vendor),
                                           .available = 1,
                                           .max_compute_units = 10,
                                           .max_clock_frequency = 1000 } };
    text_set(&device->pci_address, pci);
    return device;
}

/* Each card as TYPE:NUMBER/OPENCL_INDEX, in brackets if it is not usable. It uses up the options,
 * and starts a new log. */
static const char *merge(void)
{
    static struct buf text;
    buf_truncate(&text, 0);
    devices_free(&cards);
    log_free(&events);
    events = (struct log){ 0 };
    cards = cards_merge(&cuda, &opencl, &events);
    cards_rank(&cards, &options, &events);
    struct strings *lists[] = { &options.ignore_nvidia_dev, &options.ignore_ati_dev,
                                &options.ignore_intel_dev, &options.ignore_apple_dev };
    for (size_t i = 0; i < COUNT(lists); i++)
        strings_free(lists[i]);
    options.use_all_gpus = false;
    for (size_t i = 0; i < cards.count; i++) {
        const struct device *card = &cards.items[i];
        buf_printf(&text, card->usable ? "%s%s:%d/%d" : "%s[%s:%d/%d]", i ? " " : "", card->type,
                   card->number, card->opencl_index);
    }
    return buf_text(&text);
}

TEST(no_views_give_no_cards)
{
    ck_assert_str_eq(merge(), "");
}

TEST_LOOP(twins_are_paired_by_address_in_any_order, 20)
{
    static const char *const addresses[] = { "0:1:0", "0:2:0", "1:1:0", "1:2:0", "0:1:1" };
    struct rng rng = { (uint64_t)_i };
    int order[COUNT(addresses)] = { 0 };
    for (int i = 0; i < (int)COUNT(order); i++) {
        int other = (int)(rng_next(&rng) % (uint64_t)(i + 1));
        order[i] = order[other];
        order[other] = i;
        add_cuda(addresses[i], 8, 6, 8);
    }
    for (int i = 0; i < (int)COUNT(order); i++)
        add_opencl(0, i, "NVIDIA Corporation", addresses[order[i]]);
    merge();
    ck_assert_uint_eq(cards.count, COUNT(order));
    for (int i = 0; i < (int)COUNT(order); i++)
        ck_assert_int_eq(order[cards.items[i].opencl_index], cards.items[i].number);
}

TEST(without_an_address_the_uuid_pairs_them)
{
    add_cuda("0:1:0", 8, 6, 8)->uuid = xstrdup("a");
    add_cuda("0:2:0", 8, 6, 8)->uuid = xstrdup("b");
    add_opencl(0, 0, "NVIDIA", NULL)->uuid = xstrdup("b");
    add_opencl(0, 1, "NVIDIA", NULL)->uuid = xstrdup("a");
    ck_assert_str_eq(merge(), "NVIDIA:0/1 NVIDIA:1/0");
}

TEST(without_either_the_names_pair_them_in_order)
{
    for (int platform = 0; platform < 2; platform++)
        for (int i = 0; i < 2; i++)
            add_opencl(platform, i, "AMD", NULL);
    ck_assert_str_eq(merge(), "ATI:0/0 ATI:1/1");
}

TEST(two_platforms_with_their_own_uuids_list_one_card)
{
    add_opencl(0, 0, "Advanced Micro Devices, Inc.", "0:3:0")->uuid = xstrdup("a");
    add_opencl(1, 0, "AMD", "0:4:0")->uuid = xstrdup("a");
    add_opencl(1, 1, "AMD", "0:3:0")->uuid = xstrdup("b");
    ck_assert_str_eq(merge(), "ATI:0/0 ATI:1/0");
}

TEST(partitions_of_a_card_stay_apart)
{
    add_opencl(0, 0, "Intel(R) Corporation", "0:3:0");
    add_opencl(0, 1, "Intel(R) Corporation", "0:3:0");
    ck_assert_str_eq(merge(), "intel_gpu:0/0 intel_gpu:1/1");
}

TEST(vendors_are_resources_and_a_cpu_is_none)
{
    add_opencl(0, 0, "GenuineIntel", NULL)->type = xstrdup("CPU");
    add_opencl(2, 0, "Apple", NULL);
    ck_assert_str_eq(merge(), "[CPU:0/0] apple_gpu:0/0");
}

/* Adreno's driver gives 1 MHz for its clock. */
static const struct {
    const char *vendor, *name, *type;
    int megahertz;
    double operations;
} makes[] = {
    { "ARM", "Mali-G610 r0p0", "Mali-G610 r0p0", 1000, 8 },
    { "QUALCOMM", "QUALCOMM Adreno(TM) 650", "QUALCOMM Adreno(TM) 650", 1, 128 },
    { "Vivante Corporation", "", "other_gpu", 1000, 8 },
    { "AMD", "AMD Radeon RX 6600 (radeonsi, navi23)", "ATI", 1000, 80 },
    { "Intel(R) Corporation", "Intel(R) Arc(TM) A770 Graphics", "intel_gpu", 1000, 8 },
};

TEST_LOOP(each_make_has_the_type_and_the_speed_that_boinc_gives_it, COUNT(makes))
{
    struct device *view = add_opencl(0, 0, makes[_i].vendor, NULL);
    text_set(&view->name, makes[_i].name);
    view->opencl.max_clock_frequency = makes[_i].megahertz;
    merge();
    ck_assert_str_eq(cards.items[0].type, makes[_i].type);
    ck_assert_double_eq(cards.items[0].peak_flops, 1e9 * 10 * makes[_i].operations);
}

TEST(a_card_that_failed_its_rehearsal_does_not_rule_out_a_weaker_one)
{
    add_cuda("0:1:0", 9, 0, 80)->rehearsal = REHEARSAL_FAILED;
    add_cuda("0:2:0", 8, 6, 8);
    ck_assert_str_eq(merge(), "NVIDIA:1/-1 [NVIDIA:0/-1]");
}

static const struct {
    int minor, gigabytes;
    bool use_all;
    const char *ignored, *expected;
} pairs[] = {
    { 6, 10, false, NULL, "NVIDIA:0/-1 NVIDIA:1/-1" },
    { 6, 12, false, NULL, "NVIDIA:1/-1 NVIDIA:0/-1" },
    { 6, 6, false, NULL, "NVIDIA:0/-1 [NVIDIA:1/-1]" },
    { 9, 10, false, NULL, "NVIDIA:1/-1 [NVIDIA:0/-1]" },
    { 9, 10, true, NULL, "NVIDIA:1/-1 NVIDIA:0/-1" },
    { 9, 10, false, "1", "NVIDIA:0/-1 [NVIDIA:1/-1]" },
    { 6, 10, true, "0", "NVIDIA:1/-1 [NVIDIA:0/-1]" },
};

TEST_LOOP(the_best_card_decides_which_others_count, COUNT(pairs))
{
    add_cuda("0:1:0", 8, 6, 10)->free_memory = GB; /* being busy costs it nothing */
    add_cuda("0:2:0", 8, pairs[_i].minor, pairs[_i].gigabytes);
    options.use_all_gpus = pairs[_i].use_all;
    if (pairs[_i].ignored)
        strings_add(&options.ignore_nvidia_dev, pairs[_i].ignored);
    ck_assert_str_eq(merge(), pairs[_i].expected);
}

TEST_LOOP(each_vendors_cards_can_be_ignored, 3)
{
    const char *vendor = (const char *[]){ "AMD", "Intel(R) Corporation", "Apple" }[_i];
    struct strings *numbers[] = { &options.ignore_ati_dev, &options.ignore_intel_dev,
                                  &options.ignore_apple_dev };
    add_opencl(0, 0, vendor, "0:1:0");
    add_opencl(0, 1, vendor, "0:2:0");
    strings_add(numbers[_i], "1");
    const char *cards = merge();
    assert_contains(cards, ":0/0 [");
    assert_contains(cards, ":1/1]");
}

TEST(an_unavailable_card_and_an_emulator_are_not_used)
{
    add_cuda("0:0:0", 9999, 9999, 8);
    add_opencl(0, 0, "AMD", "0:1:0")->opencl.available = 0;
    add_opencl(0, 1, "AMD", "0:2:0");
    ck_assert_str_eq(merge(), "ATI:1/1 [ATI:0/0]");
}

static const int cores[][3] = { { 2, 0, 32 },  { 2, 1, 48 },  { 3, 5, 192 },  { 5, 2, 128 },
                                { 6, 0, 64 },  { 6, 1, 128 }, { 7, 5, 64 },   { 8, 0, 64 },
                                { 8, 6, 128 }, { 9, 0, 128 }, { 12, 0, 128 }, { 37, 2, 128 } };

TEST_LOOP(capability_gives_the_cores, COUNT(cores))
{
    add_cuda("0:1:0", cores[_i][0], cores[_i][1], 8);
    merge();
    ck_assert_double_eq(cards.items[0].peak_flops, 1e9 * 10 * cores[_i][2] * 2);
}

static const int absurd[][2] = { { 0, 1000 }, { 10, 0 }, { 1 << 30, 1000 }, { 10, 1150000 } };

TEST_LOOP(an_implausible_speed_is_replaced_and_logged, COUNT(absurd))
{
    struct device *view = add_opencl(0, 0, "Intel", NULL);
    view->opencl.max_compute_units = absurd[_i][0];
    view->opencl.max_clock_frequency = absurd[_i][1];
    merge();
    ck_assert_double_eq(cards.items[0].peak_flops, 1e11);
    assert_contains(log_after(&events, 0)->text, "implausible");
}

TEST(memory_above_four_gigabytes_is_logged_as_it_is)
{
    add_cuda("0:1:0", 9, 0, 80)->free_memory = 78.5 * GB;
    merge();
    assert_contains(log_after(&events, 0)->text, "80.00 GB (78.50 GB free)");
}

TEST(findings_before_a_crash_are_read)
{
    struct strings problems = { 0 };
    probe_read(
        "noise & <more>\n<finding>\n<device>\n<name>A &amp; B</name>\n</device>\n</finding>\n"
        "<finding>\n<problem>bad</problem>\n</finding>\n<finding>\n<device>\n<na",
        &cuda, &problems);
    ck_assert_uint_eq(cuda.count, 1);
    ck_assert_str_eq(cuda.items[0].name, "A & B");
    ck_assert_str_eq(problems.items[0], "bad");
    strings_free(&problems);
}
