/* Reads the records that scheduler replies and client_state.xml have in common. `view` says which
 * fields to trust. A record's references are left as names; core/link.h resolves them. On a bad
 * value these return NULL or false, and nothing is left to free. */
#pragma once

#include "client/core/reply.h"
#include "lib/xml_read.h"

/* The elements whose text BOINC does not escape; for a dialect's text_elements. */
extern const char *const unescaped_elements[];

bool file_refs_read(struct file_refs *, const struct xml_node *parent, struct error *);
struct app *app_read(const struct xml_node *, unsigned view, struct error *);
struct file *file_read(const struct xml_node *, unsigned view, struct error *);
struct version *version_read(const struct xml_node *, unsigned view, struct error *);
bool workunit_read(const struct xml_node *, unsigned view, struct workunit *, struct error *);
bool result_read(const struct xml_node *, unsigned view, struct offered_task *, struct error *);
