#include "client/net/private.h"
#include "tests/unit/harness.h"

enum { MEGABYTE = 1 << 20 };

/* Whole pieces of a megabyte put the end of a stream on, before and after the end of a block. */
TEST_LOOP(a_stream_in_any_pieces_has_the_digest_of_the_whole, 12)
{
    static const size_t sizes[] = {
        0, 1000, 4 * MEGABYTE, 6 * MEGABYTE - 1, 6 * MEGABYTE, 6 * MEGABYTE + 1
    };
    struct rng rng = { (uint64_t)_i };
    size_t size = sizes[_i / 2];
    char *data = xcalloc(size + 1, 1);
    for (size_t i = 0; i < size; i += 61)
        data[i] = (char)rng_next(&rng);
    struct hasher *hasher = hasher_new();
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = _i % 2 ? MEGABYTE : rng_next(&rng) % 400000;
        piece = piece < size - done ? piece : size - done;
        hasher_add(hasher, data + done, piece);
    }
    struct hex128 digest = hasher_finish(hasher), whole = md5_of(data, size);
    ck_assert_str_eq(digest.text, whole.text);
    free(data);
}
