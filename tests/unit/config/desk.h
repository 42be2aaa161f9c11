/* A scratch data directory, made current, with a staged client to read it into. */
#pragma once

#include "client/config/config.h"
#include "tests/unit/core/stage.h"

struct desk {
    struct scratch directory;
    struct stage *stage;
    struct client *client;
    struct config config;
};

struct desk *desk_new(void);
void desk_free(struct desk *);
/* Reads the files and gives the client their settings. */
const struct settings *desk_read(struct desk *);
int desk_notices(const struct desk *);

void put(const char *path, const char *text);
const char *contents(const char *path); /* until the next call */
