/* Uploads a file. Unless the file is small, it first asks how much the server has, and sends only
 * the rest. */
#include <math.h>

#include "client/net/private.h"

enum { WORTH_RESUMING = 8192 };

struct upload {
    struct http_call call;
    struct net *net;
    struct transfer *transfer;
    char *path;
    int64_t size;
    double checked;    /* see struct file */
    struct hex128 md5; /* empty if it is not known */
    bool may_ask;      /* how much the server has; it does so at most once */
};

static struct upload *upload_of(struct http_call *call)
{
    return OWNER(call, struct upload, call);
}

static void finish(struct upload *upload)
{
    struct error *error = &upload->call.error;
    /* A result costs hours, so only the upload handler's own refusal is final, and no HTTP status
     * is. */
    if (error->code == ERR_HTTP_PERMANENT)
        error->code = ERR_HTTP_TRANSIENT;
    upload->transfer->call = NULL;
    client_post(upload->net->client, &(struct event){ .kind = EVENT_TRANSFERRED,
                                                      .transfer = upload->transfer,
                                                      .bytes = (double)upload->call.moved,
                                                      .offset = (double)upload->call.offset,
                                                      .error = *error });
    http_call_reset(&upload->call);
    free(upload->path);
    free(upload);
}

static void post(struct upload *upload, void (*done)(struct http_call *))
{
    struct http_call *call = &upload->call;
    call->url = xstrdup(transfer_url(upload->transfer));
    call->limit = SERVER_REPLY_LIMIT;
    call->done = done;
    call->is_transfer = true;
    http_start(upload->net->http, call, &upload->net->client->settings.options);
}

/* The file is hashed again only if something has touched it since it was collected. */
static bool open_file(struct http_call *call)
{
    struct upload *upload = upload_of(call);
    struct fs_status status;
    struct hex128 md5 = upload->md5;
    call->file = fs_open(upload->path, FS_READ, &call->error);
    call->file_size = upload->size;
    if (!call->file || !fs_status(upload->path, &status, &call->error) ||
        (*md5.text && status.changed != upload->checked &&
         !fs_md5(upload->path, &md5, &call->error)))
        return false;
    return (status.size == upload->size && text_equal(md5.text, upload->md5.text)) ||
           error_set(&call->error, ERR_NOT_FOUND, _("the file has changed since its task ended"));
}

static void query_size(struct upload *);

static void on_sent(struct http_call *call)
{
    int64_t unused = 0;
    if (call->error.code == ERR_NOT_FOUND && upload_of(call)->may_ask) {
        http_call_reset(call); /* the file may be gone because it was sent already */
        query_size(upload_of(call));
        return;
    }
    if (!call->error.code)
        upload_reply_read(&call->reply, &unused, &call->error);
    finish(upload_of(call));
}

static void send_from(struct upload *upload, int64_t offset)
{
    http_call_reset(&upload->call);
    upload->call.offset = offset;
    upload->call.begin = open_file;
    upload_header_write(upload->transfer->file, offset, &upload->call.body);
    post(upload, on_sent);
}

static void on_size(struct http_call *call)
{
    struct upload *upload = upload_of(call);
    int64_t stored = 0;
    if (call->error.code || !upload_reply_read(&call->reply, &stored, &call->error) ||
        stored >= upload->size)
        finish(upload);
    else
        send_from(upload, stored);
}

static void query_size(struct upload *upload)
{
    upload->may_ask = false;
    upload->call.begin = NULL;
    upload_size_request_write(upload->transfer->file, &upload->call.body);
    post(upload, on_size);
}

void net_upload(struct net *net, struct transfer *transfer)
{
    struct upload *upload = NEW(struct upload);
    upload->net = net;
    upload->transfer = transfer;
    upload->path = file_path(transfer->file);
    upload->size = llround(transfer->file->nbytes);
    upload->checked = transfer->file->checked;
    snprintf(upload->md5.text, sizeof upload->md5.text, "%s", text_or_empty(transfer->file->md5));
    upload->may_ask = !transfer->file->resend;
    transfer->call = &upload->call;
    if (upload->size < WORTH_RESUMING || !upload->may_ask)
        send_from(upload, 0);
    else
        query_size(upload);
}
