#include "tests/unit/policy/arrange.h"

struct project *join(struct stage *stage, const char *name, double share, double rec)
{
    struct project *project = stage_attach(stage, name, share);
    project->sched.no_new_work = true;
    project->sched.rec = rec;
    stage_reply(stage, project, NULL);
    return project;
}

struct task *queue_jobs(struct stage *stage, struct project *project, int count,
                        struct job_spec spec)
{
    char *first = text_format("task%d", stage->jobs_made + 1);
    command_update(stage->client, project);
    stage_settle(stage);
    answer(stage, project, count, spec);
    struct task *task = INDEX_FIND(&project->tasks, first, struct task);
    free(first);
    return task;
}

void open_fetch(struct stage *stage)
{
    for (size_t i = 0; i < client_project_count(stage->client); i++)
        command_no_new_work(stage->client, client_project(stage->client, i), false);
    stage_settle(stage);
}

void reconfigure(struct stage *stage)
{
    struct settings settings = stage->client->settings;
    stage->client->settings = (struct settings){ 0 };
    client_configure(stage->client, &settings);
    stage_settle(stage);
}

struct app_config *add_app_config(struct stage *stage, const struct project *project)
{
    struct overrides *overrides = &stage->client->settings.overrides;
    struct app_config *config = ARRAY_ADD(overrides->configs, overrides->config_count);
    config->url = xstrdup(project->url);
    return config;
}

void exclude_gpu(struct stage *stage, const struct project *project, int device)
{
    struct overrides *overrides = &stage->client->settings.overrides;
    *ARRAY_ADD(overrides->exclusions, overrides->exclusion_count) =
        (struct gpu_exclusion){ .url = xstrdup(project->url), .device_num = device };
    reconfigure(stage);
}

bool is_called(const struct stage *stage, const struct project *project)
{
    return stage_has(stage, CALL_SCHEDULER, project);
}

double asked(const struct stage *stage, const struct project *project, int resource)
{
    return is_called(stage, project) ? project->contact.order.resources[resource].seconds : 0;
}

void answer(struct stage *stage, struct project *project, int count, struct job_spec spec)
{
    struct reply *reply = reply_new(project);
    LIST_EACH (task, &project->reportable, struct task, link)
        if (reply->acks.count < project->contact.reported)
            strings_add(&reply->acks, task->name);
    while (count-- > 0)
        stage_offer(stage, reply, spec);
    stage_reply(stage, project, reply);
}

int running(const struct project *project)
{
    int count = 0;
    INDEX_EACH (task, &project->tasks, struct task)
        count += task->job.running;
    return count;
}

struct task *a_running_task(const struct project *project)
{
    INDEX_EACH (task, &project->tasks, struct task)
        if (task->job.running)
            return task;
    ck_abort_msg("no task of %s runs", project_title(project));
    return NULL;
}
