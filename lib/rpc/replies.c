/* What the records in BOINC's replies mean. */
#include "lib/rpc/rpc.h"

enum { EXECUTING = 1 };

int rpc_integer(const struct xml_node *record, const char *name)
{
    int value = 0;
    return text_to_int(xml_child_text(record, name), &value) ? value : 0;
}

const struct xml_node *rpc_project_with_url(const struct xml_node *list, const char *url)
{
    XML_EACH (project, list)
        if (xml_is(project, "project") && text_equal(xml_child_text(project, "master_url"), url))
            return project;
    return NULL;
}

const char *rpc_project_title(const struct xml_node *project)
{
    const char *name = xml_child_text(project, "project_name");
    return *name ? name : xml_child_text(project, "master_url");
}

const struct xml_node *rpc_record_of(const struct xml_node *project, const char *kind,
                                     const char *name)
{
    for (const struct xml_node *record = project ? project->next : NULL;
         record && !xml_is(record, "project"); record = record->next)
        if (xml_is(record, kind) && text_equal(xml_child_text(record, "name"), name))
            return record;
    return NULL;
}

enum task_stage rpc_task_stage(const struct xml_node *task)
{
    int state = rpc_integer(task, "state");
    if (rpc_integer(xml_child(task, "active_task"), "active_task_state") == EXECUTING)
        return STAGE_RUNNING;
    if (state <= RESULT_DOWNLOADED)
        return state == RESULT_DOWNLOADED ? STAGE_WAITING : STAGE_DOWNLOADING;
    return xml_child_flag(task, "ready_to_report") ? STAGE_TO_REPORT : STAGE_UPLOADING;
}

void rpc_write_message(const struct rpc *rpc, struct buf *out, const char *name,
                       const char *message)
{
    struct buf text = { 0 };
    message_show_line(&text, rpc->language ? rpc->language : translator.spoken, message);
    xml_text(out, name, text.data);
    buf_free(&text);
}
