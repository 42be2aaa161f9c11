/* Sees every HTTP call: counts its bytes in daily_xfer_history.xml, logs it, and tells the user
 * of a file server whose certificate is not trusted. */
#pragma once

#include "client/net/net.h"

/* Reads the history. It blocks, so it is for start-up. */
void traffic_load(struct client *);
void traffic_count(void *net, double up, double down);
void traffic_note(void *net, const struct http_call *);
void traffic_save(struct net *);
/* The <daily_xfers> of the file and of GUI RPC. */
void traffic_write(const struct traffic *, struct buf *);
