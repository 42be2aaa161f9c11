#include "lib/util/usage.h"

#include "config.h"
#include "lib/util/text.h"

enum { HELP_COLUMN = 32, HELP_WIDTH = 100 };

static void add_roff(struct buf *out, const char *text)
{
    buf_puts(out, "\\&"); /* the line may begin with a dot */
    for (text = text_or_empty(text); *text; text++)
        if (*text == '-' || *text == '\\')
            buf_puts(out, *text == '-' ? "\\-" : "\\e");
        else
            buf_putc(out, *text);
}

static void add_wrapped(struct buf *out, const char *text, int indent)
{
    for (size_t column = (size_t)indent; *text; text += *text == ' ') {
        size_t length = strcspn(text, " "), width = text_width(text, length);
        if (column > (size_t)indent && column + 1 + width > HELP_WIDTH) {
            buf_printf(out, "\n%*s", indent, "");
            column = (size_t)indent;
        } else if (column > (size_t)indent) {
            buf_putc(out, ' ');
            column++;
        }
        buf_add(out, text, length);
        column += width;
        text += length;
    }
    buf_putc(out, '\n');
}

void usage_begin(const struct usage *usage, const char *program, const char *summary,
                 const char *synopsis)
{
    if (usage->form == USAGE_HELP) {
        buf_printf(usage->out, _("Usage: %s %s\n%s.\n"), program, synopsis, summary);
        return;
    }
    buf_printf(usage->out, ".TH %s 1 \"\" \"%s\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\n%s\n",
               program, PACKAGE_STRING, program, summary, program, synopsis);
}

void usage_section(const struct usage *usage, const char *title)
{
    buf_printf(usage->out, usage->form == USAGE_HELP ? "\n%s:\n" : ".SH \"%s\"\n", title);
}

/* A long list of choices is broken after a bar. */
static void add_head(struct buf *out, const char *head)
{
    enum { LONGEST = 100, INDENT = 8 };
    for (size_t length = 0; strlen(head) > LONGEST; head += length) {
        for (length = LONGEST; length && head[length - 1] != '|';)
            length--;
        if (!length)
            break;
        buf_printf(out, "%.*s\n%*s", (int)length, head, INDENT, "");
    }
    buf_printf(out, "%-*s", HELP_COLUMN - 2, head);
}

void usage_option(const struct usage *usage, const char *name, const char *arguments,
                  const char *help)
{
    struct buf *out = usage->out;
    char *head = text_format("--%s%s%s", name, arguments ? " " : "", text_or_empty(arguments));
    if (usage->form == USAGE_MAN) {
        buf_puts(out, ".TP\n.B ");
        add_roff(out, head);
        buf_putc(out, '\n');
        add_roff(out, help);
        buf_putc(out, '\n');
    } else {
        buf_puts(out, "  ");
        add_head(out, head);
        if (strlen(head) > HELP_COLUMN - 4)
            buf_printf(out, "\n%*s", HELP_COLUMN, "");
        add_wrapped(out, help, HELP_COLUMN);
    }
    free(head);
}

void usage_paragraph(const struct usage *usage, const char *text)
{
    if (usage->form == USAGE_MAN) {
        buf_puts(usage->out, ".PP\n");
        add_roff(usage->out, text);
        buf_putc(usage->out, '\n');
    } else {
        buf_puts(usage->out, "  ");
        add_wrapped(usage->out, text, 2);
    }
}
