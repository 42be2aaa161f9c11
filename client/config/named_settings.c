/* Finds and sets one setting by its name, for boinccmd --set and sched_sim --set. */
#include <math.h>

#include "client/config/date_time.h"
#include "client/config/private.h"

const struct family families[FAMILIES] = {
    { prefs_fields, prefs_guide, offsetof(struct settings, prefs), OVERRIDE_FILE,
      "global_preferences", NULL },
    { options_fields, options_guide, offsetof(struct settings, options), OPTIONS_FILE, "cc_config",
      "options" },
    { log_flags_fields, log_flags_guide, offsetof(struct settings, log_flags), OPTIONS_FILE,
      "cc_config", "log_flags" },
    { own_fields, own_guide, offsetof(struct settings, own), OWN_FILE, "gleaner", NULL },
};

bool setting_find(const char *name, struct setting *setting, struct error *error)
{
    struct spelling spelling = { .typed = name };
    for (const struct family *family = families; family < families + FAMILIES; family++)
        for (const struct guide *guide = family->guide; guide->name; guide++) {
            if (text_compare_folded(guide->name, name) != 0) {
                spelling_consider(&spelling, guide->name);
                continue;
            }
            *setting =
                (struct setting){ family, guide, field_find(family->fields, IN_FILE, guide->name) };
            if (!setting->field)
                error_set(error, ERR_INVALID, _("%s has several parts: edit it in %s"), guide->name,
                          family->file);
            return setting->field != NULL;
        }
    error_set(error, ERR_NOT_FOUND, _("there is no setting %.60s; the nearest name is %s"), name,
              spelling.nearest);
    return false;
}

/* Converts a value such as "2h", "50%", "10 GB" or "18:30" to the setting's own unit. Returns false
 * for a plain number, and for a unit of another kind. */
static bool convert(enum unit unit, const char *typed, double *number)
{
    static const struct {
        double seconds;
        const char *symbols;
    } units[UNIT_DEVICE + 1] = { [UNIT_SECONDS] = { 1, "" },         [UNIT_MINUTES] = { 60, "" },
                                 [UNIT_HOURS] = { HOUR, "" },        [UNIT_DAYS] = { DAY, "" },
                                 [UNIT_PERCENT] = { 0, "%" },        [UNIT_WATTS] = { 0, "W" },
                                 [UNIT_CELSIUS] = { 0, "C|\u00b0C" } };
    struct error unused;
    if (text_to_real(typed, number))
        return false;
    if (unit == UNIT_CLOCK)
        return local_clock_read(typed, number);
    if (unit == UNIT_RATE)
        return rate_parse(typed, number, &unused);
    if (unit >= UNIT_BYTES && unit <= UNIT_GIGABYTES && size_parse(typed, number, &unused)) {
        *number /= unit == UNIT_GIGABYTES ? 1 << 30 : unit == UNIT_MEGABYTES ? 1 << 20 : 1;
        return true;
    }
    if (units[unit].seconds > 0 && duration_parse(typed, number, &unused)) {
        *number /= units[unit].seconds;
        return true;
    }
    char *symbol = NULL;
    *number = strtod(typed, &symbol);
    return symbol > typed &&
           choice_of(text_or_empty(units[unit].symbols), symbol + strspn(symbol, " ")) >= 0;
}

bool setting_set(const struct setting *setting, struct settings *settings, const char *typed,
                 struct error *error)
{
    double number = 0;
    bool is_converted = convert(setting->guide->unit, typed, &number);
    if (setting->field->type == FIELD_INT && setting->guide->unit == UNIT_RATE)
        number = round(number);
    char *text = is_converted ? text_format("%.9g", number) : xstrdup(typed);
    bool ok = setting_parse(setting->field, setting->guide,
                            (char *)settings + setting->family->offset, text, error);
    free(text);
    return ok;
}

void setting_write(const struct setting *setting, const struct settings *settings,
                   const char *source, struct buf *out)
{
    static const char *const types[] = { [FIELD_TEXT] = "text",
                                         [FIELD_REAL] = "real",
                                         [FIELD_INT] = "integer",
                                         [FIELD_BOOL] = "switch",
                                         [FIELD_STRINGS] = "list" };
    static const char *const units[UNIT_DEVICE + 1] = {
        [UNIT_SECONDS] = "seconds",     [UNIT_MINUTES] = "minutes",     [UNIT_HOURS] = "hours",
        [UNIT_DAYS] = "days",           [UNIT_CLOCK] = "clock",         [UNIT_PERCENT] = "percent",
        [UNIT_WATTS] = "watts",         [UNIT_CELSIUS] = "celsius",     [UNIT_BYTES] = "bytes",
        [UNIT_MEGABYTES] = "megabytes", [UNIT_GIGABYTES] = "gigabytes", [UNIT_RATE] = "rate"
    };
    struct field value[2] = { *setting->field };
    value->name = "value";
    value->flags = IN_GUI | AS_NUMBER;
    xml_open(out, "setting");
    xml_text(out, "name", setting->guide->name);
    const void *record = (const char *)settings + setting->family->offset;
    enum restart restart = setting->guide->restart;
    xml_text(out, "type", types[value->type]);
    fields_write(value, IN_GUI, record, out);
    xml_text(out, "source", source);
    xml_text(out, "unit", units[setting->guide->unit]);
    xml_text(out, "choices", setting->guide->choices);
    xml_text(out, "help", setting->guide->help);
    xml_flag(out, "inert", setting->guide->inert);
    xml_flag(out, "at_start",
             restart == RESTART_ALWAYS ||
                 (restart == RESTART_TO_TURN_OFF && !FIELD_VALUE(bool, value, record)));
    xml_close(out, "setting");
}
