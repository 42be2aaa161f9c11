/* When the host's owner last used a keyboard, a mouse or a terminal. */
#pragma once

#include <uv.h>

#include "client/limits/limits.h"

#define DISPLAY_FLAG "--watch_display"

struct input *input_new(void);
/* Becomes readable at the first input after the last input_read. */
uv_os_sock_t input_descriptor(const struct input *);
/* Sets the readings about input. It can block. True if there was input since the last call, in
 * which case more is likely to follow. */
bool input_read(struct input *, const struct strings *ignored_terminals, struct readings *);
/* Lets go of the devices until the next input_read. Can block. */
void input_release(struct input *);
void input_free(struct input *);

/* On Linux, the helper that prints a byte for input on an X display. It ends if it cannot tell. */
int display_main(const char *name);
