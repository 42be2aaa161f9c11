/* An account as its file holds it, and the project's preferences within. */
#pragma once

#include "client/core/command.h"
#include "lib/xml_read.h"

extern const struct xml_dialect account_dialect;

/* Reads all but `prefs`, which depend on the venue. The caller frees the account either way. */
bool account_read(const struct xml_node *root, struct account *, struct error *);
void account_free(struct account *);
void account_write(const struct project *, struct buf *);
char *account_path(const struct project *); /* the caller frees it */

/* Replaces `prefs` with what the content of <project_preferences> says for a venue. Both may be
 * NULL. On failure nothing changes. */
bool project_prefs_read(const char *xml, const char *venue, struct project_prefs *, struct error *);

/* The <venue name="..."> child that matches, or NULL. */
const struct xml_node *venue_find(const struct xml_node *parent, const char *venue);
/* Adds the resources that children such as <no_cpu/> and <no_cuda/> rule out. */
void barred_resources_read(const struct xml_node *parent, struct strings *names);
