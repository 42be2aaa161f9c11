/* Windows gives a program without a kernel driver of its own no sensor of the CPU, and none of a
 * card but through NVML. ACPI's thermal zones are often of something else, or constant. The core
 * gives a notice for a limit that has no reading. */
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
