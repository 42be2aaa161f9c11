/* Writes what scheduler requests and client_state.xml have in common. */
#pragma once

#include "client/core/model.h"
#include "lib/xml_read.h"

/* <stderr_out>. `version` is the client's, or NULL to leave it out. */
void stderr_out_write(const struct task *, const char *version, struct buf *);
/* An element that was read, with all that is in it. */
void element_write(const struct xml_node *, struct buf *);
/* Likewise the children with one of the names, or NULL if there is none. The caller frees it. */
char *elements_text(const struct xml_node *parent, const char *const *names);
/* <global_preferences>, with its days. */
void prefs_write(const struct prefs *, struct buf *);
