/* Changes to the files that people keep, which leave their comments and layout alone. All those of
 * one request are checked before any is stored, and come into force together. */
#pragma once

#include "client/config/config.h"
#include "client/control/operations.h"

struct change {
    char *path, *key; /* `place` borrows the key */
    struct config_place place;
    struct strings values; /* with none, the setting is taken out of its file */
};

struct changes {
    struct change *items;
    size_t count;
};

/* Adds a change, and on the first call makes the async_op that stores them. The pointer holds until
 * the next call. */
struct change *call_change(struct call *, const char *path, struct config_place);

/* The value as it is to be stored, in the spelling that BOINC reads too, or NULL with the call's
 * error set. The caller frees it. */
char *call_setting_value(struct call *, const struct setting *, const char *typed);

/* setting_operations.c: writes one <setting>, or all if it is NULL. */
void settings_write(const struct call *, const struct setting *);
/* setting_groups.c: adds the change for a setting that has parts. */
bool call_change_group(struct call *, const struct xml_node *setting);
bool is_setting_group(const char *name);
