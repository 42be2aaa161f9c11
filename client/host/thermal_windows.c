/* Without a kernel driver, a Windows program can read no CPU sensor, and no card's except
 * through NVML. ACPI's thermal zones often measure something else, or never change. So these report
 * nothing, and the user gets a notice if a limit depends on them. */
#include "client/host/thermal.h"

double thermal_read_cpu(void)
{
    return 0;
}

struct card_readings thermal_read_card(const char *address)
{
    (void)address;
    return (struct card_readings){ 0 };
}
