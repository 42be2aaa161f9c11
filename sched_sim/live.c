/* A scenario from the data directory of a client, which may be running. */
#include "client/config/config.h"
#include "client/host/host.h"
#include "client/store/store.h"
#include "sched_sim/past.h"

static void add_cards(struct scenario *scenario, const struct strings *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        char *rest = NULL;
        int number = (int)strtol(lines->items[i], &rest, 10);
        double peak_flops = strtod(rest, &rest);
        scenario_add_gpu(scenario, rest + strspn(rest, " "), number, peak_flops);
    }
}

static void describe_from_database(struct scenario *scenario)
{
    struct client *client = scenario->client;
    struct host_info info = system_describe();
    strings_free(&info.platforms);
    client_describe_host(client, &info);
    EACH_PROJECT (project, client) {
        struct sim_project *added = scenario_add_project(scenario, project);
        INDEX_EACH (app, &project->apps, struct app)
            scenario_add_app(added, app);
    }
    add_cards(scenario, &client->machine.cards_used);
}

static void warn(void *context, const struct error *problem)
{
    log_say(((struct scenario *)context)->log, LOG_ALERT, NULL, "%s", problem->text);
}

bool scenario_read_live(struct scenario *scenario, struct config *config, struct error *error)
{
    struct state_hooks hooks = { scenario, scenario_read_tags, .problem = warn };
    if (fs_exists(STORE_FILE)) {
        if (!store_read_only(scenario->client, error))
            return false;
        describe_from_database(scenario);
        if (!store_read_only_history(past_take_finished, scenario, error))
            return false;
    } else if (!fs_exists("client_state.xml")) {
        return error_set(error, ERR_NOT_FOUND, _("it holds neither %s nor client_state.xml"),
                         STORE_FILE);
    } else if (!state_read(scenario->client, "client_state.xml", &hooks, error)) {
        return false;
    }
    for (size_t i = 0; i < scenario->project_count; i++) {
        config_review_account(config, scenario->client, scenario->projects[i].project);
        past_read_job_log(scenario, &scenario->projects[i]);
    }
    struct host_info *info = &scenario->client->machine.info;
    info->d_free = fs_free_space(".", &info->d_total);
    return true;
}
