/* The anonymous platform: a project whose programs the user supplies. */
#pragma once

#include "client/core/client.h"

/* Makes the apps, files and versions in `offers` those that the project may send work for, or with
 * NULL goes back to the project's own. A version that is displaced stays until its tasks are done.
 */
void anonymous_declare(struct client *, struct project *, struct reply *offers);

/* Whether servers are told of the version. */
static inline bool version_is_offered(const struct version *version)
{
    return version->origin == (version->project->anonymous ? ORIGIN_USER : ORIGIN_PROJECT);
}

bool anonymous_lacks_resource(const struct project *, int resource);
