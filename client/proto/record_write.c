/* Writes the parts that scheduler requests, GUI RPC and client_state.xml have in common. */
#include "client/proto/proto.h"

enum { STDERR_OUT_LIMIT = 65000 }; /* a server drops a longer one whole */

/* The server keeps these bytes as they are, and some projects parse them, so they are not escaped.
 * Only what would end the element early is changed. */
static void add_verbatim(struct buf *out, const char *text)
{
    static const char *const breakers[] = { "]]>", "</stderr_out", "</stderr_txt" };
    while (*text) {
        bool breaks = false;
        for (size_t i = 0; (*text == ']' || *text == '<') && i < COUNT(breakers); i++)
            breaks |= text_starts(text, breakers[i]);
        if ((unsigned char)*text < ' ' && *text != '\n' && *text != '\t')
            text++;
        else
            text += text_add_character(out, text);
        if (breaks)
            buf_putc(out, ' ');
    }
}

/* If the output is too long, its end is kept, from the start of a UTF-8 character. */
void stderr_out_write(const struct task *task, const char *version, struct buf *out)
{
    xml_open(out, "stderr_out");
    size_t start = out->size;
    if (version)
        xml_text(out, "core_client_version", version);
    buf_puts(out, "<![CDATA[\n");
    if (task->message) {
        xml_open(out, "message");
        add_verbatim(out, task->message);
        xml_close(out, "message");
    }
    if (task->stderr_text) {
        struct buf text = { 0 };
        add_verbatim(&text, task->stderr_text);
        size_t used = out->size - start + 64,
               room = used < STDERR_OUT_LIMIT ? STDERR_OUT_LIMIT - used : 0;
        const char *tail = buf_text(&text) + (text.size > room ? text.size - room : 0);
        while ((*tail & 0xc0) == 0x80)
            tail++;
        buf_printf(out, "<stderr_txt>\n%s\n</stderr_txt>\n", tail);
        buf_free(&text);
    }
    buf_puts(out, "]]>\n");
    xml_close(out, "stderr_out");
}

char *elements_text(const struct xml_node *parent, const char *const *names)
{
    struct buf text = { 0 };
    XML_EACH (node, parent)
        if (xml_name_is_listed(names, node->name))
            xml_tree(&text, node);
    return text.data;
}

void day_prefs_write(const struct prefs *prefs, const char *element, struct buf *out)
{
    for (int i = 0; i < WEEKDAYS; i++) {
        const struct day_prefs *day = &prefs->days[i];
        if (!day->has_tasks && !day->has_network)
            continue;
        xml_open(out, element);
        xml_int(out, "day_of_week", i);
        if (day->has_tasks) {
            xml_real(out, "start_hour", day->tasks.start);
            xml_real(out, "end_hour", day->tasks.end);
        }
        if (day->has_network) {
            xml_real(out, "net_start_hour", day->network.start);
            xml_real(out, "net_end_hour", day->network.end);
        }
        xml_close(out, element);
    }
}

void prefs_write(const struct prefs *prefs, struct buf *out)
{
    xml_open(out, "global_preferences");
    for (const struct field *field = prefs_fields; field->name; field++)
        if (prefs->max_cpus || field->offset != offsetof(struct prefs, max_cpus))
            fields_write((const struct field[]){ *field, { 0 } }, TO_SERVER, prefs, out);
    xml_int(out, "override_file_present", prefs->override_file_present);
    day_prefs_write(prefs, "day_prefs", out);
    xml_close(out, "global_preferences");
}

static void write_named(const char *element, const char *name, double value, struct buf *out)
{
    xml_open(out, element);
    xml_text(out, "name", name);
    xml_real(out, "value", value);
    xml_close(out, element);
}

void backoff_xml_write(const struct client *client, const struct project *project, int resource,
                       struct buf *out)
{
    const struct project_resource *rsc = &project->sched.rsc[resource];
    const char *name = client->workload.resources[resource].name;
    write_named("rsc_backoff_time", name, client_wall_time(client, rsc->backoff_until), out);
    write_named("rsc_backoff_interval", name, rsc->backoff_interval, out);
}

void file_refs_write(const struct file_refs *refs, struct buf *out)
{
    for (size_t i = 0; i < refs->count; i++) {
        xml_open(out, "file_ref");
        xml_text(out, "file_name", refs->items[i].file->name);
        fields_write(file_ref_fields, IN_GUI, &refs->items[i], out);
        xml_close(out, "file_ref");
    }
}

void version_write(const struct version *version, unsigned view, struct buf *out)
{
    struct version shown = view == FROM_SERVER ? *version : version_in_force(version);
    xml_open(out, "app_version");
    fields_write(version_fields, view, &shown, out);
    if (shown.gpu_type)
        fields_write_in("coproc", gpu_use_fields, EVERYWHERE, &shown, out);
    if (view != TO_SERVER)
        file_refs_write(&version->files, out);
    xml_close(out, "app_version");
}

void workunit_write(const struct task *task, unsigned view, struct buf *out)
{
    xml_open(out, "workunit");
    fields_write(workunit_fields, view, &task->workunit, out);
    xml_int(out, "version_num", task->version->version_num);
    if (view == FROM_SERVER)
        buf_puts(out, text_or_empty(task->workunit.unparsed_xml));
    file_refs_write(&task->workunit.inputs, out);
    xml_close(out, "workunit");
}
