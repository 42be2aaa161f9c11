/* What child_windows.c needs of a fence. */
#pragma once

#include "client/run/confine.h"
#include "client/run/job_windows.h"

/* Can block. Sets the token and the limits with which one app starts. */
bool confine_job(const struct fence *, const char *slot, const char *project, bool gpu,
                 struct job_start *, struct error *);
