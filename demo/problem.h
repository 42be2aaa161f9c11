/* What the demo project and its apps agree on. An input file holds a problem's two numbers. An
 * output file holds the answer, a space and the name of the device that found it. */
#pragma once

#include <stdint.h>

struct problem {
    uint64_t first, size;
};

enum { STEPS = 20 }; /* an app can checkpoint after each */
