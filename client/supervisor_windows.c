/* Windows' service manager has no watchdog, and learns the daemon's state through background.h. */
#include "client/supervisor.h"

#include <math.h>

void supervisor_open(void)
{
}

void supervisor_ready(void)
{
}

double supervisor_pulse(void)
{
    return INFINITY;
}

void supervisor_stopping(void)
{
}
