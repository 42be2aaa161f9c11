/* Stores changes of settings, and has set_setting and set_settings, which make them. */
#include "client/control/changes.h"

#include "client/control/server.h"

static void free_changes(void *changes)
{
    changes_free(changes);
    free(changes);
}

static bool store_changes(struct async_op *async_op)
{
    const struct changes *changes = async_op->data;
    struct strings paths = { 0 }, texts = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < changes->count; i++) {
        struct buf text = { 0 };
        if (strings_contain(&paths, changes->items[i].path))
            continue;
        ok = config_load(changes->items[i].path, &text, &async_op->error) &&
             changes_edit(changes, changes->items[i].path, &text, &async_op->error);
        strings_add(&paths, changes->items[i].path);
        strings_add(&texts, buf_text(&text));
        buf_free(&text);
    }
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = !*texts.items[i] ||
             (fs_make_parents(paths.items[i], &async_op->error) &&
              fs_replace(paths.items[i], texts.items[i], strlen(texts.items[i]), &async_op->error));
    strings_free(&paths);
    strings_free(&texts);
    return ok;
}

/* The reply has each named setting as it now stands, which a flag may keep from what was stored. */
static void apply_changes(struct async_op *async_op, struct call *call)
{
    const struct changes *changes = async_op->data;
    struct setting setting;
    struct error unused;
    call->hooks->reconfigure(call->hooks->context);
    call->hooks->catch_up(call->hooks->context, false);
    for (size_t i = 0; i < changes->count; i++)
        if (setting_find(changes->items[i].place.name, &setting, &unused))
            settings_write(call, &setting);
}

struct changes *call_changes(struct call *call)
{
    struct async_op *async_op = call_async_op(call, store_changes);
    async_op->finish = apply_changes;
    async_op->free_data = free_changes;
    return async_op->data = NEW(struct changes);
}

bool handle_set_settings(struct call *call)
{
    return changes_read_settings(call_changes(call), call->request, call->language, &call->error);
}
