/* Lets managers show a task's graphics.
 *
 * A manager runs the graphics app as the desktop's user, and that program reads init_data.xml in
 * the slot. The science app reads the account's key there when it starts. Once it has, the file is
 * replaced by one that holds no secret, and that the daemon's group may read. */
#include "client/proto/proto.h"
#include "client/run/process.h"

#define KEPT_FILE "gleaner_addresses" /* in the slot */
#define ADDRESS_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-:[]"

const struct graphics *run_graphics(const struct task *task)
{
    const struct process *process = task->process;
    return process ? &process->graphics : NULL;
}

/* A manager gives the URL to a browser and puts the address in a command, outside the app's
 * confinement. So only a web page and a plain address are passed on. */
static void take_addresses(struct graphics *graphics, const char *message)
{
    struct xml_reader *reader = NULL;
    const struct xml_node *root = xml_read_children(&reader, message);
    const char *url = xml_child_text(root, "web_graphics_url");
    const char *address = xml_child_text(root, "remote_desktop_addr");
    if (text_starts(url, "http://") || text_starts(url, "https://"))
        text_set(&graphics->web_url, url);
    if (*address && *address != '-' && !address[strspn(address, ADDRESS_CHARACTERS)])
        text_set(&graphics->remote_desktop, address);
    xml_reader_free(reader);
}

/* A container's wrapper names its web page only when it makes the container, which outlasts it. */
void graphics_read_kept(struct process *process)
{
    struct error ignored;
    if (!process->runtime->is_ruled_from_outside)
        return;
    char *path = text_format("%s/" KEPT_FILE, process->launch.directory);
    fs_read_head(path, CHANNEL_SIZE, &process->kept_addresses, &ignored);
    free(path);
}

void graphics_tick(struct process *process)
{
    char message[CHANNEL_SIZE];
    if (process->kept_addresses.size)
        take_addresses(&process->graphics, process->kept_addresses.data);
    buf_free(&process->kept_addresses);
    if (channel_receive(process->segment, CHANNEL_GRAPHICS_REPLY, message)) {
        take_addresses(&process->graphics, message);
        if (process->runtime->is_ruled_from_outside)
            app_messages_replace(process, KEPT_FILE, message);
    }
    /* The API sends a status only after it has read the file. */
    if (process->shows_graphics || !process->health.has_timer ||
        !graphics_app_of(process->task->version))
        return;
    struct buf text = { 0 };
    process->shows_graphics = true;
    process_write_init_data(process, &text);
    app_messages_replace(process, "init_data.xml", text.data);
    buf_free(&text);
}
