/* Prints a program's table of options as --help, or as its man page. */
#pragma once

#include "lib/util/buf.h"

enum usage_form { USAGE_HELP, USAGE_MAN };

struct usage {
    struct buf *out;
    enum usage_form form;
};

void usage_begin(const struct usage *, const char *program, const char *summary,
                 const char *synopsis);
void usage_section(const struct usage *, const char *title);
void usage_option(const struct usage *, const char *name, const char *arguments, const char *help);
void usage_paragraph(const struct usage *, const char *text);
