#include "lib/util/fields.h"

const struct field *field_find(const struct field *field, unsigned view, const char *name)
{
    for (; field->name; field++)
        if (field->flags & view && *field->name == *name && strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

bool field_parse(const struct field *field, void *record, const char *text, struct error *error)
{
    const char *complaint = NULL;
    switch (field->type) {
    case FIELD_TEXT:
        text_set(&FIELD_VALUE(char *, field, record), text);
        break;
    case FIELD_STRINGS:
        if (*text)
            strings_add(&FIELD_VALUE(struct strings, field, record), text);
        break;
    case FIELD_REAL:
        if (!text_to_real(*text ? text : "0", &FIELD_VALUE(double, field, record)))
            complaint = _("%s must be a number such as 1500 or 1.5, not \"%.60s\"");
        break;
    case FIELD_INT:
        if (!text_to_int(*text ? text : "0", &FIELD_VALUE(int, field, record)))
            complaint = _("%s must be a whole number, not \"%.60s\"");
        break;
    case FIELD_BOOL:
        if (!text_to_bool(*text ? text : "1", &FIELD_VALUE(bool, field, record)))
            complaint = _("%s must be 1 or 0, not \"%.60s\"");
        break;
    }
    return !complaint || error_set(error, ERR_INVALID, complaint, field->name, text);
}

static void copy_field(const struct field *field, void *to, const void *from)
{
    switch (field->type) {
    case FIELD_TEXT:
        text_set(&FIELD_VALUE(char *, field, to), FIELD_VALUE(char *, field, from));
        break;
    case FIELD_STRINGS:
        strings_copy(&FIELD_VALUE(struct strings, field, to),
                     &FIELD_VALUE(struct strings, field, from));
        break;
    case FIELD_REAL:
        FIELD_VALUE(double, field, to) = FIELD_VALUE(double, field, from);
        break;
    case FIELD_INT:
        FIELD_VALUE(int, field, to) = FIELD_VALUE(int, field, from);
        break;
    case FIELD_BOOL:
        FIELD_VALUE(bool, field, to) = FIELD_VALUE(bool, field, from);
        break;
    }
}

void fields_copy(const struct field *field, unsigned view, void *to, const void *from)
{
    for (; field->name; field++)
        if (field->flags & view)
            copy_field(field, to, from);
}

void fields_free(const struct field *field, void *record)
{
    for (; field->name; field++)
        if (field->type == FIELD_TEXT)
            text_set(&FIELD_VALUE(char *, field, record), NULL);
        else if (field->type == FIELD_STRINGS)
            strings_free(&FIELD_VALUE(struct strings, field, record));
}
