/* Makes one list of cards from what the drivers said. It does no I/O. */
#pragma once

#include "client/core/host.h"
#include "client/core/settings.h"

/* Empties the two lists, which are as the probes report them. Each card comes out once, with its
 * type, number and speed, and is logged along with the reason if it is not usable. */
struct devices cards_merge(struct devices *cuda, struct devices *opencl, const struct options *,
                           struct log *);
/* Whether an option such as <ignore_nvidia_dev> names it. */
bool card_is_ignored(const struct device *, const struct options *);
/* Adds the devices of cc_config.xml, but for those of a type that a driver has reported. */
void cards_add_declared(struct devices *, const struct settings *, struct log *);
