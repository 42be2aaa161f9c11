#include "lib/util/flags.h"

#include "lib/util/text.h"
#include "lib/util/when.h"

const struct flag *flag_find(const struct flag *table, const char *name)
{
    while (table->help && !(table->field.name && text_equal(name, table->field.name)))
        table++;
    return table->help ? table : NULL;
}

/* The units are powers of 1024, as in Slurm and Podman. */
static bool size_parse(const char *text, double *bytes, struct error *error)
{
    static const char units[] = "kmgt";
    char *number = xstrndup(text, strspn(text, "0123456789.,"));
    const char *rest = text + strlen(number);
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(units, text_lower(*rest++)) : NULL;
    rest += text_lower(*rest) == 'i';
    rest += text_lower(*rest) == 'b';
    bool ok = unit && !*rest && text_to_real(number, bytes) && *bytes > 0;
    free(number);
    if (ok)
        *bytes *= (double)(UINT64_C(1024) << 10 * (unit - units));
    return ok ||
           error_set(error, ERR_INVALID, _("\"%.60s\" is not a size such as 512M or 32G"), text);
}

static const struct {
    const char *argument;
    bool (*parse)(const char *, double *, struct error *);
} quantities[] = { { "DURATION", duration_parse },
                   { "LIMIT", wall_time_parse },
                   { "TIME", instant_parse },
                   { "SIZE", size_parse } };

static bool take_value(const struct flag *flag, void *record, const char *word, struct error *error)
{
    const struct field *field = &flag->field;
    word = word && !*word && text_equal(flag->arguments, "PREFIX") ? "./" : word;
    if (text_is_empty(word))
        return error_set(error, ERR_INVALID, _("--%s needs %s"), field->name, flag->arguments);
    double number = 0;
    bool is_number =
        (field->type == FIELD_INT || field->type == FIELD_REAL) && text_to_real(word, &number);
    bool is_seconds = is_number && number >= 0 && number <= SECONDS_MOST &&
                      text_equal(flag->arguments, "DURATION");
    for (size_t i = 0; !is_seconds && i < COUNT(quantities); i++)
        if (text_equal(flag->arguments, quantities[i].argument))
            return quantities[i].parse(word, &FIELD_VALUE(double, field, record), error) ||
                   error_wrap(error, "--%s", field->name);
    if (is_number && flag->most > 0 && (number < flag->least || number > flag->most))
        return error_set(error, ERR_INVALID, _("--%s takes a number from %g to %g"), field->name,
                         flag->least, flag->most);
    if (is_number && number < flag->least)
        return error_set(error, ERR_INVALID, _("--%s must be at least %g"), field->name,
                         flag->least);
    return field_parse(field, record, word, error);
}

bool flag_table_parse(const struct flag *table, void *record, char **words, struct error *error)
{
    while (*words) {
        const char *word = *words++, *equals = strchr(word, '=');
        char *name = xstrndup(word, strcspn(word, "="));
        const struct flag *flag =
            *name == '-' ? flag_find(table, name + 1 + (name[1] == '-')) : NULL;
        free(name);
        if (!flag)
            return error_set(error, ERR_INVALID, _("unknown option %.200s"), word);
        if (!flag->arguments && !field_parse(&flag->field, record, equals ? equals + 1 : "", error))
            return false;
        for (const char *left = flag->arguments; left; left = strchr(left + 1, ' '), equals = NULL)
            if (!take_value(flag, record, equals ? equals + 1 : *words++, error))
                return false;
    }
    return true;
}

void flag_table_describe(const struct flag *table, const struct usage *usage)
{
    for (; table->help; table++)
        if (table->field.name)
            usage_option(usage, table->field.name, table->arguments, _(table->help));
        else
            usage_section(usage, _(table->help));
}

void flag_table_free(const struct flag *table, void *record)
{
    for (; table->help; table++)
        fields_free((struct field[2]){ table->field }, record);
}
