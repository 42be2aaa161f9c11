/* BOINC's numbers and names, its signatures, its channel to apps, and where it is installed. */
#pragma once

#include "lib/boinc/channel.h"
#include "lib/boinc/codes.h"
#include "lib/boinc/failure.h"
#include "lib/boinc/gpu_vendors.h"
#include "lib/boinc/signature.h"
#include "lib/boinc/url.h"

/* Adds the places where an installed client may have its data directory, the likeliest first. */
void data_directories(struct strings *);
