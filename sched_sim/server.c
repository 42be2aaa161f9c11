/* An emulated scheduler: whether it answers, what it acknowledges, and its limits. */
#include "sched_sim/world.h"

enum { JOBS_A_REPLY_MOST = 200000 };

static long within(long most, int limit, long taken)
{
    return limit && limit - taken < most ? limit - taken : most;
}

static long jobs_allowed(const struct world *world, struct site *site, size_t acknowledged)
{
    const struct sim_project *spec = site->spec;
    if (world->conditions.existing_jobs_only || !site->has_work.up)
        return 0;
    if (world->now >= site->day_start + DAY) {
        site->day_start = world->now;
        site->sent_today = 0;
    }
    long most = within(JOBS_A_REPLY_MOST, spec->max_jobs_per_rpc, 0);
    most = within(most, spec->max_jobs_per_day, site->sent_today);
    return within(most, spec->max_jobs_in_progress,
                  (long)(index_count(&site->project->tasks) - acknowledged));
}

static struct reply *make_reply(struct world *world, struct site *site)
{
    struct project *project = site->project;
    struct reply *reply = reply_new(project);
    strings_copy(&reply->no_apps, &project->no_apps);
    reply->non_cpu_intensive = project->sched.background;
    reply->request_delay = site->spec->request_delay;
    LIST_EACH (task, &project->reportable, struct task, link) {
        if (reply->acks.count == project->contact.reported)
            break;
        strings_add(&reply->acks, task->name);
        jobs_settle(world, task, true);
    }
    if (site->spec->aborts_late_jobs)
        INDEX_EACH (task, &project->tasks, struct task)
            if (task->job.deadline < world->now)
                strings_add(&reply->aborts, task->name);
    long sent = dispatch_jobs(world, site, reply, jobs_allowed(world, site, reply->acks.count));
    site->sent_today += (int)sent;
    site->tally.jobs_fetched += sent;
    site->tally.rpcs++;
    site->tally.report_rpcs += project->contact.purpose == PURPOSE_REPORT;
    return reply;
}

static void answer(struct world *world, struct alarm *alarm)
{
    struct site *site = OWNER(alarm, struct site, answer);
    struct event event = { .kind = EVENT_REPLY, .project = site->project, .reply = NULL };
    phase_advance(&site->available, world->now - site->sampled_at);
    phase_advance(&site->has_work, world->now - site->sampled_at);
    site->sampled_at = world->now;
    if (site->available.up) {
        event.reply = make_reply(world, site);
    } else {
        site->tally.failed_rpcs++;
        error_set(&event.error, ERR_PROJECT_DOWN, _("The project is down"));
    }
    client_post(world->client, &event);
}

void server_call(void *self, struct project *project)
{
    struct world *world = self;
    struct site *site = world_site(world, project);
    if (world->first_request_count < FIRST_REQUESTS)
        world->first_requests[world->first_request_count++] =
            (struct logged_request){ site, world->now - world->start, project->contact.order };
    site->disk_offered = greater(client_disk_offered(world->client), 0);
    site->answer.ring = answer;
    world_set_alarm(world, &site->answer, site->spec->rpc_seconds);
}

void server_hang_up(void *self, struct project *project)
{
    struct world *world = self;
    struct site *site = world_site(world, project);
    struct event event = { .kind = EVENT_REPLY, .project = project, .reply = NULL };
    if (!site->answer.node.place)
        return;
    heap_remove(&world->alarms, &site->answer.node);
    error_set(&event.error, ERR_CANCELLED, _("cancelled"));
    client_post(world->client, &event);
}
