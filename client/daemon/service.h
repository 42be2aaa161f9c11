/* Gleaner as a Windows service. Elsewhere the system's packages see to that, and these fail. */
#pragma once

#include "client/config/config.h"

/* Installs or upgrades the service, with the other arguments as its own, and starts it. */
bool service_install(const struct flags *, char **arguments, struct error *);
/* Stops and removes it. The data directory stays. */
bool service_remove(struct error *);

/* The service's own process calls these first and last. In between it reports through
 * supervisor.h. */
bool service_enter(struct error *);
void service_end(const struct error *failure);
