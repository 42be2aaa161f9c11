/* The operations on the other hosts that this daemon manages. None gives out a password. */
#include "client/control/server.h"
#include "client/fleet/fleet.h"

static void on_done(void *context, const struct buf *reply, const struct error *error)
{
    struct async_op *async_op = context;
    buf_add(&async_op->reply, reply->data, reply->size);
    async_op->error = *error;
    async_op_end(async_op, !error->code);
}

/* The call is answered when the fleet has the outcome. */
static struct fleet_caller wait_for_fleet(struct call *call)
{
    return (struct fleet_caller){ on_done, call_async_op(call, NULL), call->language };
}

static bool has_fleet(struct call *call)
{
    return call->control->fleet ||
           error_set(&call->error, ERR_INVALID, _("this daemon manages no other hosts"));
}

bool handle_get_hosts(struct call *call)
{
    return has_fleet(call) &&
           fleet_write(call->control->fleet, xml_child_text(call->request, "address"),
                       call->language, call->out, &call->error);
}

bool handle_add_host(struct call *call)
{
    struct fleet_wish wish = { xml_child_text(call->request, "address"),
                               xml_child_text(call->request, "password"),
                               xml_child_flag(call->request, "unencrypted") };
    return has_fleet(call) &&
           fleet_add(call->control->fleet, &wish, wait_for_fleet(call), &call->error);
}

bool handle_remove_host(struct call *call)
{
    return has_fleet(call) &&
           fleet_remove(call->control->fleet, xml_child_text(call->request, "address"),
                        wait_for_fleet(call), &call->error);
}

bool handle_call_host(struct call *call)
{
    return has_fleet(call) &&
           fleet_call(call->control->fleet, xml_child_text(call->request, "address"),
                      xml_child_text(call->request, "request"), wait_for_fleet(call), &call->error);
}

bool handle_act_on_hosts(struct call *call)
{
    if (!has_fleet(call))
        return false;
    struct strings addresses = { 0 };
    XML_EACH (node, call->request)
        if (xml_is(node, "address"))
            strings_add(&addresses, node->text);
    int64_t number =
        fleet_act(call->control->fleet, &addresses, xml_child_text(call->request, "request"),
                  call->language, &call->error);
    strings_free(&addresses);
    xml_int(call->out, "number", number);
    return number != 0;
}

bool handle_update_projects(struct call *call)
{
    EACH_PROJECT (project, call->client)
        command_update(call->client, project);
    return true;
}
