/* Downloads a file. The bytes go to a partial file, which gets the real name only once it has been
 * checked and is on disk. */
#include <math.h>

#include "client/net/private.h"

enum { WRITE_BEHIND = 8 << 20 };

struct download {
    struct http_call call;
    struct work work;
    struct net *net;
    struct transfer *transfer; /* for the loop only; the rest are copies */
    char *directory, *path, *partial, *boinc_partial;
    char *link; /* by which managers find a project's icon or picture, or NULL */
    struct proof proof;
    struct fs_status placed; /* once it is under its real name */
    int64_t size;            /* or 0 if the project gave none */
    int64_t most;            /* the size, or else the disk space that is allowed */
    bool executable;
    bool packed; /* then the two sizes above are those of the gzip file */
    int64_t plain_size, plain_most;

    FILE *out;
    size_t unsynced;
    struct hasher *hasher; /* only if every byte of the plain file came in this attempt */
};

static struct download *download_of(struct http_call *call)
{
    return OWNER(call, struct download, call);
}

static void expect_plain(struct download *download)
{
    download->packed = false;
    download->size = download->plain_size;
    download->most = download->plain_most;
}

/* Uses a whole file whose download was never recorded, or a partial one under BOINC's name. The
 * whole one is checked where it is, since a task that resumes may be opening it. */
static bool take_leftover(struct download *download, struct error *error)
{
    if (download->plain_size && fs_size(download->path) == download->plain_size) {
        expect_plain(download);
        bool ok = fs_remove(download->partial, error);
        text_set(&download->partial, download->path);
        return ok;
    }
    return fs_size(download->boinc_partial) <= 0 || fs_size(download->partial) > 0 ||
           fs_rename(download->boinc_partial, download->partial, error);
}

/* Resumes from what earlier attempts left. A whole file needs no request, only the check. */
static bool begin(struct http_call *call)
{
    struct download *download = download_of(call);
    if (!fs_make_writable(download->directory, &call->error))
        return false;
    bool checkable = download->proof.md5 || download->proof.signature;
    if (checkable && !take_leftover(download, &call->error))
        return false;
    int64_t have = checkable ? fs_size(download->partial) : 0;
    if (have > 0 && have == download->size)
        return false;
    double total = 0, missing = (double)(download->size - (have > 0 ? have : 0));
    if (missing > fs_free_space(".", &total) && total > 0)
        return error_set(&call->error, ERR_WRITE, _("the disk has no room for its %.0f MB"),
                         ceil(missing / 1e6));
    call->offset = have > 0 && have < download->most ? have : 0;
    call->no_encoding |= call->offset > 0; /* a range would count the encoded bytes */
    call->limit = download->most;
    return true;
}

static bool open_output(struct download *download)
{
    struct http_call *call = &download->call;
    if (call->status != 206)
        call->offset = 0;
    if (!call->offset && !download->packed)
        download->hasher = hasher_new();
    download->out = fs_open(download->partial, call->offset ? FS_APPEND : FS_CREATE, &call->error);
    return download->out != NULL;
}

/* A captive portal answers all plain HTTP with its login page. That is no fault of the file, so it
 * counts as a failure to connect. */
static bool may_be_portal(const struct http_call *call)
{
    return call->is_page && call->status == 200 && !url_is_https(call->url);
}

static bool blame_portal(struct error *error)
{
    return error_set(error, ERR_CONNECT,
                     _("a web page came in its place, as from a network that wants a login"));
}

static bool begins_like_partial(const struct download *download, const char *data, size_t size)
{
    struct buf head = { 0 };
    struct error ignored;
    bool same = !fs_read_head(download->partial, size, &head, &ignored) ||
                memcmp(buf_text(&head), data, head.size) == 0;
    buf_free(&head);
    return same;
}

static bool receive(struct http_call *call, const char *data, size_t size)
{
    struct download *download = download_of(call);
    if (!download->out && call->offset && may_be_portal(call) &&
        !begins_like_partial(download, data, size))
        return blame_portal(&call->error);
    if (!download->out && !open_output(download))
        return false;
    if (download->hasher)
        hasher_add(download->hasher, data, size);
    if ((download->unsynced += size) >= WRITE_BEHIND) {
        fs_write_behind(download->out);
        download->unsynced = 0;
    }
    return fwrite(data, 1, size, download->out) == size ||
           error_system(&call->error, ERR_WRITE, download->partial);
}

static bool check(struct download *download, const struct hex128 *known, struct error *error)
{
    int64_t size = fs_size(download->partial);
    if (download->size && size != download->size)
        return error_set(error, ERR_WRONG_SIZE, _("it has %lld bytes, and should have %lld"),
                         (long long)size, (long long)download->size);
    struct hex128 digest = *known;
    return (*digest.text || fs_md5(download->partial, &digest, error)) &&
           proof_check(&download->proof, &digest, error);
}

static bool unpack(struct download *download, struct hex128 *digest, struct error *error)
{
    struct error ignored;
    char *plain = text_format("%s%%", download->partial);
    expect_plain(download);
    bool ok = gunzip(download->partial, plain, download->most, digest, error) &&
              fs_rename(plain, download->partial, error);
    if (!ok)
        fs_remove(plain, &ignored);
    free(plain);
    return ok;
}

static void write_link(const struct download *download)
{
    struct error ignored;
    char *text = text_format("<soft_link>%s</soft_link>\n", download->path);
    fs_write(download->link, text, strlen(text), &ignored);
    free(text);
}

/* Runs on a worker once the call has ended. After a network error, the partial file stays for the
 * next attempt. If it is wrong, it is removed. */
static void check_and_place(struct work *work)
{
    struct download *download = OWNER(work, struct download, work);
    struct http_call *call = &download->call;
    struct error *error = &call->error, ignored;
    if (!error->code && call->status && !download->out)
        open_output(download); /* the reply was empty */
    struct hex128 digest =
        download->hasher ? hasher_finish(download->hasher) : (struct hex128){ 0 };
    if (download->out)
        fs_close(download->out, download->partial, false, error->code ? &ignored : error);

    bool wrong_size = error->code == ERR_TOO_BIG || call->status == 416;
    if (wrong_size)
        error->code = ERR_WRONG_SIZE;
    else if (error->code && error->code != ERR_DISK) /* a disk fault may lie in the partial file */
        return;
    if (error->code || (download->packed && !unpack(download, &digest, error)) ||
        !check(download, &digest, error)) {
        if (error->code != ERR_SHORTAGE)
            fs_remove(download->partial, &ignored);
    } else if (fs_sync(download->partial, error) &&
               (!download->executable || fs_make_executable(download->partial, error))) {
        fs_rename(download->partial, download->path, error);
    }
    if (may_be_portal(call) && error_is_mismatch(error->code))
        blame_portal(error);
    if (!error->code)
        fs_status(download->path, &download->placed, &ignored);
    if (!error->code && download->link)
        write_link(download);
}

static void on_placed(struct work *work)
{
    struct download *download = OWNER(work, struct download, work);
    download->transfer->call = NULL;
    client_post(download->net->client, &(struct event){ .kind = EVENT_TRANSFERRED,
                                                        .transfer = download->transfer,
                                                        .bytes = (double)download->call.moved,
                                                        .offset = (double)download->call.offset,
                                                        .changed = download->placed.changed,
                                                        .error = download->call.error });
    http_call_reset(&download->call);
    free(download->directory);
    free(download->path);
    free(download->partial);
    free(download->boinc_partial);
    free(download->link);
    proof_free(&download->proof);
    free(download);
}

static void on_received(struct http_call *call)
{
    struct download *download = download_of(call);
    work_start(download->net->loop, &download->work, check_and_place, on_placed);
}

/* libcurl would unpack these if a server labelled them as encoded. */
static bool is_archive(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return text_equal(suffix, ".gz") || text_equal(suffix, ".tgz") || text_equal(suffix, ".gzt");
}

void net_download(struct net *net, struct transfer *transfer)
{
    const struct file *file = transfer->file;
    const struct client *client = net->client;
    double allowance =
        fmax(client_disk_allowed(client) - client_disk_used(client) + transfer->incoming, 1);
    struct download *download = NEW(struct download);
    download->net = net;
    download->transfer = transfer;
    download->directory = project_path(file->project);
    download->path = file_path(file);
    download->partial = file_partial_path(file);
    download->size = file->nbytes > 0 ? llround(fmin(file->nbytes, 1e18)) : 0;
    download->most = download->size ? download->size : llround(allowance);
    download->boinc_partial = file_boinc_partial_path(file);
    if (file->open_name && !text_equal(file->open_name, file->name))
        download->link = text_format("projects/%s/%s", file->project->escaped, file->open_name);
    download->plain_size = download->size;
    download->plain_most = download->most;
    download->packed = file->download_gzipped;
    if (download->packed) {
        download->size = llround(fmin(fmax(file->gzipped_nbytes, 0), 1e18));
        download->most = download->size ? download->size : llround(allowance);
    }
    download->executable = file->must_be_signed || file->executable;
    download->proof = file_proof(file);
    struct http_call *call = transfer->call = &download->call;
    call->url = xstrdup(transfer_url(transfer));
    call->no_encoding = download->packed || is_archive(file->name);
    call->is_transfer = true;
    call->begin = begin;
    call->receive = receive;
    call->done = on_received;
    http_start(net->http, call, &client->settings.options);
}
