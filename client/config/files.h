/* The files in the data directory that people edit. */
#pragma once

#include "client/config/file.h"
#include "client/core/client.h"

#define OPTIONS_FILE "cc_config.xml"
#define PREFS_FILE "global_prefs.xml"
#define OVERRIDE_FILE "global_prefs_override.xml"
#define OWN_FILE "gleaner.xml"
#define APP_CONFIG_FILE "app_config.xml"

/* The settings that the files give now. The client supplies its projects' venues. */
struct settings config_read(struct config *, const struct client *);
void config_read_prefs(struct config *, const struct client *, struct prefs *);
void config_read_app_configs(struct config *, const struct client *, struct overrides *);
void config_read_exclusion(struct config_file *, const struct xml_node *, struct overrides *);
/* Attaches the project of each account file, and detaches those whose file is gone. */
void config_take_accounts(struct config *, struct client *);
/* Takes the key and the preferences from an attached project's file, if it has changed. */
void config_review_account(struct config *, struct client *, const struct project *);

/* Makes the project anonymous if it has an app_info.xml, with the programs that it declares. */
void config_take_app_info(struct config *, struct client *, struct project *);

/* Reads every file and changes none. Prints each mistake, and fails if there is one. */
bool config_check(struct error *);

/* The text for PREFS_FILE from the <global_preferences> that a project sent, or NULL if they are
 * not newer than those in force. The caller frees it. */
char *config_offered_prefs(const struct client *, const struct project *, const char *xml);
/* Likewise from any source; with `always`, also if they are not newer. */
char *config_prefs_from(const struct client *, const char *source, const char *xml, bool always);
/* The host's venue for preferences from a project or an account manager, or NULL. */
const char *config_venue(const struct client *, const char *source);
