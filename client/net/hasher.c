/* Hashes a download as it arrives. */
#include "client/net/private.h"

enum { BLOCK = 256 << 10, BLOCKS = 4, WORTH_A_THREAD = 4 << 20 };

struct block {
    size_t size;
    char data[BLOCK];
};

struct hasher {
    struct md5 *md5; /* only the thread uses it while there is a ring */
    size_t hashed_here;
    /* NULL, or blocks on their way to the thread. A block that is not full ends the stream. */
    struct block *ring;
    size_t filling;
    uv_thread_t thread;
    uv_sem_t filled, vacant;
};

static void hash_blocks(void *context)
{
    struct hasher *hasher = context;
    for (size_t turn = 0, size = BLOCK; size == BLOCK; turn++) {
        struct block *block = &hasher->ring[turn % BLOCKS];
        uv_sem_wait(&hasher->filled);
        size = block->size;
        md5_add(hasher->md5, block->data, size);
        block->size = 0;
        uv_sem_post(&hasher->vacant);
    }
}

static void ring_add(struct hasher *hasher, const char *data, size_t size)
{
    for (size_t part; size; data += part, size -= part) {
        struct block *block = &hasher->ring[hasher->filling];
        part = size < BLOCK - block->size ? size : BLOCK - block->size;
        memcpy(block->data + block->size, data, part);
        if ((block->size += part) == BLOCK) {
            uv_sem_post(&hasher->filled);
            uv_sem_wait(&hasher->vacant);
            hasher->filling = (hasher->filling + 1) % BLOCKS;
        }
    }
}

struct hasher *hasher_new(void)
{
    struct hasher *hasher = NEW(struct hasher);
    hasher->md5 = md5_new();
    if (uv_sem_init(&hasher->filled, 0) || uv_sem_init(&hasher->vacant, BLOCKS - 1))
        abort();
    return hasher;
}

void hasher_add(struct hasher *hasher, const char *data, size_t size)
{
    if (hasher->ring) {
        ring_add(hasher, data, size);
        return;
    }
    md5_add(hasher->md5, data, size);
    if ((hasher->hashed_here += size) < WORTH_A_THREAD)
        return;
    hasher->hashed_here = 0;
    hasher->ring = xcalloc(BLOCKS, sizeof *hasher->ring);
    if (uv_thread_create(&hasher->thread, hash_blocks, hasher) != 0) {
        free(hasher->ring); /* the host allows no more threads */
        hasher->ring = NULL;
    }
}

struct hex128 hasher_finish(struct hasher *hasher)
{
    if (hasher->ring) {
        uv_sem_post(&hasher->filled);
        uv_thread_join(&hasher->thread);
    }
    struct hex128 digest = md5_finish(hasher->md5);
    uv_sem_destroy(&hasher->filled);
    uv_sem_destroy(&hasher->vacant);
    free(hasher->ring);
    free(hasher);
    return digest;
}
