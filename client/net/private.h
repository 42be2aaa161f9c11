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
    bool keeps_copies;
    struct strings copies; /* then each <msg_from_host> */
};

struct attachments attachments_plan(const struct project *);
/* Reads the files, and puts them before the end tag of a whole request. It blocks. */
void attachments_add(struct attachments *, struct buf *request);
void attachments_free(struct attachments *);

/* Sends a copy of each message to each of the project's trickle_urls. Nothing waits for that. */
void trickle_copies_send(struct net *, const struct project *, const struct strings *messages,
                         bool https_only);
void trickle_copies_close(struct net *);

/* Decides when a call may start, so that a burst of small calls shares a few connections and does
 * not pay for a TLS handshake each. A server first gets one call at a time. Once calls have queued
 * for a tenth of a second in all, it gets two. After that, the number doubles whenever a single
 * call has waited that long. */

/* Counts a call in, and returns the gate of its URL. `gates` starts zeroed. */
struct gate *gate_join(struct index *gates, const char *url);
/* Counts it out, and frees the gate with its last call. */
void gate_leave(struct index *gates, struct gate *, bool was_admitted);
/* Admits a call that has waited since `since` and returns 0, or returns the seconds to wait. */
double gate_admit(struct gate *, double since, double now);

/* Computes the MD5 of a stream. That costs about as much as decrypting and writing the same bytes,
 * so a long stream is hashed on a thread of its own, which may lag by up to 1 MiB. */

struct hasher *hasher_new(void);
void hasher_add(struct hasher *, const char *data, size_t size);
struct hex128 hasher_finish(struct hasher *); /* also frees it */
