/* Finds settings that are each sound, and that defeat each other. Only --check_config asks. */
#include "client/config/prices.h"

static void complain_if(struct log *log, const char *file, bool holds, const char *text)
{
    if (holds)
        log_say(log, LOG_ALERT, NULL, "%s: %s", file, message_of(text).text);
}

static void check_options(struct log *log, const struct options *options)
{
    const struct proxy *proxy = &options->proxy;
    int usual_per_project = 2;
    complain_if(log, OPTIONS_FILE, options->no_gpus && options->use_all_gpus,
                N_("use_all_gpus does nothing, since no_gpus is set"));
    complain_if(log, OPTIONS_FILE,
                options->no_priority_change &&
                    (options->process_priority >= 0 || options->process_priority_special >= 0),
                N_("the priorities of tasks do nothing, since no_priority_change is set"));
    complain_if(log, OPTIONS_FILE,
                options->max_file_xfers_per_project > options->max_file_xfers &&
                    options->max_file_xfers_per_project != usual_per_project,
                N_("max_file_xfers_per_project cannot be reached, since max_file_xfers is lower"));
    complain_if(log, OPTIONS_FILE,
                (proxy->use_http_proxy && !proxy->http_server_name) ||
                    (proxy->use_socks_proxy && !proxy->socks_server_name),
                N_("a proxy is to be used, and its server has no name"));
}

/* A web site's preferences are not the user's to mend here, so a conflict counts only if the
 * override file has a part in it. */
static void check_prefs(struct log *log, const struct prefs *prefs, const struct prefs *server)
{
#define IS_OWN(member) (prefs->member != server->member)
    double total = 0;
    fs_free_space(".", &total);
    complain_if(log, OVERRIDE_FILE,
                !prefs->run_if_user_active && prefs->run_gpu_if_user_active &&
                    IS_OWN(run_gpu_if_user_active),
                N_("run_gpu_if_user_active does nothing, since run_if_user_active is 0"));
    complain_if(
        log, OVERRIDE_FILE,
        !prefs->run_if_user_active && prefs->suspend_if_no_recent_input > 0 &&
            prefs->suspend_if_no_recent_input <= prefs->idle_time_to_run &&
            (IS_OWN(run_if_user_active) || IS_OWN(suspend_if_no_recent_input) ||
             IS_OWN(idle_time_to_run)),
        N_("nothing will ever run: suspend_if_no_recent_input begins before idle_time_to_run is "
           "over, and run_if_user_active is 0"));
    complain_if(log, OVERRIDE_FILE,
                prefs->daily_xfer_limit_mb > 0 && !prefs->daily_xfer_period_days &&
                    (IS_OWN(daily_xfer_limit_mb) || IS_OWN(daily_xfer_period_days)),
                N_("daily_xfer_limit_mb does nothing without daily_xfer_period_days"));
    complain_if(log, OVERRIDE_FILE,
                total > 0 && prefs->disk_min_free_gb * (1 << 30) >= total &&
                    IS_OWN(disk_min_free_gb),
                N_("no task will be fetched, since disk_min_free_gb is more than the whole disk"));
#undef IS_OWN
}

static void check_own(struct log *log, const struct settings *settings)
{
    struct settings usual = settings_default();
    const struct own_settings *own = &settings->own;
    complain_if(log, OWN_FILE,
                (own->max_price != 0 || own->cheapest_hours > 0) && !fs_exists(PRICES_FILE),
                N_("max_price and cheapest_hours need prices.csv, and there is none"));
    complain_if(
        log, OWN_FILE,
        own->quiet_start_hour == own->quiet_end_hour &&
            (own->quiet_use_gpus || own->quiet_ncpus_pct != usual.own.quiet_ncpus_pct),
        N_("the limits of the quiet hours do nothing, since these begin and end at the same hour"));
    complain_if(log, OWN_FILE,
                !settings->prefs.run_on_batteries &&
                    own->min_battery_pct != usual.own.min_battery_pct,
                N_("min_battery_pct does nothing, since run_on_batteries is 0"));
    settings_free(&usual);
}

/* Settings may be written before any project is attached, and then no URL is in doubt. */
static void check_url(struct log *log, const struct client *client, const char *file,
                      const char *url)
{
    EACH_PROJECT (project, client)
        if (project_has_url(project, url))
            return;
    if (client_project_count(client))
        log_say(log, LOG_ALERT, NULL, _("%s: no attached project has the URL %s"), file, url);
}

static void check_urls(struct log *log, const struct client *client,
                       const struct settings *settings)
{
    const struct strings *lists[] = { &settings->plain_http, &settings->unwatched,
                                      &settings->unconfined };
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            check_url(log, client, OWN_FILE, lists[list]->items[i]);
    for (size_t i = 0; i < settings->overrides.exclusion_count; i++)
        check_url(log, client, OPTIONS_FILE, settings->overrides.exclusions[i].url);
}

static void check_app_config(struct log *log, const struct project *project,
                             const struct app_config *config)
{
    for (size_t i = 0; config && config->project_max_concurrent && i < config->app_count; i++)
        if (config->apps[i].max_concurrent > config->project_max_concurrent)
            log_say(log, LOG_ALERT, NULL,
                    _("projects/%s/%s: the max_concurrent of %s cannot be reached, since "
                      "project_max_concurrent is lower"),
                    project->escaped, APP_CONFIG_FILE, text_or_empty(config->apps[i].name));
}

void config_check_conflicts(struct log *log, const struct client *client,
                            const struct settings *settings)
{
    check_options(log, &settings->options);
    check_prefs(log, &settings->prefs, &settings->server_prefs);
    check_own(log, settings);
    check_urls(log, client, settings);
    EACH_PROJECT (project, client)
        check_app_config(log, project, overrides_find(&settings->overrides, project->url));
}
