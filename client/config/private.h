/* What the files of this room share, and no other room uses. */
#pragma once

#include "client/config/config.h"

/* Like config_file_open, but keeps no last good text, since the file holds a key or a password. */
struct config_file config_file_open_secret(struct config *, const char *path,
                                           const struct xml_dialect *);
/* Reads the file into its `text`, without parsing it. */
bool config_file_load(struct config_file *, size_t limit, struct error *);
/* Both raise a notice about the file. The second adds an element's line. */
void config_file_complain(struct config_file *, const struct error *);
void config_file_fault(struct config_file *, const struct xml_node *, const char *format, ...)
    PRINTF(3, 4);
/* Complains of each child of the root that is not in the NULL-terminated list. */
void config_file_expect(struct config_file *, const char *const *names);

/* Reads what is sound in a text that has failed to parse for `cause`, and raises the notice. NULL
 * if that cannot be done. */
const struct xml_node *config_file_salvage(struct config_file *, const struct xml_dialect *,
                                           const struct error *cause);
/* Whether two elements from different versions of a file are the same one, such as the <app> with
 * the same <name>. */
bool config_is_counterpart(const struct xml_node *, const struct xml_node *);
/* Raises a notice, if the element is a setting that belongs somewhere else. */
bool config_tell_home(struct config_file *, const struct xml_node *);
void config_check_conflicts(struct log *, const struct client *, const struct settings *);

bool section_knows(const struct section *, const char *name);
/* Sets a field, if the text suits its type and its guide. The guide may be NULL. */
bool setting_parse(const struct field *, const struct guide *, void *record, const char *text,
                   struct error *);

/* The parts of config_read. */
void config_read_prefs(struct config *, const struct client *, struct settings *);
void config_read_prices(struct config *, struct settings *);
void config_read_app_config(struct config *, const struct project *, struct overrides *);

/* Finds the known name that is nearest to a mistyped one. It starts zeroed, but for `typed`. */
struct spelling {
    const char *typed, *nearest;
    size_t distance; /* in letters added, dropped, changed or swapped */
};

void spelling_consider(struct spelling *, const char *known);
/* Whether the nearest name is so near that it was surely meant. */
bool spelling_is_typo(const struct spelling *);

/* changes.c: the pointer holds until the next call. */
struct change *changes_add(struct changes *, const char *path, struct config_place);

/* change_groups.c */
/* Gives a rule's URL and type the spelling by which they are compared. */
bool gpu_exclusion_spell(struct gpu_exclusion *, struct error *);
bool is_setting_group(const char *name);
bool change_group(struct changes *, const struct xml_node *wish, struct error *);
