/* Reads and writes records by their field tables. */
#include <assert.h>
#include <math.h>

#include "lib/xml/xml.h"

bool field_read(const struct field *field, void *record, const struct xml_node *node,
                struct error *error)
{
    return field_parse(field, record, node->text, error) ||
           error_wrap(error, _("line %d"), node->line);
}

bool fields_read(const struct field *fields, unsigned view, void *record,
                 const struct xml_node *parent, struct error *error)
{
    struct error later;
    bool ok = true;
    XML_EACH (node, parent) {
        const struct field *field = field_find(fields, view, node->name);
        if (field && !field_read(field, record, node, ok ? error : &later))
            ok = false;
    }
    return ok;
}

static void write_field(const struct field *field, const void *record, double wall_offset,
                        struct buf *out)
{
    bool always = !(field->flags & IF_SET);
    switch (field->type) {
    case FIELD_TEXT: {
        const char *text = FIELD_VALUE(char *, field, record);
        if (text && field->flags & AS_RAW)
            xml_raw(out, field->name, text);
        else if (always || text)
            (field->flags & AS_LINES ? xml_lines : xml_text)(out, field->name, text);
        break;
    }
    case FIELD_STRINGS: {
        const struct strings *strings = &FIELD_VALUE(struct strings, field, record);
        for (size_t i = 0; i < strings->count; i++)
            xml_text(out, field->name, strings->items[i]);
        break;
    }
    case FIELD_REAL: {
        double value = field_real(field, record, wall_offset);
        assert(!(field->flags & IS_TIME) || !isnan(wall_offset));
        if (field->flags & AS_WHOLE)
            xml_int(out, field->name, llrint(value));
        else if (always || value != 0)
            xml_real(out, field->name, value);
        break;
    }
    case FIELD_INT:
        if (always || FIELD_VALUE(int, field, record))
            xml_int(out, field->name, FIELD_VALUE(int, field, record));
        break;
    case FIELD_BOOL:
        if (field->flags & AS_NUMBER)
            xml_int(out, field->name, FIELD_VALUE(bool, field, record));
        else
            xml_flag(out, field->name, FIELD_VALUE(bool, field, record));
        break;
    }
}

void fields_write_timed(const struct field *field, unsigned view, const void *record,
                        double wall_offset, struct buf *out)
{
    for (; field->name; field++)
        if (field->flags & view)
            write_field(field, record, wall_offset, out);
}

void fields_write(const struct field *fields, unsigned view, const void *record, struct buf *out)
{
    fields_write_timed(fields, view, record, NAN, out);
}

void fields_write_in(const char *element, const struct field *fields, unsigned view,
                     const void *record, struct buf *out)
{
    xml_open(out, element);
    fields_write(fields, view, record, out);
    xml_close(out, element);
}
