/* The log flags of cc_config.xml that show the core at work. Their lines are for developers, and
 * are not translated. */
#pragma once

#include "client/core/internal.h"

#define TRACE(client, flag, project, ...)                \
    do {                                                 \
        if ((client)->log->flags.flag)                   \
            say(client, project, LOG_INFO, __VA_ARGS__); \
    } while (0)

void trace_plan(struct client *);
void trace_forecast(struct client *);
