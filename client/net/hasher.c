#include "client/net/hasher.h"

#include <uv.h>

enum { BLOCK = 256 << 10, BLOCKS = 4, WORTH_A_THREAD = 4 << 20 };

/* Blocks on their way to the thread. A block that is not full ends the stream. */
struct ring {
    struct md5 *md5;
    uv_thread_t thread;
    uv_sem_t filled, vacant;
    size_t filling;
    struct block {
        size_t size;
        char data[BLOCK];
    } blocks[BLOCKS];
};

struct hasher {
    struct md5 *md5; /* only the ring's thread uses it while there is a ring */
    size_t hashed_here;
    struct ring *ring;
};

static void hash_blocks(void *context)
{
    struct ring *ring = context;
    for (size_t turn = 0, size = BLOCK; size == BLOCK; turn++) {
        struct block *block = &ring->blocks[turn % BLOCKS];
        uv_sem_wait(&ring->filled);
        size = block->size;
        md5_add(ring->md5, block->data, size);
        block->size = 0;
        uv_sem_post(&ring->vacant);
    }
}

static void ring_free(struct ring *ring)
{
    uv_sem_destroy(&ring->filled);
    uv_sem_destroy(&ring->vacant);
    free(ring);
}

/* NULL if the host allows no more threads. */
static struct ring *ring_start(struct md5 *md5)
{
    struct ring *ring = NEW(struct ring);
    ring->md5 = md5;
    if (uv_sem_init(&ring->filled, 0) || uv_sem_init(&ring->vacant, BLOCKS - 1))
        abort();
    if (uv_thread_create(&ring->thread, hash_blocks, ring) == 0)
        return ring;
    ring_free(ring);
    return NULL;
}

static void ring_add(struct ring *ring, const char *data, size_t size)
{
    for (size_t part; size; data += part, size -= part) {
        struct block *block = &ring->blocks[ring->filling];
        part = size < BLOCK - block->size ? size : BLOCK - block->size;
        memcpy(block->data + block->size, data, part);
        if ((block->size += part) == BLOCK) {
            uv_sem_post(&ring->filled);
            uv_sem_wait(&ring->vacant);
            ring->filling = (ring->filling + 1) % BLOCKS;
        }
    }
}

struct hasher *hasher_new(void)
{
    struct hasher *hasher = NEW(struct hasher);
    hasher->md5 = md5_new();
    return hasher;
}

void hasher_add(struct hasher *hasher, const char *data, size_t size)
{
    if (hasher->ring) {
        ring_add(hasher->ring, data, size);
        return;
    }
    md5_add(hasher->md5, data, size);
    if ((hasher->hashed_here += size) >= WORTH_A_THREAD) {
        hasher->hashed_here = 0;
        hasher->ring = ring_start(hasher->md5);
    }
}

struct hex128 hasher_finish(struct hasher *hasher)
{
    if (hasher->ring) {
        uv_sem_post(&hasher->ring->filled);
        uv_thread_join(&hasher->ring->thread);
        ring_free(hasher->ring);
    }
    struct hex128 digest = md5_finish(hasher->md5);
    free(hasher);
    return digest;
}
