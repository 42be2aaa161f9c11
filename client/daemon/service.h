/* Gleaner as a Windows service. Elsewhere the system's packages see to that, and these fail. */
#pragma once

#include "client/config/config.h"

/* Installs or upgrades the service, with the other arguments as its own, and starts it. */
bool service_install(const struct flags *, char **arguments, struct error *);
/* Stops and removes it. The data directory stays. */
bool service_remove(struct error *);

/* In the service's own process: the first thing, and the last. supervisor.h tells the rest. */
bool service_enter(struct error *);
void service_end(const struct error *failure);
