/* Joins the core to the real ports and a libuv loop. */
#pragma once

#include "client/config/config.h"

/* Runs in the current directory until it is told to quit. False if it could not start. */
bool daemon_run(const struct flags *, struct error *);
