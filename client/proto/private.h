/* What the files of this room share, and no other room uses. */
#pragma once

#include "client/proto/proto.h"

/* These read the records that scheduler replies and client_state.xml have in common. `view` says
 * which fields to trust. References to other records are left as names, for the core to resolve.
 * On a bad value they return NULL or false, and no new record is left to free. */
struct app *app_read(const struct xml_node *, unsigned view, struct error *);
struct file *file_read(const struct xml_node *, unsigned view, struct error *);
struct version *version_read(const struct xml_node *, unsigned view, struct error *);
bool result_read(const struct xml_node *, unsigned view, struct offered_task *, struct error *);
bool workunit_read(const struct xml_node *, unsigned view, struct reply *to, struct error *);
bool file_refs_read(struct file_refs *, const struct xml_node *parent, struct error *);

/* Fails if the element or one inside it lacked its end tag. */
bool element_is_whole(const struct xml_node *, struct error *);

/* Adds the resources that children such as <no_cpu/> and <no_cuda/> rule out. */
void barred_resources_read(const struct xml_node *parent, struct strings *names);

/* Writes <coprocs>, with one element for all the usable GPUs of a type. `order` may be NULL. */
void coprocs_xml_write(const struct client *, const struct fetch_order *, struct buf *);
void platforms_xml_write(const struct client *, struct buf *);
/* The project's part of the resource shares of those that have tasks, or also could get some. */
double runnable_share_of(const struct client *, const struct project *, bool or_fetchable);
/* The bytes that the project may use: all that is allowed and that the others do not use. */
double disk_share_of(const struct client *, const struct project *);
