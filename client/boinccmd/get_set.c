/* --get and --set, which show and change the daemon's settings by name. */
#include "client/boinccmd/command.h"

static void write_json(const struct xml_node *setting, struct buf *out)
{
    const char *type = xml_child_text(setting, "type"), *value = xml_child_text(setting, "value");
    json_open(out, NULL, '{');
    json_text(out, "name", xml_child_text(setting, "name"));
    if (text_equal(type, "list")) {
        json_open(out, "value", '[');
        XML_EACH (node, setting)
            if (xml_is(node, "value"))
                json_text(out, NULL, node->text);
        json_close(out, ']');
    } else if (text_equal(type, "switch")) {
        json_bool(out, "value", xml_child_flag(setting, "value"));
    } else if (text_equal(type, "text")) {
        json_text(out, "value", value);
    } else {
        shape_write_number("value", value, text_equal(type, "real"), out);
    }
    json_text(out, "source", xml_child_text(setting, "source"));
    json_text(out, "help", xml_child_text(setting, "help"));
    json_bool(out, "has_effect", !xml_child_flag(setting, "inert"));
    json_close(out, '}');
}

static void write_text(const struct xml_node *setting, struct buf *out)
{
    const char *source = xml_child_text(setting, "source");
    size_t count = 0;
    add_printable(out, "%s = ", xml_child_text(setting, "name"));
    XML_EACH (node, setting)
        if (xml_is(node, "value") && text_equal(xml_child_text(setting, "type"), "real"))
            buf_printf(out, "%.15g", xml_child_number(setting, "value"));
        else if (xml_is(node, "value"))
            add_printable(out, "%s%s", count++ ? "," : "", node->text);
    add_printable(out, text_equal(source, "default") ? "  (%s" : _("  (from %s"), _(source));
    if (xml_child_flag(setting, "inert"))
        add_printable(out, _("; no effect: %s"), _(xml_child_text(setting, "help")));
    if (xml_child_flag(setting, "at_start"))
        buf_puts(out, _("; applies when the daemon starts"));
    buf_puts(out, ")\n");
}

static const struct xml_node *call_and_show(struct command_run *run, const char *operation,
                                            bool all)
{
    const struct xml_node *settings = run_call(run, operation, "settings");
    bool json = run->invocation->json;
    buf_puts(&run->out, json && all ? "{\"settings\":[" : "");
    XML_EACH (setting, settings)
        (json ? write_json : write_text)(setting, &run->out);
    buf_puts(&run->out, json && all ? "]}" : "");
    return settings;
}

bool perform_get(struct command_run *run)
{
    const char *name = run->invocation->arguments[0];
    xml_text(&run->rpc.arguments, "name", name);
    return call_and_show(run, "get_settings", text_is_empty(name)) != NULL;
}

bool perform_set(struct command_run *run)
{
    const char *given = run->invocation->arguments[0], *equals = strchr(given, '=');
    char *name = xstrndup(given, (size_t)(equals - given));
    xml_text(&run->rpc.arguments, "name", name);
    xml_text(&run->rpc.arguments, "value", equals + 1);
    free(name);
    const struct xml_node *settings = call_and_show(run, "set_setting", false);
    if (settings && text_equal(xml_child_text(settings->child, "source"), "command line"))
        return error_set(&run->error, ERR_REFUSED,
                         _("the value is stored, but the daemon's command line overrides it"));
    return settings != NULL;
}
