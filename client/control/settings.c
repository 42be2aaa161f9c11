/* Single settings by name, for boinccmd --get and --set. */
#include "client/config/edit.h"
#include "client/config/files.h"
#include "client/config/spelling.h"
#include "client/config/units.h"
#include "client/control/operations.h"
#include "client/flags.h"
#include "client/policy/report.h"
#include "client/proto/account.h"
#include "lib/xml_write.h"

static const struct field lookahead_fields[] = {
    { "lookahead", offsetof(struct settings, lookahead), FIELD_INT, IN_FILE }, { 0 }
};
static const struct guide lookahead_guide[] = {
    { .name = "lookahead",
      .help = N_("How long a report waits for others to join it: none, auto or infinite") },
    { 0 }
};

static const struct family {
    struct section section;
    size_t offset; /* of its record in struct settings */
    const char *file, *root, *part;
} families[] = {
    { { prefs_fields, prefs_guide, NULL },
      offsetof(struct settings, prefs),
      OVERRIDE_FILE,
      "global_preferences",
      NULL },
    { { options_fields, options_guide, NULL },
      offsetof(struct settings, options),
      OPTIONS_FILE,
      "cc_config",
      "options" },
    { { log_flags_fields, log_flags_guide, NULL },
      offsetof(struct settings, log_flags),
      OPTIONS_FILE,
      "cc_config",
      "log_flags" },
    { { own_fields, own_guide, NULL }, offsetof(struct settings, own), OWN_FILE, "gleaner", NULL },
    { { lookahead_fields, lookahead_guide, NULL }, 0, OWN_FILE, "gleaner", NULL },
};

struct setting {
    const struct family *family;
    const struct guide *guide;
    const struct field *field;
};

static bool find_setting(const char *name, struct setting *setting, struct error *error)
{
    struct spelling spelling = { .typed = name };
    for (const struct family *family = families; family < families + COUNT(families); family++)
        for (const struct guide *guide = family->section.guide; guide->name; guide++) {
            if (text_compare_folded(guide->name, name) != 0) {
                spelling_consider(&spelling, guide->name);
                continue;
            }
            *setting = (struct setting){ family, guide,
                                         field_find(family->section.fields, IN_FILE, guide->name) };
            if (!setting->field)
                error_set(error, ERR_INVALID, _("%s has several parts: edit it in %s"), guide->name,
                          family->file);
            return setting->field != NULL;
        }
    error_set(error, ERR_NOT_FOUND, _("there is no setting %.60s; the nearest name is %s"), name,
              spelling.nearest);
    return false;
}

/* The files as they were last taken in, so that a source always goes with the value in force. */
enum { READ_SERVERS = COUNT(families), READINGS };

struct sources {
    struct xml_dialect dialects[READINGS];
    struct xml_reader *readers[READINGS];
    const struct xml_node *blocks[READINGS];
};

static const struct xml_node *read_good(struct sources *sources, size_t place,
                                        const struct call *call, const char *file, const char *root)
{
    const struct config_memory *memory =
        INDEX_FIND(&call->hooks->config->files, file, struct config_memory);
    const char *text = text_or_empty(memory ? memory->good : NULL);
    struct error unused;
    sources->dialects[place] = (struct xml_dialect){ .root = root, .fold_case = true };
    sources->readers[place] = xml_reader_new(&sources->dialects[place]);
    return xml_reader_finish(sources->readers[place], text, strlen(text), &unused);
}

static void sources_read(struct sources *sources, const struct call *call)
{
    for (size_t i = 0; i < COUNT(families); i++) {
        const struct xml_node *root =
            read_good(sources, i, call, families[i].file, families[i].root);
        sources->blocks[i] = families[i].part ? xml_child(root, families[i].part) : root;
    }
    const struct xml_node *root =
        read_good(sources, READ_SERVERS, call, PREFS_FILE, families->root);
    const char *usual = config_venue(call->client, xml_child_text(root, "source_project"));
    const char *chosen = xml_child_text(sources->blocks[0], "host_venue");
    const struct xml_node *venue = venue_find(root, *chosen ? chosen : usual);
    sources->blocks[READ_SERVERS] = venue ? venue : root;
}

static void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < READINGS; i++)
        xml_reader_free(sources->readers[i]);
}

static const char *source_of(const struct sources *sources, const struct call *call,
                             const struct setting *setting)
{
    const struct family *family = setting->family;
    const char *name = setting->guide->name;
    if (family->section.fields == options_fields && flags_set_option(call->hooks->flags, name))
        return N_("command line");
    if (xml_child(sources->blocks[family - families], name))
        return family->file;
    return family == families && xml_child(sources->blocks[READ_SERVERS], name) ? PREFS_FILE
                                                                                : N_("default");
}

/* GPUs are looked for at the start, and a later search only adds to them. */
static bool awaits_restart(const struct client *client, const char *name)
{
    return text_equal(name, "no_gpus") || text_equal(name, "no_opencl") ||
           (text_starts(name, "ignore_") && text_equal(strrchr(name, '_'), "_dev")) ||
           (text_equal(name, "use_all_gpus") && !client->settings.options.use_all_gpus);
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
    xml_text(call->out, "type",
             types[setting->field == lookahead_fields ? FIELD_TEXT : value->type]);
    if (setting->field == lookahead_fields)
        xml_text(call->out, "value", lookahead_name(call->client->settings.lookahead));
    else
        fields_write(value, IN_GUI, (const char *)&call->client->settings + setting->family->offset,
                     call->out);
    xml_text(call->out, "source", source_of(sources, call, setting));
    xml_text(call->out, "help", setting->guide->help);
    xml_flag(call->out, "inert", setting->guide->inert);
    xml_flag(call->out, "at_start", awaits_restart(call->client, setting->guide->name));
    xml_close(call->out, "setting");
}

/* One setting, or with NULL all. */
static void write_settings(const struct call *call, const struct setting *one)
{
    struct sources sources;
    sources_read(&sources, call);
    xml_open(call->out, "settings");
    for (const struct family *family = families; family < families + COUNT(families); family++)
        for (const struct guide *guide = family->section.guide; guide->name; guide++) {
            struct setting setting = { family, guide,
                                       field_find(family->section.fields, IN_FILE, guide->name) };
            if (setting.field && (!one || one->guide == guide))
                write_setting(&sources, call, &setting);
        }
    xml_close(call->out, "settings");
    sources_free(&sources);
}

static bool get_settings(struct call *call)
{
    const char *name = xml_child_text(call->request, "name");
    struct setting setting;
    if (*name && !find_setting(name, &setting, &call->error))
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
    if (field == lookahead_fields) {
        strings_add(values, typed);
        return lookahead_parse(typed, &trial.lookahead) ||
               error_set(error, ERR_INVALID,
                         _("lookahead must be none, auto or infinite, not \"%.60s\""), typed);
    }
    void *record = (char *)&trial + setting->family->offset;
    char *text = unit_convert(field->name, typed);
    struct xml_node node = { .name = field->name, .text = text };
    bool ok = section_read_value(&setting->family->section, field, record, &node, error);
    if (field->type != FIELD_TEXT && field->type != FIELD_STRINGS) {
        free(text);
        text = text_format("%.15g", field->type == FIELD_REAL  ? FIELD_VALUE(double, field, record)
                                    : field->type == FIELD_INT ? FIELD_VALUE(int, field, record)
                                                               : FIELD_VALUE(bool, field, record));
    }
    strings_add(values, text);
    free(text);
    settings_free(&trial);
    return ok;
}

/* The errand's words are the values, its text is the name, and its number the family. */
static bool store_setting(struct errand *errand)
{
    const struct family *family = &families[(size_t)errand->numbers[0]];
    struct buf text = { 0 };
    bool ok = config_load(family->file, &text, &errand->error) &&
              (!text.size || config_is_sound(&text, family->root, &errand->error) ||
               error_wrap(&errand->error, _("%s must be mended first"), family->file));
    if (ok && (text.size || errand->words.count)) {
        config_edit(&text, family->root, family->part, errand->text.data, &errand->words);
        ok = config_is_sound(&text, family->root, &errand->error) &&
             config_store(family->file, &text, &errand->error);
    }
    buf_free(&text);
    return ok;
}

static void apply_setting(struct errand *errand, struct call *call)
{
    struct setting setting;
    call->hooks->reconfigure(call->hooks->context);
    call->hooks->catch_up(call->hooks->context, false);
    if (find_setting(errand->text.data, &setting, &call->error))
        write_settings(call, &setting);
}

/* A list's items are parted by commas. With no value, the setting is taken out of its file. */
static bool set_setting(struct call *call)
{
    struct setting setting;
    if (!find_setting(xml_child_text(call->request, "name"), &setting, &call->error))
        return false;
    struct errand *errand = call_errand(call, store_setting);
    errand->finish = apply_setting;
    size_t family = (size_t)(setting.family - families);
    errand->numbers[0] = (double)family;
    buf_puts(&errand->text, setting.guide->name);
    bool ok = true;
    for (const char *at = xml_child_text(call->request, "value"); ok && *at; at += *at == ',') {
        char *item = xstrndup(at, strcspn(at, setting.field->type == FIELD_STRINGS ? "," : ""));
        at += strlen(item);
        ok = add_value(&setting, text_trim(item), &errand->words, &call->error);
        free(item);
    }
    return ok;
}

const struct operation setting_operations[] = {
    { "get_settings", get_settings, ACCESS_PASSWORD, 0 },
    { "set_setting", set_setting, ACCESS_PASSWORD, 0 },
    { 0 },
};
