/* Stores changes of settings, and has set_setting and set_settings, which make them. */
#include "client/control/changes.h"

#include "client/control/server.h"

enum { CHANGES_MOST = 200 };

static void changes_free(void *data)
{
    struct changes *changes = data;
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].path);
        free(changes->items[i].key);
        strings_free(&changes->items[i].values);
    }
    free(changes->items);
    free(changes);
}

/* Gives the new text of the file that the change at `first` is the first to name. */
static bool edit_file(const struct changes *changes, size_t first, struct buf *text,
                      struct error *error)
{
    const char *path = changes->items[first].path, *root = changes->items[first].place.root;
    if (!config_load(path, text, error))
        return false;
    if (text->size && !config_is_sound(text, root, error))
        return error_wrap(error, _("%s must be mended first"), path);
    for (size_t i = first; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (text_equal(change->path, path) && (text->size || change->values.count))
            config_edit(text, &change->place, &change->values);
    }
    return !text->size || config_is_sound(text, root, error);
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
        ok = edit_file(changes, i, &text, &async_op->error);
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

struct change *call_change(struct call *call, const char *path, struct config_place place)
{
    struct async_op *async_op = call->exchange->async_op;
    if (!async_op) {
        async_op = call_async_op(call, store_changes);
        async_op->finish = apply_changes;
        async_op->data = NEW(struct changes);
        async_op->free_data = changes_free;
    }
    struct changes *changes = async_op->data;
    struct change *change = ARRAY_ADD(changes->items, changes->count);
    change->path = xstrdup(path);
    text_set(&change->key, place.key);
    change->place = place;
    change->place.key = change->key;
    return change;
}

char *call_setting_value(struct call *call, const struct setting *setting, const char *typed)
{
    const struct field *field = setting->field;
    bool is_number = field->type == FIELD_REAL || field->type == FIELD_INT;
    char *text = is_number ? call_typed_number(call, typed) : xstrdup(typed), *value = NULL;
    struct settings trial = { 0 };
    const void *record = (char *)&trial + setting->family->offset;
    if (text && setting_set(setting, &trial, text, &call->error))
        value = field->type == FIELD_REAL ? text_format("%.15g", FIELD_VALUE(double, field, record))
                : field->type == FIELD_INT  ? text_format("%d", FIELD_VALUE(int, field, record))
                : field->type == FIELD_BOOL ? text_format("%d", FIELD_VALUE(bool, field, record))
                                            : xstrdup(text);
    settings_free(&trial);
    free(text);
    return value;
}

/* A list's items are separated by commas. */
static bool change_setting(struct call *call, const struct xml_node *wish)
{
    struct setting setting;
    if (!setting_find(xml_child_text(wish, "name"), &setting, &call->error))
        return false;
    const struct family *family = setting.family;
    struct change *change = call_change(call, family->file,
                                        (struct config_place){ .root = family->root,
                                                               .section = family->part,
                                                               .name = setting.guide->name });
    for (const char *at = xml_child_text(wish, "value"); *at; at += *at == ',') {
        char *item = xstrndup(at, strcspn(at, setting.field->type == FIELD_STRINGS ? "," : ""));
        at += strlen(item);
        char *value = call_setting_value(call, &setting, text_trim(item));
        free(item);
        if (!value)
            return false;
        *ARRAY_ADD(change->values.items, change->values.count) = value;
    }
    return true;
}

bool handle_set_setting(struct call *call)
{
    return change_setting(call, call->request);
}

bool handle_set_settings(struct call *call)
{
    int count = 0;
    XML_EACH (wish, call->request) {
        if (!xml_is(wish, "setting"))
            continue;
        if (++count > CHANGES_MOST)
            return error_set(&call->error, ERR_INVALID,
                             _("at most %d settings can be changed at once"), CHANGES_MOST);
        if (!(is_setting_group(xml_child_text(wish, "name")) ? call_change_group
                                                             : change_setting)(call, wish))
            return false;
    }
    return true;
}
