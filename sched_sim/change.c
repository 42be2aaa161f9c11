/* Applies one --set NAME=VALUE to a scenario. */
#include "client/config/config.h"
#include "sched_sim/scenario.h"

#define SHARE_PREFIX "share:"

static bool set_share(struct project *project, const char *value, struct error *error)
{
    double share = 0;
    if (!text_to_real(value, &share) || share < 0)
        return error_set(error, ERR_INVALID, _("a share must be a number that is at least 0"));
    project->user_share = share; /* which wins over the project's and the account manager's */
    return true;
}

static bool set(struct scenario *scenario, struct settings *settings, const char *name,
                const char *value, struct error *error)
{
    struct setting setting;
    if (setting_find(name, &setting, error)) {
        /* The emulated host is never in use, so a limit also sets its "not in use" (niu_) form. */
        char *twin = text_format("niu_%s", name);
        bool ok =
            setting_set(&setting, settings, value, error) &&
            (!setting_find(twin, &setting, error) || setting_set(&setting, settings, value, error));
        free(twin);
        return ok;
    }
    const char *title = name + (text_starts(name, SHARE_PREFIX) ? strlen(SHARE_PREFIX) : 0);
    EACH_PROJECT (project, scenario->client)
        if (text_compare_folded(project_title(project), title) == 0 ||
            text_equal(project->url, title))
            return set_share(project, value, error);
    if (title != name)
        return error_set(error, ERR_NOT_FOUND, _("no attached project is called \"%.200s\""),
                         title);
    return error_set(error, ERR_NOT_FOUND,
                     _("\"%.100s\" is not a preference, an option, or share:PROJECT"), name);
}

bool scenario_change(struct scenario *scenario, struct settings *settings, const char *change,
                     struct error *error)
{
    const char *equals = strrchr(change, '=');
    char *name = xstrndup(change, equals ? (size_t)(equals - change) : 0);
    bool ok = equals && equals[1] ? set(scenario, settings, name, equals + 1, error)
                                  : error_set(error, ERR_INVALID, _("NAME=VALUE is expected"));
    free(name);
    return ok || error_wrap(error, "%.100s", change);
}
