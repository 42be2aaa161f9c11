#pragma once

#include "lib/util/util.h"

/* Adds the places where an installed client may have its data directory, the likeliest first. */
void data_directories(struct strings *);
