/* What child_windows.c needs of a sandbox. */
#pragma once

#include "client/run/sandbox.h"
#include "lib/os/os.h"

/* Can block. Sets the token and the limits with which one app starts. */
bool confine_job(const struct sandbox *, const char *slot, const char *project, bool gpu,
                 struct job_start *, struct error *);
