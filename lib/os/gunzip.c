/* Unpacks downloaded gzip files, with a limit on the size of what comes out. */
#include <zlib.h>

#include "lib/os/fs.h"

enum { PIECE_SIZE = 32 << 10 };

struct inflater {
    z_stream stream;
    unsigned char packed[PIECE_SIZE];
};

static bool inflate_all(struct inflater *inflater, FILE *in, FILE *out, int64_t most,
                        struct md5 *md5, struct error *error)
{
    z_stream *stream = &inflater->stream;
    unsigned char *packed = inflater->packed, plain[PIECE_SIZE];
    int status = Z_OK;
    do {
        if (!stream->avail_in) {
            stream->next_in = packed;
            stream->avail_in = (uInt)fread(packed, 1, PIECE_SIZE, in);
        }
        if (status == Z_STREAM_END && (!stream->avail_in || *stream->next_in != 0x1f))
            return true;
        if (status == Z_STREAM_END)
            inflateReset(stream); /* another member follows */
        stream->next_out = plain;
        stream->avail_out = PIECE_SIZE;
        status = inflate(stream, Z_NO_FLUSH);
        size_t size = PIECE_SIZE - stream->avail_out;
        if ((most -= (int64_t)size) < 0)
            return error_set(error, ERR_WRONG_SIZE, _("it unpacks to more bytes than it should"));
        md5_add(md5, plain, size);
        fwrite(plain, 1, size, out);
    } while (status == Z_OK || status == Z_STREAM_END);
    return error_set(error, ERR_WRONG_SIZE, _("it cannot be unpacked: %s"),
                     stream->msg ? stream->msg : M_("it is cut short"));
}

bool gunzip(const char *from, const char *to, int64_t most, struct hex128 *digest,
            struct error *error)
{
    struct inflater inflater = { 0 };
    struct error later;
    FILE *in = fs_open(from, FS_READ, error), *out = in ? fs_open(to, FS_CREATE, error) : NULL;
    if (inflateInit2(&inflater.stream, 16 + MAX_WBITS) != Z_OK)
        abort();
    struct md5 *md5 = md5_new();
    bool ok = out && inflate_all(&inflater, in, out, most, md5, error);
    *digest = md5_finish(md5);
    inflateEnd(&inflater.stream);
    if (in)
        fclose(in);
    return out && fs_close(out, to, false, ok ? error : &later) && ok;
}
