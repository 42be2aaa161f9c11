/* Trickle messages, which pass between a running app and its project in scheduler requests and
 * replies. */
#include "client/core/tasks/tasks.h"

void trickle_on_message(struct client *client, struct task *task)
{
    struct project *project = task->project;
    project->has_trickles = project->fresh_trickles = true;
    if (!project->pending)
        project->pending = PURPOSE_TRICKLE;
    record_changed(client, &project->record);
    TRACE(client, trickle_debug, project, "[trickle] %s: a message for the project", task->name);
}

void trickle_take_reply(struct client *client, struct project *project, const struct reply *reply)
{
    if (reply->message_ack)
        project->has_trickles = project->fresh_trickles;
    for (size_t i = 0; i < reply->trickle_count; i++) {
        const struct trickle *trickle = &reply->trickles[i];
        struct task *task = INDEX_FIND(&project->tasks, trickle->task, struct task);
        bool deliverable = task && task->slot != NO_SLOT && task->state < TASK_COLLECTING;
        if (deliverable) {
            char *name = text_format("trickle_down_%d", trickle->time);
            client->ports.run.deliver(client->ports.run.self, task, name, trickle->body);
            free(name);
        }
        TRACE(client, trickle_debug, project, "[trickle] %s: a message from the project%s",
              trickle->task, deliverable ? "" : " is dropped, as the task has no slot");
    }
}
