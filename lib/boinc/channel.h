/* The memory that the client shares with an app: one-message mailboxes with no lock. The first
 * byte of each says that it is full; the sender sets it last, and the receiver clears it. */
#pragma once

#include "lib/util/util.h"

enum channel {
    CHANNEL_CONTROL,
    CHANNEL_CONTROL_REPLY,
    CHANNEL_GRAPHICS_REQUEST,
    CHANNEL_GRAPHICS_REPLY,
    CHANNEL_HEARTBEAT,
    CHANNEL_STATUS,
    CHANNEL_TRICKLE_UP,
    CHANNEL_TRICKLE_DOWN,
    CHANNELS
};

enum { CHANNEL_SIZE = 1024, SEGMENT_SIZE = CHANNELS * CHANNEL_SIZE };

struct segment;

/* The name, in init_data.xml's <comm_obj_name>, of the segment with a given key. */
#define SEGMENT_NAME "boinc_%d"

/* Whether an app finds its segment by a key in init_data.xml, and not as a file in its slot. */
bool segment_needs_key(bool before_api_6);
/* Both can block. segment_create makes a new segment for a slot, and `key` is -1 if it needs
 * none. segment_open opens the one that an earlier client made. */
struct segment *segment_create(const char *slot_path, int key, struct error *);
struct segment *segment_open(const char *slot_path, struct error *);
void segment_close(struct segment *);
/* For Windows: opens a slot's segment, if it has one, to apps with a restricting SID. */
bool segment_admit(const char *slot_path, void *sid, struct error *);

/* False if the last message has not been taken yet. */
bool channel_send(struct segment *, enum channel, const char *text);
bool channel_receive(struct segment *, enum channel, char text[CHANNEL_SIZE]);

/* For channel.c, from the platform. The app sees these happen in the order of the calls. */
bool segment_get(const struct segment *, void *out, size_t size, size_t at);
bool segment_put(struct segment *, const void *data, size_t size, size_t at);
