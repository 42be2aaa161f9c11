#include "client/boinccmd/shape.h"

#include "client/boinccmd/print.h"

/* A plain decimal keeps its digits, so that no precision is lost, less any trailing zeros. A real
 * always has a point, so that its type is plain: "5.250000" becomes 5.25, and "5" becomes 5.0. */
void shape_write_number(const char *name, const char *text, bool real, struct buf *out)
{
    const char *digits = text + (*text == '-'), *point = digits + strspn(digits, DIGITS);
    const char *end = *point == '.' ? point + 1 + strspn(point + 1, DIGITS) : point;
    double value = 0;
    if (!*end && point > digits && end != point + 1 && (*digits != '0' || point == digits + 1)) {
        while (end > point + 2 && end[-1] == '0')
            end--;
        json_key(out, name);
        buf_add(out, text, (size_t)((real ? end : point) - text));
        if (real && end == point)
            buf_puts(out, ".0");
    } else if (*text && text_to_real(text, &value)) {
        json_real(out, name, value);
    } else {
        json_null(out, name);
    }
}

static void write_members(const struct member *, const struct xml_node *record,
                          const struct xml_node *project, struct buf *);

/* A notice numbered -1 is left out. It only tells a manager to forget those that it has. */
static void write_list(const struct member *member, const struct xml_node *parent, struct buf *out)
{
    const struct xml_node *project = NULL;
    json_open(out, member->name, '[');
    XML_EACH (node, parent) {
        project = xml_is(node, "project") ? node : project;
        if (member->kind == MEMBER_PLUCK) {
            json_text(out, NULL, xml_child_text(node, member->element));
        } else if (xml_is(node, member->element) && !member->shape) {
            json_text(out, NULL, node->text);
        } else if (xml_is(node, member->element) &&
                   !text_equal(xml_child_text(node, "seqno"), "-1")) {
            json_open(out, NULL, '{');
            write_members(member->shape, node, project, out);
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}

static void write_members(const struct member *member, const struct xml_node *record,
                          const struct xml_node *project, struct buf *out)
{
    for (; member->element; member++) {
        const char *element = member->element;
        switch (member->kind) {
        case MEMBER_TEXT:
            json_text(out, member->name, xml_child_text(record, element));
            break;
        case MEMBER_INT:
        case MEMBER_REAL:
            shape_write_number(member->name, xml_child_text(record, element),
                               member->kind == MEMBER_REAL, out);
            break;
        case MEMBER_FLAG:
            json_bool(out, member->name, xml_child_flag(record, element));
            break;
        case MEMBER_OBJECT:
            shape_write(member->shape, member->name, xml_child(record, element), out);
            break;
        case MEMBER_LIST:
        case MEMBER_PLUCK:
            write_list(member, record, out);
            break;
        case MEMBER_WITHIN:
            write_members(member->shape, xml_child(record, element), project, out);
            break;
        case MEMBER_OUTCOME:
            json_text(out, member->name, task_outcome_text(record));
            break;
        case MEMBER_OWNER:
            json_text(out, member->name, xml_child_text(project, element));
            break;
        }
    }
}

void shape_write(const struct member *shape, const char *name, const struct xml_node *record,
                 struct buf *out)
{
    if (!record) {
        json_null(out, name);
        return;
    }
    json_open(out, name, '{');
    write_members(shape, record, NULL, out);
    json_close(out, '}');
}
