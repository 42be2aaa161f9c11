/* The operation behind boinccmd --gpu, which suspends a card or sets how many tasks it runs. */
#include "client/control/operations.h"

enum { CARD_JOBS_MOST = 64 };

/* The card that the request names, as "0" or "NVIDIA:0", or NULL with the call's error set. */
static const struct device *find_card(struct call *call)
{
    const struct devices *devices = &call->client->machine.devices;
    const char *given = xml_child_text(call->request, "name");
    const struct device *found = NULL;
    struct buf known = { 0 };
    int matches = 0;
    bool left_out = false;
    for (size_t i = 0; i < devices->count; i++) {
        const struct device *device = &devices->items[i];
        char *name = text_format("%s:%d", device->type, device->number);
        bool meant =
            text_compare_folded(name, given) == 0 || text_equal(strrchr(name, ':') + 1, given);
        left_out |= meant && !device->usable && !text_equal(device->type, "CPU");
        if (meant && device->usable) {
            found = device;
            matches++;
        }
        if (device->usable)
            buf_printf(&known, "%s%s", known.size ? ", " : "", name);
        free(name);
    }
    if (matches != 1)
        error_set(&call->error, ERR_NOT_FOUND,
                  matches      ? _("several GPUs have the number %.40s; choose from %.300s")
                  : left_out   ? _("GPU %.40s is left out; the log says why, and how to use it")
                  : known.size ? _("there is no GPU %.40s; choose from %.300s")
                               : _("there is no GPU %.40s: none is in use"),
                  given, buf_text(&known));
    buf_free(&known);
    return matches == 1 ? found : NULL;
}

bool handle_set_gpu(struct call *call)
{
    const struct device *card = find_card(call);
    if (!card)
        return false;
    struct card_terms terms = client_card_terms(call->client, card);
    const char *verb = xml_child_text(call->request, "verb");
    const char *value = xml_child_text(call->request, "value");
    bool switches = text_equal(verb, "suspend") || text_equal(verb, "resume");
    if (switches && *value)
        return error_set(
            &call->error, ERR_INVALID,
            _("only tasks takes a number; to suspend GPUs for a time, use --set_gpu_mode"));
    if (switches)
        terms.suspended = text_equal(verb, "suspend");
    else if (!text_equal(verb, "tasks") || !text_to_int(value, &terms.jobs) || terms.jobs < 0 ||
             terms.jobs > CARD_JOBS_MOST)
        return error_set(&call->error, ERR_INVALID,
                         _("tasks takes a count from 1 to %d, or 0 for what each app asks"),
                         CARD_JOBS_MOST);
    command_set_card(call->client, card, terms);
    return true;
}
