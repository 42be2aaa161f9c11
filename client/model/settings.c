#include <math.h>
#include <strings.h>

#include "client/model/model.h"

#define SWITCH(name, ...) FIELD(RECORD, name, EVERYWHERE | AS_NUMBER),
#define NUMBER(type, name, ...) SWITCH(name, )
#define TEXT SWITCH
#define LIST SWITCH
#define GROUP(name, ...)
#define INERT NUMBER

#define RECORD struct prefs
const struct field prefs_fields[] = {
    FIELD(RECORD, source_project, EVERYWHERE),
    FIELD(RECORD, mod_time, EVERYWHERE),
#include "client/model/prefs.def"
    { 0 },
};

#undef RECORD
#define RECORD struct options
const struct field options_fields[] = {
#include "client/model/options.def"
    FIELD_AS("ignore_cuda_dev", RECORD, ignore_nvidia_dev, IN_FILE),
    FIELD_AS("dont_use_podman", RECORD, dont_use_docker, IN_FILE),
    { 0 },
};

#undef RECORD
#define RECORD struct log_flags
const struct field log_flags_fields[] = {
#include "lib/util/log_flags.def"
    { 0 },
};

#undef RECORD
#define RECORD struct own_settings
const struct field own_fields[] = {
#include "client/model/own.def"
    { 0 },
};

#undef SWITCH
#undef NUMBER
#undef TEXT
#undef LIST
#undef GROUP
#undef INERT

#define ANY INFINITY
#define NO_WSL N_("Gleaner runs no app in the Windows Subsystem for Linux")
#define NO_CERTIFICATES \
    N_("Apps are checked against the project's signing key, not X.509 certificates")
#define NO_DIAL_UP N_("Gleaner does not dial")
#define ANDROID_ONLY N_("It is for Android")

#define NUMBER(type, setting, value, from, to, ...) \
    { .name = #setting, .preset = value, .least = from, .most = to, .help = __VA_ARGS__ },
#define SWITCH(name, preset, ...) NUMBER(, name, preset, -ANY, ANY, __VA_ARGS__)
#define TEXT SWITCH
#define LIST(name, ...) SWITCH(name, "", __VA_ARGS__)
#define GROUP LIST
#define INERT(type, name, preset, reason) SWITCH(name, preset, reason, .inert = true)

const struct guide prefs_guide[] = {
#include "client/model/prefs.def"
    { 0 },
};

const struct guide options_guide[] = {
#include "client/model/options.def"
    { 0 },
};

const struct guide log_flags_guide[] = {
#include "lib/util/log_flags.def"
    { 0 },
};

const struct guide own_guide[] = {
#include "client/model/own.def"
    { 0 },
};

#define PROXY(member, flags) FIELD(struct proxy, member, EVERYWHERE | (flags))
const struct field proxy_fields[] = {
    PROXY(use_http_proxy, 0),
    PROXY(use_socks_proxy, 0),
    PROXY(use_http_auth, 0),
    PROXY(socks_server_name, 0),
    PROXY(socks_server_port, 0),
    PROXY(http_server_name, 0),
    PROXY(http_server_port, 0),
    PROXY(socks5_user_name, 0),
    PROXY(socks5_user_passwd, 0),
    PROXY(socks5_remote_dns, AS_NUMBER),
    PROXY(http_user_name, 0),
    PROXY(http_user_passwd, 0),
    PROXY(no_proxy, 0),
    PROXY(no_autodetect, AS_NUMBER),
    { 0 },
};

const struct field project_prefs_fields[] = {
    FIELD(struct project_prefs, resource_share, IN_FILE),
    FIELD(struct project_prefs, no_rsc, IN_FILE),
    FIELD_AS("project_specific", struct project_prefs, for_apps, IN_FILE),
    FIELD(struct project_prefs, app_file_names, IN_STORE),
    FIELD(struct project_prefs, app_file_open_names, IN_STORE),
    FIELD(struct project_prefs, app_file_urls, IN_STORE),
    { 0 },
};

const struct retries retries_default = {
    .sched_retry_delay_min = 60,
    .sched_retry_delay_max = 4 * HOUR,
    .retry_cap = 10,
    .master_fetch_period = 10,
    .master_fetch_retry_cap = 3,
    .master_fetch_interval = DAY,
    .pers_retry_delay_min = 120,
    .pers_retry_delay_max = 6 * HOUR,
    .file_xfer_giveup_period = 90 * DAY,
};

static void preset(const struct guide *guide, const struct field *fields, void *record)
{
    struct error unused;
    for (; guide->name; guide++)
        if (*guide->preset)
            field_parse(field_find(fields, IN_FILE, guide->name), record, guide->preset, &unused);
}

struct settings settings_default(void)
{
    struct settings settings = { 0 };
    settings.options.retries = retries_default;
    preset(prefs_guide, prefs_fields, &settings.prefs);
    preset(options_guide, options_fields, &settings.options);
    preset(log_flags_guide, log_flags_fields, &settings.log_flags);
    preset(own_guide, own_fields, &settings.own);
    return settings;
}

void settings_free(struct settings *settings)
{
    fields_free(prefs_fields, &settings->prefs);
    fields_free(prefs_fields, &settings->server_prefs);
    fields_free(options_fields, &settings->options);
    fields_free(proxy_fields, &settings->options.proxy);
    fields_free(own_fields, &settings->own);
    free(settings->prices.items);
    overrides_free(&settings->overrides);
    devices_free(&settings->declared);
    strings_free(&settings->plain_http);
    strings_free(&settings->unconfined);
    for (size_t i = 0; i < settings->grant_count; i++)
        fields_free(grants_fields, &settings->grants[i]);
    free(settings->grants);
    strings_free(&settings->untuned);
    strings_free(&settings->unwatched);
}

const struct proxy *proxy_choose(const struct options *options, const struct proxy *from_manager)
{
    const struct proxy *own = &options->proxy;
    return own->http_server_name || own->socks_server_name ? own : from_manager;
}
