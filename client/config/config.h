/* What people tell the daemon: the files that they edit, and its command line. */
#pragma once

#include <uv.h>

#include "client/proto/proto.h"
#include "lib/os/os.h"

/* file.c: Reads a file that people edit. A mistake in one gives one notice, with the file and the
 * line, and the last good value of the setting or the file that has it stays in force. */

struct file_writer;

/* What is remembered from one reading of the files to the next. Starts zeroed, but for the log. */
struct config {
    struct log *log;
    const char *prefix;         /* if set, goes before the name of each file */
    struct file_writer *writer; /* if set, the last good texts are also kept on disk */
    struct error refusal;       /* the first value or whole file that could not be used */
    struct index files;         /* of struct config_memory: each that has been looked for */
};

struct config_memory {
    struct entry entry;
    char *path;
    struct hex128 seen; /* the digest of what was last read */
    uint64_t stamp;
    char *good;
};

void config_free(struct config *);
/* Whether the file has been touched since it was last read or asked about. */
bool config_restamp(struct config_memory *);

/* Whether a file that a setting names is there. Its coming or going counts as a change. */
bool config_needs(struct config *, const char *path);

struct config_file {
    const char *path;
    struct config *config;
    const struct xml_node *root; /* NULL if the file is absent or empty, or was never sound */
    bool foreign;                /* set it for a file from a server, whose tags may be new */
    const char *(*home_of)(const char *name); /* may be set: where a misplaced tag belongs */

    struct config_memory *memory;
    struct buf text;
    struct xml_reader *reader, *good_reader;
    const struct xml_node *good_root;
    bool quiet, leans; /* it has not changed; something was taken from its last good text */
    int notices, borrowed;
};

/* One kind of element. A child with a guide but no field is left to the caller. */
struct section {
    const struct field *fields;
    const struct guide *guide;      /* or NULL */
    const char *const *other_names; /* NULL, or a NULL-terminated list, also left to the caller */
};

struct config_file config_file_open(struct config *, const char *path, const struct xml_dialect *);
/* For a file with a key or a password, of which no last good text is kept. */
struct config_file config_file_open_secret(struct config *, const char *path,
                                           const struct xml_dialect *);
/* Reads the children of `parent`, which may be NULL. It complains of bad values, and of unknown
 * names with the nearest known one. */
void config_file_read(struct config_file *, const struct xml_node *parent, const struct section *,
                      void *record);
bool config_file_load(struct config_file *, size_t limit, struct error *); /* into its `text` */
void config_file_complain(struct config_file *, const struct error *);
void config_file_fault(struct config_file *, const struct xml_node *, const char *format, ...)
    PRINTF(3, 4);
void config_file_close(struct config_file *);

bool section_knows(const struct section *, const char *name);
/* Sets a field, if the text suits its type and its guide, which may be NULL. */
bool setting_parse(const struct field *, const struct guide *, void *record, const char *text,
                   struct error *);

/* The files in the data directory that people edit. */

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

/* installer.c: The files by which an installer or a user attaches with no manager program:
 * project_init.xml, and the account manager's two. */

struct project_init {
    char *url, *name, *account_key;
    bool embedded;
};

extern const struct field project_init_fields[];

/* Attaches the project if the file has its key, and then removes the file. Otherwise `init` is left
 * for managers to ask about. */
void config_take_project_init(struct config *, struct client *, struct project_init *);
/* False if acct_mgr_url.xml is there but cannot be used. */
bool config_read_manager(struct config *, struct manager_login *);

/* named_settings.c: Single settings by their names, as people type them for boinccmd --set and
 * sched_sim --set. */

/* The settings that one element of one file holds. */
struct family {
    const struct field *fields;
    const struct guide *guide;
    size_t offset;                  /* of its record in struct settings */
    const char *file, *root, *part; /* `part` is a child of the root, or NULL */
};

enum { FAMILY_PREFS, FAMILY_OPTIONS, FAMILY_LOG_FLAGS, FAMILY_OWN, FAMILIES };
extern const struct family families[FAMILIES];

struct setting {
    const struct family *family;
    const struct guide *guide;
    const struct field *field;
};

/* The error names the nearest setting. */
bool setting_find(const char *name, struct setting *, struct error *);
/* The value may have a unit, as in "2h" or "50%", or be a clock. */
bool setting_set(const struct setting *, struct settings *, const char *typed, struct error *);

/* edit.c: Changes a file that people edit, and keeps its comments and layout. These can block. */

/* The file as UTF-8. A missing or blank one is empty. */
bool config_load(const char *path, struct buf *text, struct error *);
bool config_store(const char *path, const struct buf *text, struct error *);
bool config_is_sound(const struct buf *text, const char *root, struct error *);
/* Where the root element begins, if it is spelt in lower case; else NULL. */
const char *config_root_in(const char *text, const char *root);
/* Appends the text as valid UTF-8 with each bare '&' escaped, and with a final line break. */
void config_mend(const char *text, struct buf *out);

/* In a sound or empty text, puts one <name> for each value in the place of those that the section
 * has. The section is a child of the root, or NULL for the root itself. */
void config_edit(struct buf *text, const char *root, const char *section, const char *name,
                 const struct strings *values);

/* secret.c: The file of --attach_file, which names accounts and is only ever read. No error quotes
 * it. */

enum secret_kind { SECRET_PROJECT, SECRET_DETACH, SECRET_MANAGER };

struct secret_entry {
    enum secret_kind kind;
    char *url;        /* canonical */
    char *name, *key; /* a manager's key is its password */
};

struct secret {
    struct secret_entry *entries;
    size_t count;
};

/* Errors name the file and the line. Free the secret either way. */
bool secret_read(const char *path, struct secret *, struct error *);
/* `text` is as it was saved, and is used up. */
bool secret_parse(struct buf *text, struct secret *, struct error *);
bool secret_equal(const struct secret *, const struct secret *);
void secret_free(struct secret *);

/* watch.c: Notices when a file that has been read for settings is saved, made or removed. The
 * daemon's writes to its database and logs wake nothing. */

struct watch;

struct watch *watch_open(uv_loop_t *, struct config *, void (*changed)(void *), void *context);
/* Call it after reading the files, to take in those that were read for the first time. */
void watch_renew(struct watch *);
void watch_close(struct watch *);

/* flags.c: The daemon's command line. */

struct flags {
    char *dir;
    bool check_config, export_state, help, man, version;
    bool daemon, redirectio;
    bool install_service, remove_service, service, detach_phase_two;
    int gui_rpc_port;
    struct strings gui_rpc_address;
    bool no_gui_rpc, gui_rpc_unix_domain;

    struct strings attach_project; /* URL, key, URL, key... */
    char *attach_file;             /* absolute */
    char *update_prefs, *detach_project, *reset_project;
    bool show_projects, run_cpu_benchmarks;
    bool exit_before_upload;
    double exit_after_app_start;

    bool allotted;
    struct allotment_terms allotment; /* its end is that of --end_time */
    double wall_time;

    struct options options; /* those that are set here override cc_config.xml */
    bool ignored;
    double ignored_number;
};

bool flags_parse(struct flags *, int argc, char **argv, struct error *);
void flags_apply(const struct flags *, struct settings *);
bool flags_set_option(const struct flags *, const char *name);
/* Whether the daemon is to do one thing to its projects and exit. */
bool flags_ask_one_action(const struct flags *);
void flags_write_help(struct buf *, bool man);
void flags_free(struct flags *);
