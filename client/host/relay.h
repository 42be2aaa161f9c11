/* Apps inherit the daemon's groups, so a daemon that could read the keyboard would let an app that
 * is not confined read it too. The relay is a service of another user that has that right in the
 * daemon's stead. It says only that there was input, with one byte, at most once a second. */
#pragma once

#define RELAY_SOCKET "/run/gleaner-input"

/* Writes to standard output until its reader has gone. Fails if it can read no device. */
int relay_main(void);
