/* The host as schedulers, apps and managers read it. */
#pragma once

#include "client/core/client.h"

/* <host_info>. Schedulers want <coprocs> beside it, and everyone else inside it. */
void host_xml_write(const struct client *, bool with_coprocs, struct buf *);
/* <coprocs>: one element for all the usable cards of a type. `order` may be NULL. */
void coprocs_xml_write(const struct client *, const struct order *, struct buf *);
void platforms_xml_write(const struct client *, struct buf *);
void client_version_xml_write(struct buf *);
/* The <coproc> of an app version, if it uses a GPU. */
void gpu_use_xml_write(const struct version *, struct buf *);
