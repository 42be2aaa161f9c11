/* Changes to the files that people keep, which leave their comments and layout alone. All those of
 * one request are checked before any is stored, and come into force together. */
#pragma once

#include "client/config/config.h"
#include "client/control/operations.h"

/* Makes the async_op that stores the changes which the handler then adds. */
struct changes *call_changes(struct call *);

/* typed.c: typed_value, for the call's language and with its error. */
char *call_setting_value(struct call *, const struct setting *, const char *typed);

/* setting_operations.c: writes one <setting>, or all if it is NULL. */
void settings_write(const struct call *, const struct setting *);
