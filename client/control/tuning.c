/* get_tuning, from which boinccmd --tuning and the page show what the tuner has found. */
#include "client/control/operations.h"

static const char *state_of(const struct version *version, const struct tuning *tuning)
{
    return !tuning || !version->tuning.of_device ? "off"
           : tuning->trial.is_on                 ? "trying"
           : tuner_is_settled(tuning)            ? "settled"
                                                 : "learning";
}

static void write_findings(const struct tuning *tuning, struct buf *out)
{
    struct tuning_point chosen = tuner_point(tuning, tuning->choice.tasks);
    if (tuning->base) {
        xml_int(out, "tasks", tuning->choice.tasks ? tuning->choice.tasks : tuning->base);
        xml_int(out, "untuned_tasks", tuning->base);
    }
    xml_real(out, "gain", chosen.gain);
    xml_real(out, "error", chosen.gain * chosen.error);
    xml_flag(out, "reserves_cpus", tuning->choice.reserves);
    xml_flag(out, "placed", tuning->choice.placed);
    if (tuning->placement_gain > 0)
        xml_real(out, "placement_gain", tuning->placement_gain);
    xml_real(out, "run_time", tuning->experience);
    for (const struct tuning_point *point = tuning->curve; point < tuning->curve + tuning->points;
         point++) {
        xml_open(out, "point");
        xml_int(out, "tasks", point->tasks);
        xml_real(out, "gain", point->gain);
        xml_real(out, "error", point->gain * point->error);
        xml_close(out, "point");
    }
}

/* `tuning` is NULL for a version that is not tuned at all. */
static void write_tuning(const struct call *call, const struct version *version,
                         const struct tuning *tuning)
{
    struct buf *out = call->out, summary = { 0 };
    struct strings notes = tuning_notes(version, tuning);
    tuning_describe(version, tuning, &summary);
    xml_open(out, "app");
    xml_text(out, "project", project_title(version->project));
    xml_text(out, "project_url", version->project->url);
    xml_text(out, "app_name", version->app_name);
    xml_int(out, "version_num", version->version_num);
    xml_text(out, "plan_class", version->plan_class);
    xml_text(out, "resource", call->client->workload.resources[version->queue.resource].name);
    xml_text(out, "device", tuning ? tuning->device : NULL);
    xml_text(out, "state", state_of(version, tuning));
    call_write_message(call, out, "summary", summary.data);
    for (size_t i = 0; i < notes.count; i++)
        call_write_message(call, out, "note", notes.items[i]);
    xml_real(out, "cpus_a_task", version->queue.cpus);
    if (tuning)
        write_findings(tuning, out);
    xml_close(out, "app");
    strings_free(&notes);
    buf_free(&summary);
}

bool handle_get_tuning(struct call *call)
{
    xml_flag(call->out, "enabled", call->client->settings.own.tuning);
    EACH_QUEUE (queue, &call->client->workload) {
        const struct version *version = OWNER(queue, struct version, queue);
        if (!version->tuning.of_device && version->tasks)
            write_tuning(call, version, NULL);
        LIST_EACH (tuning, &version->tuning.kinds, struct tuning, link)
            if (tuning_is_shown(version, tuning))
                write_tuning(call, version, tuning);
    }
    return true;
}
