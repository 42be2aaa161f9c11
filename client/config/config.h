/* What people tell the daemon: the files that they edit in the data directory, and its command
 * line.
 *
 * A mistake in a file raises one notice, with the file and the line. What is sound applies, and the
 * last good value of the rest stays in force. Any function here that names a file can block. */
#pragma once

#include "client/proto/proto.h"
#include "lib/os/os.h"

#define OPTIONS_FILE "cc_config.xml"
#define PREFS_FILE "global_prefs.xml"
#define OVERRIDE_FILE "global_prefs_override.xml"
#define OWN_FILE "gleaner.xml"
#define APP_CONFIG_FILE "app_config.xml"

/* What is remembered from one reading of the files to the next. It starts zeroed, but for `log`. */
struct config {
    struct log *log;
    const char *prefix;         /* if set, goes before the name of each file */
    struct file_writer *writer; /* without it, nothing on disk is changed */
    bool is_checking;           /* for config_check */
    struct error refusal;       /* the first value or whole file that could not be used */
    struct index files;         /* a struct config_memory for each file that was looked for */
};

struct config_memory {
    struct entry entry;
    char *path;
    struct hex128 seen; /* the digest of what was last read */
    uint64_t stamp;     /* changes whenever the file does; 0 if it is absent */
    char *good;         /* its last good text, or NULL */
};

/* Returns the settings that the files give now. The client supplies its projects and venues. */
struct settings config_read(struct config *, const struct client *);
/* Reads every file and changes none. It logs each mistake, also those that the daemon would let
 * pass, such as settings that defeat each other. `stored` has the database's records, if any. */
struct settings config_check(struct config *, const struct client *stored);
/* Whether a file exists. From now on, a change to it counts as a change of the settings. */
bool config_needs(struct config *, const char *path);
/* Updates a file's stamp, and returns whether it has changed. */
bool config_restamp(struct config_memory *);
void config_free(struct config *);

/* Projects and the account manager. */

/* Attaches the project of each account file, and detaches those whose file is gone. */
void config_take_accounts(struct config *, struct client *);
/* Takes the key and the preferences from an attached project's file, if it has changed. */
void config_review_account(struct config *, struct client *, const struct project *);
/* Makes the project anonymous if it has an app_info.xml, with the programs that it declares. */
void config_take_app_info(struct config *, struct client *, struct project *);

struct project_init {
    char *url, *name, *account_key;
    bool embedded;
};

extern const struct field project_init_fields[];

/* Reads an installer's project_init.xml. If it has a key, attaches the project and removes the
 * file. Otherwise managers can ask for what it holds. */
void config_take_project_init(struct config *, struct client *, struct project_init *);
/* Reads the account manager's two files. False if one is there but cannot be used. */
bool config_read_manager(struct config *, struct manager_login *);

/* Returns the text for PREFS_FILE from the <global_preferences> that `source` sent. The caller
 * frees it. It is NULL if they are broken, or, without `always`, no newer than those in force. */
char *config_prefs_from(const struct client *, const char *source, const char *xml, bool always);
/* The same for a project, without `always`. */
char *config_offered_prefs(const struct client *, const struct project *, const char *xml);
/* The host's venue for preferences from a project or an account manager, or NULL. */
const char *config_venue(const struct client *, const char *source);

/* Reading one XML file: open it, read the elements of `root`, and close it. */

struct config_file {
    const char *path;
    struct config *config;
    const struct xml_node *root; /* NULL if the file is absent or empty, or was never sound */
    bool foreign;                /* set it for a file from a server, whose tags may be new */

    struct config_memory *memory;
    struct buf text;
    struct xml_reader *reader, *good_reader;
    const struct xml_node *good_root;
    struct xml_node **copies; /* of its elements, where they fill in for broken ones */
    size_t copy_count;
    bool quiet;            /* it has not changed, so its notices have been raised already */
    bool keeps_good;       /* this text must not replace the last good one */
    int notices, borrowed; /* counts of mistakes, and of values sought in the last good text */
};

/* The children that an element may have. One with a guide but no field is left to the caller. */
struct section {
    const struct field *fields;
    const struct guide *guide;      /* or NULL */
    const char *const *other_names; /* NULL, or a NULL-terminated list, also left to the caller */
};

struct config_file config_file_open(struct config *, const char *path, const struct xml_dialect *);
/* Reads the children of `parent`, which may be NULL. It complains of bad values, and of unknown
 * names with the nearest known one. */
void config_file_read(struct config_file *, const struct xml_node *parent, const struct section *,
                      void *record);
void config_file_close(struct config_file *);

/* Single settings, by the names that people type for boinccmd --set and sched_sim --set. */

/* The settings that one element of one file holds. */
struct family {
    const struct field *fields;
    const struct guide *guide;
    size_t offset;                  /* of its record in struct settings */
    const char *file, *root, *part; /* `part` is a child of the root, or NULL */
};

enum { FAMILIES = 4 };
extern const struct family families[FAMILIES];

struct setting {
    const struct family *family;
    const struct guide *guide;
    const struct field *field;
};

/* If there is no such setting, the error suggests the nearest name. */
bool setting_find(const char *name, struct setting *, struct error *);
/* The value may have a unit, as in "2h" or "50%", or be a time of day. */
bool setting_set(const struct setting *, struct settings *, const char *typed, struct error *);

/* Changing a file without disturbing its comments and layout. */

/* Reads a file as UTF-8. A missing or blank one gives an empty text. */
bool config_load(const char *path, struct buf *text, struct error *);
bool config_is_sound(const struct buf *text, const char *root, struct error *);
/* Where the root element begins, if it is spelt in lower case; else NULL. */
const char *config_root_in(const char *text, const char *root);
/* Appends the text as valid UTF-8 with each bare '&' escaped, and with a final line break. */
void config_mend(const char *text, struct buf *out);
/* Where a setting is in its file. */
struct config_place {
    const char *root;
    const char *section; /* a child of the root, or NULL for the root itself */
    const char *key;     /* if set, the section is the one whose <name> is this */
    const char *name;
    bool has_parts; /* each value is then the XML of its children, one a line */
    /* If set, gives the value that an element of the file amounts to, which the caller frees. An
     * element that amounts to one of the new values, or to NULL, then stays as it was typed. */
    char *(*value_of)(const char *element);
};

/* Replaces the setting's elements with one for each value. The text must be sound or empty. */
void config_edit(struct buf *text, const struct config_place *, const struct strings *values);

/* Changes that a request of GUI RPC asks for. None of these touches a file. */

/* How the caller writes numbers. The web page sends its browser's <decimal_mark>. */
struct typing {
    bool uses_comma, may_use_comma;
};

struct typing typing_of(const struct xml_node *request, const char *language);
/* A number, perhaps with a unit, as English writes it. NULL if it could be read in two ways. */
char *typed_number(struct typing, const char *text, struct error *);
/* A value as it is to be stored, in the spelling that BOINC reads too, or NULL. The caller frees
 * what these two return. */
char *typed_value(struct typing, const struct setting *, const char *typed, struct error *);

struct change {
    char *path, *key; /* `place` borrows the key */
    struct config_place place;
    struct strings values; /* with none, the setting is taken out of its file */
};

struct changes {
    struct change *items;
    size_t count;
    struct typing typing;
};

/* From set_setting or set_settings. */
bool changes_read_settings(struct changes *, const struct xml_node *request, const char *language,
                           struct error *);
/* From set_app_limits, for the app_config.xml at `path`. The number is that of the CPUs which a GPU
 * task of the request's app takes, and is negative if it has no such tasks. */
bool changes_read_limits(struct changes *, const struct xml_node *request, const char *path,
                         double gpu_tasks_cpus, struct error *);
/* Makes those that concern one file in its text, which may be empty. */
bool changes_edit(const struct changes *, const char *path, struct buf *text, struct error *);
void changes_free(struct changes *);

/* These write a <setting> as get_settings gives it, and the children of an <exclude_gpu>. */
void setting_write(const struct setting *, const struct settings *, const char *source,
                   struct buf *);
void gpu_exclusion_write(const struct gpu_exclusion *, struct buf *);
/* Writes the parts of a file's <exclude_gpu> as they are understood, if it names a project. */
bool gpu_exclusion_restate(const struct xml_node *, struct buf *);
/* In cc_config.xml, naming a server is enough to use it. `node` is the <proxy_info> that was read.
 */
void proxy_imply_uses(struct proxy *, const struct xml_node *node);

/* The file of --attach_file. It holds account keys, so no error quotes it. It is never written. */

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
/* The same for the file's bytes, which it converts to UTF-8 in place. */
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

/* The daemon's command line. The table in flags.c describes each flag. */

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
    bool ignored;           /* these two receive the flags that have no effect */
    double ignored_number;
};

bool flags_parse(struct flags *, int argc, char **argv, struct error *);
/* Overrides the settings from the files with those of the command line. */
void flags_apply(const struct flags *, struct settings *);
/* Whether the command line sets this option of cc_config.xml. */
bool flags_set_option(const struct flags *, const char *name);
/* Whether the daemon is to do one thing to its projects and exit. */
bool flags_ask_one_action(const struct flags *);
void flags_write_help(struct buf *, bool man);
void flags_free(struct flags *);
