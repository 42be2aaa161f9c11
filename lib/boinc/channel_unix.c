/* The shared segment on Unix: a file in the slot, or System V memory for old apps. The app maps
 * the file. The client uses pread and pwrite, which see the same pages, because a mapping would let
 * an app that truncates the file kill the client with SIGBUS. */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/shm.h>
#include <unistd.h>

#include "lib/boinc/channel.h"
#include "lib/os/os.h"

struct segment {
    int fd;       /* the file, or the id of a System V segment */
    char *memory; /* the System V segment, or NULL */
};

static struct segment *attach(const char *slot_path, bool anew, struct error *error)
{
    static const char zeros[SEGMENT_SIZE];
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

bool segment_needs_key(bool before_api_6)
{
    return before_api_6;
}

struct segment *segment_open(const char *slot_path, struct error *error)
{
    return attach(slot_path, false, error);
}

/* Creates a System V segment, replacing any that has the same key. */
static struct segment *create_keyed(int key, struct error *error)
{
    shmctl(shmget(key, 0, 0), IPC_RMID, NULL);
    int id = shmget(key, SEGMENT_SIZE, IPC_CREAT | IPC_EXCL | 0600);
    char *memory = shmat(id, NULL, 0);
    if (id < 0 || (intptr_t)memory == -1) {
        error_system(error, ERR_OPEN, _("System V shared memory"));
        shmctl(id, IPC_RMID, NULL);
        return NULL;
    }
    struct segment *segment = NEW(struct segment);
    *segment = (struct segment){ id, memory };
    return segment;
}

struct segment *segment_create(const char *slot_path, int key, struct error *error)
{
    return key < 0 ? attach(slot_path, true, error) : create_keyed(key, error);
}

void segment_close(struct segment *segment)
{
    if (segment && segment->memory) {
        shmdt(segment->memory);
        shmctl(segment->fd, IPC_RMID, NULL);
    } else if (segment) {
        close(segment->fd);
    }
    free(segment);
}

bool segment_get(const struct segment *segment, void *out, size_t size, size_t at)
{
    if (!segment->memory)
        return pread(segment->fd, out, size, (off_t)at) == (ssize_t)size;
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(out, segment->memory + at, size);
    return true;
}

bool segment_put(struct segment *segment, const void *data, size_t size, size_t at)
{
    if (!segment->memory)
        return pwrite(segment->fd, data, size, (off_t)at) == (ssize_t)size;
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(segment->memory + at, data, size);
    return true;
}
