#include "client/host/host.h"
#include "tests/unit/harness.h"

/* Servers believe no figure outside these bounds. One above them would also show that the compiler
 * has dropped a kernel's work. */
TEST_LOOP(the_figures_are_those_of_one_cpu_however_many_are_measured, 2)
{
    struct speed speed = benchmark_run(_i ? 3 : 0);
    ck_assert(speed.fpops > 1e7 && speed.fpops < 1e11);
    ck_assert(speed.iops > 1e7 && speed.iops < 1e13);
    ck_assert(speed.membw > 1e6 && speed.membw < 1e13);
}
