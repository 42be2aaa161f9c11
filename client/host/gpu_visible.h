/* The variables by which a batch system or a user allots cards, such as CUDA_VISIBLE_DEVICES. The
 * vendor's own driver applies them, and numbers the rest from 0, for apps as for the daemon. Other
 * OpenCL drivers do not. */
#pragma once

#include "client/model/model.h"

/* Sets `withheld_by` of each OpenCL view that they rule out, as far as OpenCL alone can tell: one
 * of an NVIDIA card stands only if CUDA lists that card too. The views have their types. */
void visible_mark(struct devices *opencl);
