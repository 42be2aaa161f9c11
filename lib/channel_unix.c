/* The app maps the file. The client uses pread and pwrite, which see the same pages, because a
 * mapping would let an app that truncates the file kill the client with SIGBUS. */
#include "lib/channel.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/fs.h"

struct segment {
    int fd;
};

static struct segment *attach(const char *slot_path, bool anew, struct error *error)
{
    static const char zeros[CHANNELS * CHANNEL_SIZE];
    char *path = text_format("%s/boinc_mmap_file", slot_path);
    struct segment *segment = NULL;
    if (!anew || fs_write(path, zeros, sizeof zeros, error)) {
        int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0)
            error_system(error, ERR_OPEN, path);
        else
            (segment = NEW(struct segment))->fd = fd;
    }
    free(path);
    return segment;
}

struct segment *segment_create(const char *slot_path, struct error *error)
{
    return attach(slot_path, true, error);
}

struct segment *segment_open(const char *slot_path, struct error *error)
{
    return attach(slot_path, false, error);
}

void segment_close(struct segment *segment)
{
    if (segment)
        close(segment->fd);
    free(segment);
}

static off_t offset_of(enum channel channel)
{
    return (off_t)channel * CHANNEL_SIZE;
}

static bool flag_is(const struct segment *segment, enum channel channel, bool full)
{
    char flag = 0;
    return pread(segment->fd, &flag, 1, offset_of(channel)) == 1 && (flag != 0) == full;
}

bool channel_send(struct segment *segment, enum channel channel, const char *text)
{
    size_t size = strlen(text) + 1;
    return size < CHANNEL_SIZE && flag_is(segment, channel, false) &&
           pwrite(segment->fd, text, size, offset_of(channel) + 1) == (ssize_t)size &&
           pwrite(segment->fd, "\1", 1, offset_of(channel)) == 1;
}

bool channel_receive(struct segment *segment, enum channel channel, char text[CHANNEL_SIZE])
{
    text[CHANNEL_SIZE - 1] = '\0';
    return flag_is(segment, channel, true) &&
           pread(segment->fd, text, CHANNEL_SIZE - 1, offset_of(channel) + 1) == CHANNEL_SIZE - 1 &&
           pwrite(segment->fd, "", 1, offset_of(channel)) == 1;
}
