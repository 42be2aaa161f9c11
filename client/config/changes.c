/* Reads what a request wants changed in the files that people keep, and changes their texts. The
 * files may be this host's, or those of a BOINC host that it manages. */
#include <math.h>

#include "client/config/private.h"

#define APP_ROOT "app_config"

enum { CHANGES_MOST = 200, GPU_TASKS_MOST = 64 };

struct change *changes_add(struct changes *changes, const char *path, struct config_place place)
{
    struct change *change = ARRAY_ADD(changes->items, changes->count);
    change->path = xstrdup(path);
    text_set(&change->key, place.key);
    change->place = place;
    change->place.key = change->key;
    return change;
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].path);
        free(changes->items[i].key);
        strings_free(&changes->items[i].values);
    }
    free(changes->items);
}

bool changes_edit(const struct changes *changes, const char *path, struct buf *text,
                  struct error *error)
{
    const char *root = NULL;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!text_equal(change->path, path))
            continue;
        if (!root && text->size && !config_is_sound(text, change->place.root, error))
            return error_wrap(error, _("%s must be mended first"), path);
        root = change->place.root;
        if (text->size || change->values.count)
            config_edit(text, &change->place, &change->values);
    }
    return !root || !text->size || config_is_sound(text, root, error);
}

/* A list's items are separated by commas. */
static bool change_setting(struct changes *changes, const struct xml_node *wish,
                           struct error *error)
{
    struct setting setting;
    if (!setting_find(xml_child_text(wish, "name"), &setting, error))
        return false;
    const struct family *family = setting.family;
    struct change *change = changes_add(changes, family->file,
                                        (struct config_place){ .root = family->root,
                                                               .section = family->part,
                                                               .name = setting.guide->name });
    for (const char *at = xml_child_text(wish, "value"); *at; at += *at == ',') {
        char *item = xstrndup(at, strcspn(at, setting.field->type == FIELD_STRINGS ? "," : ""));
        at += strlen(item);
        char *value = typed_value(changes->typing, &setting, text_trim(item), error);
        free(item);
        if (!value)
            return false;
        *ARRAY_ADD(change->values.items, change->values.count) = value;
    }
    return true;
}

bool changes_read_settings(struct changes *changes, const struct xml_node *request,
                           const char *language, struct error *error)
{
    changes->typing = typing_of(request, language);
    if (xml_is(request, "set_setting"))
        return change_setting(changes, request, error);
    XML_EACH (wish, request) {
        if (!xml_is(wish, "setting"))
            continue;
        if (changes->count == CHANGES_MOST)
            return error_set(error, ERR_INVALID, _("at most %d settings can be changed at once"),
                             CHANGES_MOST);
        bool is_group = is_setting_group(xml_child_text(wish, "name"));
        if (!(is_group ? change_group : change_setting)(changes, wish, error))
            return false;
    }
    return true;
}

/* An empty element is 0, which takes the limit away. */
static bool read_count(const struct xml_node *request, const char *element, int most, int *count,
                       struct error *error)
{
    const char *text = xml_child_text(request, element);
    *count = 0;
    return !*text || (!text[strspn(text, DIGITS)] && text_to_int(text, count) && *count <= most) ||
           error_set(error, ERR_INVALID,
                     _("the number of tasks must be a whole one from 0 to %d, not \"%.60s\""), most,
                     text);
}

static bool change_concurrency(struct changes *changes, const struct xml_node *request,
                               const char *path, struct error *error)
{
    const char *app = xml_child_text(request, "app");
    int count = 0;
    if (!read_count(request, "max_concurrent", UINT16_MAX, &count, error))
        return false;
    struct config_place place = { .root = APP_ROOT, .name = "project_max_concurrent" };
    if (*app)
        place = (struct config_place){ APP_ROOT, "app", app, "max_concurrent", false, NULL };
    struct strings *values = &changes_add(changes, path, place)->values;
    if (count)
        *ARRAY_ADD(values->items, values->count) = text_format("%d", count);
    return true;
}

/* BOINC heeds gpu_usage only beside a cpu_usage, so the one in force is written with it. */
static bool change_gpu_tasks(struct changes *changes, const struct xml_node *request,
                             const char *path, double cpus, struct error *error)
{
    const char *app = xml_child_text(request, "app");
    int count = 0;
    if (cpus < 0)
        return error_set(error, ERR_INVALID, _("no app for a GPU is named"));
    if (!read_count(request, "gpu_tasks", GPU_TASKS_MOST, &count, error))
        return false;
    struct config_place place = { APP_ROOT, "app", app, "gpu_versions", true, NULL };
    struct strings *values = &changes_add(changes, path, place)->values;
    if (count)
        *ARRAY_ADD(values->items, values->count) =
            text_format("<gpu_usage>%g</gpu_usage>\n<cpu_usage>%g</cpu_usage>\n",
                        floor(1e6 / count) / 1e6, greater(cpus, 0.001));
    return true;
}

bool changes_read_limits(struct changes *changes, const struct xml_node *request, const char *path,
                         double gpu_tasks_cpus, struct error *error)
{
    return (!xml_child(request, "max_concurrent") ||
            change_concurrency(changes, request, path, error)) &&
           (!xml_child(request, "gpu_tasks") ||
            change_gpu_tasks(changes, request, path, gpu_tasks_cpus, error));
}
