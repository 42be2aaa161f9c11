/* What the files of this room share, and no other room uses. */
#pragma once

#include "client/net/net.h"

/* The operations of the net port. Each keeps its struct http_call in the subject's `call`. */
void net_read_master(void *self, struct project *);
void net_call_scheduler(void *self, struct project *);
void net_download(struct net *, struct transfer *);
void net_upload(struct net *, struct transfer *);

void traffic_load(struct client *); /* it blocks, so it is for start-up */
void traffic_save(struct net *);
/* The two functions of the http_observer. */
void traffic_count(void *net, double up, double down);
void traffic_note(void *net, const struct http_call *);

/* What a scheduler request carries from files: trickle messages, and the logs that the project has
 * asked for. */
struct attachments {
    char *trickle_directory, *job_log; /* NULL if not wanted */
    int job_log_after, time_log_after; /* only later lines are sent */
    struct strings sent;               /* the paths of the trickle messages */
};

struct attachments attachments_plan(const struct project *);
/* Reads the files, and puts them before the end tag of a whole request. It blocks. */
void attachments_add(struct attachments *, struct buf *request);
void attachments_free(struct attachments *);
