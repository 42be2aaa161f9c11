/* Settings as people type them, with a unit or as a clock. */
#pragma once

/* Gives "6h", "22:30" or "75C" as a number in the setting's own unit, and anything else unchanged.
 * The caller frees it. */
char *unit_convert(const char *setting, const char *typed);
