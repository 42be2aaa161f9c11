/* The operations on single settings by name, for boinccmd --get and --set and the web page. */
#include "client/config/config.h"
#include "client/control/operations.h"

/* To say which file a setting comes from, these are parsed: each family's file, and then the
 * preferences from servers. The text is the last good one, and not what is on the disk now, so that
 * the source goes with the value in force. */
enum { SERVER_PREFS = FAMILIES, SOURCES };

struct sources {
    struct xml_dialect dialects[SOURCES];
    struct xml_reader *readers[SOURCES];
    const struct xml_node *blocks[SOURCES];
};

static const struct xml_node *read_good(struct sources *sources, size_t place,
                                        const struct call *call, const char *file, const char *root)
{
    const struct config_memory *memory =
        INDEX_FIND(&call->hooks->config->files, file, struct config_memory);
    const char *text = text_or_empty(memory ? memory->good : NULL);
    struct error unused;
    sources->dialects[place] = (struct xml_dialect){ .root = root, .options = XML_FOLD_CASE };
    sources->readers[place] = xml_reader_new(&sources->dialects[place]);
    return xml_reader_finish(sources->readers[place], text, strlen(text), &unused);
}

static void sources_read(struct sources *sources, const struct call *call)
{
    for (size_t i = 0; i < FAMILIES; i++) {
        const struct xml_node *root =
            read_good(sources, i, call, families[i].file, families[i].root);
        sources->blocks[i] = families[i].part ? xml_child(root, families[i].part) : root;
    }
    const struct xml_node *root =
        read_good(sources, SERVER_PREFS, call, PREFS_FILE, families->root);
    const char *usual = config_venue(call->client, xml_child_text(root, "source_project"));
    const char *chosen = xml_child_text(sources->blocks[0], "host_venue");
    const struct xml_node *venue = venue_find(root, *chosen ? chosen : usual);
    sources->blocks[SERVER_PREFS] = venue ? venue : root;
}

static void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < SOURCES; i++)
        xml_reader_free(sources->readers[i]);
}

static const char *source_of(const struct sources *sources, const struct call *call,
                             const struct setting *setting)
{
    const struct family *family = setting->family;
    const char *name = setting->guide->name;
    if (family->fields == options_fields && flags_set_option(call->hooks->flags, name))
        return N_("command line");
    if (xml_child(sources->blocks[family - families], name))
        return family->file;
    return family == families && xml_child(sources->blocks[SERVER_PREFS], name) ? PREFS_FILE
                                                                                : N_("default");
}

static void write_setting(const struct sources *sources, const struct call *call,
                          const struct setting *setting)
{
    static const char *const types[] = { [FIELD_TEXT] = "text",
                                         [FIELD_REAL] = "real",
                                         [FIELD_INT] = "integer",
                                         [FIELD_BOOL] = "switch",
                                         [FIELD_STRINGS] = "list" };
    struct field value[2] = { *setting->field };
    value->name = "value";
    value->flags = IN_GUI | AS_NUMBER;
    xml_open(call->out, "setting");
    xml_text(call->out, "name", setting->guide->name);
    const void *record = (const char *)&call->client->settings + setting->family->offset;
    enum restart restart = setting->guide->restart;
    xml_text(call->out, "type", types[value->type]);
    fields_write(value, IN_GUI, record, call->out);
    xml_text(call->out, "source", source_of(sources, call, setting));
    xml_text(call->out, "help", setting->guide->help);
    xml_flag(call->out, "inert", setting->guide->inert);
    xml_flag(call->out, "at_start",
             restart == RESTART_ALWAYS ||
                 (restart == RESTART_TO_TURN_OFF && !FIELD_VALUE(bool, value, record)));
    xml_close(call->out, "setting");
}

/* Writes one setting, or all if `one` is NULL. */
static void write_settings(const struct call *call, const struct setting *one)
{
    struct sources sources;
    sources_read(&sources, call);
    for (const struct family *family = families; family < families + FAMILIES; family++)
        for (const struct guide *guide = family->guide; guide->name; guide++) {
            struct setting setting = { family, guide,
                                       field_find(family->fields, IN_FILE, guide->name) };
            if (setting.field && (!one || one->guide == guide))
                write_setting(&sources, call, &setting);
        }
    sources_free(&sources);
}

bool handle_get_settings(struct call *call)
{
    const char *name = xml_child_text(call->request, "name");
    struct setting setting;
    if (*name && !setting_find(name, &setting, &call->error))
        return false;
    write_settings(call, *name ? &setting : NULL);
    return true;
}

/* Adds the value as it is to be stored, in the spelling that BOINC reads too. */
static bool add_value(const struct setting *setting, const char *typed, struct strings *values,
                      struct error *error)
{
    const struct field *field = setting->field;
    struct settings trial = { 0 };
    const void *record = (char *)&trial + setting->family->offset;
    bool ok = setting_set(setting, &trial, typed, error);
    *ARRAY_ADD(values->items, values->count) =
        field->type == FIELD_REAL   ? text_format("%.15g", FIELD_VALUE(double, field, record))
        : field->type == FIELD_INT  ? text_format("%d", FIELD_VALUE(int, field, record))
        : field->type == FIELD_BOOL ? text_format("%d", FIELD_VALUE(bool, field, record))
                                    : xstrdup(typed);
    settings_free(&trial);
    return ok;
}

/* The async_op's words are the values, its text is the setting's name, and its variant is the index
 * of the setting's family. */
static bool store_setting(struct async_op *async_op)
{
    const struct family *family = &families[async_op->variant];
    struct buf text = { 0 };
    bool ok = config_load(family->file, &text, &async_op->error) &&
              (!text.size || config_is_sound(&text, family->root, &async_op->error) ||
               error_wrap(&async_op->error, _("%s must be mended first"), family->file));
    if (ok && (text.size || async_op->words.count)) {
        config_edit(&text, family->root, family->part, async_op->text.data, &async_op->words);
        ok = config_is_sound(&text, family->root, &async_op->error) &&
             fs_replace(family->file, text.data, text.size, &async_op->error);
    }
    buf_free(&text);
    return ok;
}

static void apply_setting(struct async_op *async_op, struct call *call)
{
    struct setting setting;
    call->hooks->reconfigure(call->hooks->context);
    call->hooks->catch_up(call->hooks->context, false);
    if (setting_find(async_op->text.data, &setting, &call->error))
        write_settings(call, &setting);
}

/* A list's items are separated by commas. With no value, the setting is taken out of its file. */
bool handle_set_setting(struct call *call)
{
    struct setting setting;
    if (!setting_find(xml_child_text(call->request, "name"), &setting, &call->error))
        return false;
    struct async_op *async_op = call_async_op(call, store_setting);
    async_op->finish = apply_setting;
    async_op->variant = (int)(setting.family - families);
    buf_puts(&async_op->text, setting.guide->name);
    bool ok = true;
    for (const char *at = xml_child_text(call->request, "value"); ok && *at; at += *at == ',') {
        char *item = xstrndup(at, strcspn(at, setting.field->type == FIELD_STRINGS ? "," : ""));
        at += strlen(item);
        ok = add_value(&setting, text_trim(item), &async_op->words, &call->error);
        free(item);
    }
    return ok;
}
