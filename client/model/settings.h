/* What the user has chosen, in BOINC's files and in gleaner.xml. client/config reads them.
 *
 * Each setting is one row of a .def file, which makes its member, its field, its default, its range
 * and its line in docs/settings.md:
 *
 *     SWITCH(name, default, help)                     a boolean
 *     NUMBER(type, name, default, least, most, help)
 *     TEXT(name, default, help)
 *     LIST(name, help)                                may be repeated
 *     GROUP(name, help)                               has children, and a reader of its own
 *     INERT(type, name, default, reason)              is read and passed on, but has no effect
 *
 * The optional members of struct guide may follow the help, as in ".unit = UNIT_MINUTES". */
#pragma once

#include "client/model/grants.h"
#include "client/model/host.h"
#include "client/model/overrides.h"
#include "client/model/workload.h"

/* A daily period, in local hours. Equal hours mean the whole day. */
struct hours {
    double start, end;
};

/* <day_prefs>: hours for one weekday, which replace the general ones where they are given. */
struct day_prefs {
    bool has_tasks, has_network;
    struct hours tasks, network;
};

enum { WEEKDAYS = 7 };

struct price {
    double start, end;
    double value; /* NAN if it is not known */
};

/* In order of time. */
struct prices {
    struct price *items;
    size_t count;
    bool daily; /* the times are seconds from local midnight, and hold for every day */
};

/* How failures are retried. Only the command line sets these, by the same names. */
struct retries {
    double sched_retry_delay_min, sched_retry_delay_max, master_fetch_interval;
    int retry_cap, master_fetch_period, master_fetch_retry_cap;
    double pers_retry_delay_min, pers_retry_delay_max, file_xfer_giveup_period;
};

extern const struct retries retries_default;

/* <proxy_info> */
struct proxy {
    bool use_http_proxy, use_socks_proxy, use_http_auth, socks5_remote_dns, no_autodetect;
    char *http_server_name, *http_user_name, *http_user_passwd;
    char *socks_server_name, *socks5_user_name, *socks5_user_passwd;
    int http_server_port, socks_server_port;
    char *no_proxy;
};

/* The members keep the order of their rows. */
/* NOLINTBEGIN(clang-analyzer-optin.performance.Padding) */
#define SWITCH(name, ...) bool name;
#define NUMBER(type, name, ...) type name;
#undef TEXT /* Windows has one */
#define TEXT(name, ...) char *name;
#define LIST(name, ...) struct strings name;
#define GROUP(name, ...)
#define INERT NUMBER

/* <global_preferences> */
struct prefs {
    char *source_project;
    double mod_time;
    bool override_file_present;
#include "client/model/prefs.def"
    struct day_prefs days[WEEKDAYS]; /* from Sunday */
};

/* <options> of cc_config.xml */
struct options {
#include "client/model/options.def"
    struct proxy proxy;
    struct retries retries;
};

/* gleaner.xml */
struct own_settings {
#include "client/model/own.def"
};

#undef SWITCH
#undef NUMBER
#undef TEXT
#undef LIST
#undef GROUP
#undef INERT
/* NOLINTEND(clang-analyzer-optin.performance.Padding) */

struct settings {
    struct prefs prefs;
    struct prefs server_prefs; /* as they are without the override file */
    struct options options;
    struct log_flags log_flags;
    struct own_settings own;
    struct prices prices;
    struct overrides overrides;
    struct devices declared; /* by <coproc> */

    struct strings plain_http; /* the https:// projects whose scheduler may be plain HTTP */
    struct strings untuned;    /* the projects whose apps are not tuned */
    struct strings unwatched;  /* the projects whose tasks the watchdog leaves alone */
    struct strings unconfined; /* the projects whose apps are not confined */
    struct grants *grants;     /* one for each <project> */
    size_t grant_count;
};

/* A project's <project_preferences>, for this host's venue. */
struct project_prefs {
    double resource_share;
    struct strings no_rsc; /* the resources not to use */
    char *for_apps;        /* <project_specific>, raw */
    /* For each <app_file> in that, a file of the user's choice which every task can open. */
    struct strings app_file_names, app_file_open_names, app_file_urls;
};

/* What a number counts. A value that is typed with a unit is converted to this one. */
enum unit {
    UNIT_NONE,
    UNIT_SECONDS,
    UNIT_MINUTES,
    UNIT_HOURS,
    UNIT_DAYS,
    UNIT_CLOCK,
    UNIT_PERCENT,
    UNIT_WATTS,
    UNIT_CELSIUS,
    UNIT_BYTES,
    UNIT_MEGABYTES,
    UNIT_GIGABYTES,
    UNIT_RATE, /* bytes a second */
    UNIT_DEVICE
};

/* Which changes of a setting wait for the daemon's next start. */
enum restart { RESTART_NEVER, RESTART_ALWAYS, RESTART_TO_TURN_OFF };

/* A setting's default (`preset`), range and help. A table of these ends with a zeroed row. */
struct guide {
    const char *name, *preset;
    double least, most;
    const char *help;
    bool inert; /* then `help` says why */
    enum unit unit;
    const char *choices; /* such as "auto|none", or NULL if any text will do */
    enum restart restart;
};

extern const struct field prefs_fields[], options_fields[], log_flags_fields[], own_fields[];
extern const struct field proxy_fields[], project_prefs_fields[];
extern const struct guide prefs_guide[], options_guide[], log_flags_guide[], own_guide[];

struct settings settings_default(void);
void settings_free(struct settings *);
/* The proxy in force: that of cc_config.xml if it has one, else the one that a manager set. */
const struct proxy *proxy_choose(const struct options *, const struct proxy *from_manager);
