/* Numbers and values as the user of a page types them, in that user's language. */
#include "client/config/config.h"

/* Whether the text begins like "500.000" or "1,250", whose mark could also group thousands. */
static bool may_group(const char *text, size_t whole)
{
    return whole >= 1 && whole <= 3 && *text != '0' && strspn(text + whole + 1, DIGITS) == 3;
}

struct typing typing_of(const struct xml_node *request, const char *language)
{
    const char *mark = xml_child_text(request, "decimal_mark");
    bool uses_comma = text_equal(mark, ",");
    return (struct typing){ uses_comma, *mark ? uses_comma : language != NULL };
}

char *typed_number(struct typing typing, const char *text, struct error *error)
{
    size_t whole = strspn(text, DIGITS);
    if (typing.may_use_comma && text[whole] == '.' && may_group(text, whole)) {
        error_set(error, ERR_INVALID,
                  _("\"%.60s\" is unclear, since its point could group thousands or begin "
                    "decimals. Write a whole number without it"),
                  text);
        return NULL;
    }
    char *plain = xstrdup(text);
    if (typing.uses_comma && plain[whole] == ',')
        plain[whole] = '.';
    return plain;
}

char *typed_value(struct typing typing, const struct setting *setting, const char *typed,
                  struct error *error)
{
    const struct field *field = setting->field;
    bool is_number = field->type == FIELD_REAL || field->type == FIELD_INT;
    char *text = is_number ? typed_number(typing, typed, error) : xstrdup(typed), *value = NULL;
    struct settings trial = { 0 };
    const void *record = (char *)&trial + setting->family->offset;
    if (text && setting_set(setting, &trial, text, error))
        value = field->type == FIELD_REAL ? text_format("%.15g", FIELD_VALUE(double, field, record))
                : field->type == FIELD_INT  ? text_format("%d", FIELD_VALUE(int, field, record))
                : field->type == FIELD_BOOL ? text_format("%d", FIELD_VALUE(bool, field, record))
                                            : xstrdup(text);
    settings_free(&trial);
    free(text);
    return value;
}
