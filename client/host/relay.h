/* Apps inherit the daemon's groups, so if the daemon could read the keyboard, an unconfined app
 * could too. The relay is a service that reads the input devices as another user instead. It
 * reports only that there was input, with one byte, at most once a second. */
#pragma once

#define RELAY_SOCKET "/run/gleaner-input"

/* Writes to standard output until its reader has gone. Fails if it can read no device. */
int relay_main(void);
