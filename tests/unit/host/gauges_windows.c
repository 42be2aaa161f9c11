/* The gauges, on the machine that runs the test. */
#include "client/host/gauges.h"
#include "client/host/host.h"
#include "tests/unit/harness.h"

TEST(own_work_is_busy_time_but_no_load)
{
    struct cpu_times before = gauge_cpu_times();
    for (double end = system_thread_time() + 0.5; system_thread_time() < end;)
        continue;
    struct cpu_times after = gauge_cpu_times();
    double busy = after.busy - before.busy, own = busy - (after.foreground - before.foreground);
    ck_assert_double_eq_tol(own, 0.5, 0.2);
    ck_assert_double_gt(busy, 0.25);
    ck_assert_double_ge(after.total - before.total + 1e-6, busy);
}

TEST(memory_and_charge_are_within_their_bounds)
{
    struct readings readings = { 0 };
    gauge_memory(&readings);
    gauge_power(&readings);
    ck_assert(readings.memory_available > 0 && readings.memory_available < readings.memory_total);
    ck_assert(readings.has_battery ? readings.charge <= 100
                                   : !readings.on_batteries && readings.charge == 100);
}

TEST(a_program_is_known_with_or_without_its_extension)
{
    struct strings names = { 0 }, gpu_names = { 0 };
    struct readings readings = { 0 };
    strings_add(&names, "C:\\Games\\TEST_HOST.EXE");
    strings_add(&gpu_names, "test_host");
    strings_add(&gpu_names, "test");
    gauge_programs(&names, &gpu_names, &readings);
    ck_assert_str_eq(readings.program, "TEST_HOST.EXE");
    ck_assert_str_eq(readings.gpu_program, "test_host");
    strings_free(&names);
    strings_free(&gpu_names);
}
