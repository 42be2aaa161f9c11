/* No Debian package has BOINC's API for Windows. This is the little of it that the demo's apps use,
 * written from the protocol. An app is suspended only as it enters a critical section, which the
 * demo's do for each step. */
#pragma once

int boinc_init(void);
int boinc_finish(int status);
int boinc_resolve_filename(const char *name, char *path, int size);
int boinc_fraction_done(double);

void boinc_begin_critical_section(void);
void boinc_end_critical_section(void);
/* A yes begins a critical section, which boinc_checkpoint_completed ends. */
int boinc_time_to_checkpoint(void);
int boinc_checkpoint_completed(void);
