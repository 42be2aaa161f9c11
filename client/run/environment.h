/* Which of the daemon's environment variables an app gets. A shell or a cluster may have put
 * secrets in any other. */
#pragma once

#include "lib/util/util.h"

/* The entries, as NAME=VALUE. `passed` are further names, each of which may end in a star. Only an
 * app that is not confined can use what points into the user's session and home. */
struct strings environment_for_app(const struct strings *passed, bool confined);
