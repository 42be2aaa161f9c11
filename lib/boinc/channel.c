/* Sends and receives messages through the mailboxes of a shared memory segment. */
#include "lib/boinc/channel.h"

static bool flag_is(const struct segment *segment, size_t at, bool full)
{
    char flag = 0;
    return segment_get(segment, &flag, 1, at) && (flag != 0) == full;
}

bool channel_send(struct segment *segment, enum channel channel, const char *text)
{
    size_t size = strlen(text) + 1, at = (size_t)channel * CHANNEL_SIZE;
    return size < CHANNEL_SIZE && flag_is(segment, at, false) &&
           segment_put(segment, text, size, at + 1) && segment_put(segment, "\1", 1, at);
}

bool channel_receive(struct segment *segment, enum channel channel, char text[CHANNEL_SIZE])
{
    size_t at = (size_t)channel * CHANNEL_SIZE;
    text[CHANNEL_SIZE - 1] = '\0';
    return flag_is(segment, at, true) && segment_get(segment, text, CHANNEL_SIZE - 1, at + 1) &&
           segment_put(segment, "", 1, at);
}
