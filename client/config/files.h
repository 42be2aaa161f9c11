/* The files in the data directory that people edit. A mistake in one is logged with its file and
 * line, and costs only the setting or the file that has it. */
#pragma once

#include "client/core/client.h"
#include "lib/xml_read.h"

#define OPTIONS_FILE "cc_config.xml"
#define PREFS_FILE "global_prefs.xml"
#define OVERRIDE_FILE "global_prefs_override.xml"
#define OWN_FILE "gleaner.xml"

/* The settings that the files give now. The client supplies the log and its projects' venues. */
struct settings config_read(const struct client *);
/* Attaches the project of each account file, and detaches those whose file is gone. */
void config_take_accounts(struct client *);

/* The text for PREFS_FILE from the <global_preferences> that a project sent, or NULL if they are
 * not newer than those in force. The caller frees it. */
char *config_offered_prefs(const struct client *, const struct project *, const char *xml);

struct config_file {
    const char *path;
    struct log *log;
    struct xml_reader *reader;
    const struct xml_node *root; /* NULL if the file is absent, empty or broken */
};

struct config_file config_file_open(const char *path, const struct xml_dialect *, struct log *);
void config_file_complain(const struct config_file *, const struct error *);
/* Reads the known children of `parent`, which may be NULL, and complains of each bad value. */
void config_file_read(const struct config_file *, const struct xml_node *parent,
                      const struct field *, void *record);
void config_file_close(struct config_file *);
