/* The messages of a project's file upload handler, which expects one element a line. */
#include <math.h>

#include "client/proto/proto.h"

void upload_size_request_write(const struct file *file, struct buf *out)
{
    xml_open(out, "data_server_request");
    client_version_xml_write(out);
    xml_text(out, "get_file_size", file->name);
    xml_close(out, "data_server_request");
}

void upload_header_write(const struct file *file, int64_t offset, struct buf *out)
{
    xml_open(out, "data_server_request");
    client_version_xml_write(out);
    xml_open(out, "file_upload");
    xml_open(out, "file_info");
    xml_text(out, "name", file->name);
    xml_lines(out, "xml_signature", file->upload_certificate);
    xml_int(out, "max_nbytes", llround(file->max_nbytes));
    xml_close(out, "file_info");
    xml_int(out, "nbytes", llround(file->nbytes));
    xml_text(out, "md5_cksum", file->md5);
    xml_int(out, "offset", offset);
    xml_open(out, "data");
}

static bool read_status(const struct xml_node *root, int64_t *size, struct error *error)
{
    int status = 1;
    double bytes = 0;
    const char *message = xml_child_text(root, "message");
    const struct xml_node *verdict = xml_child(root, "status");
    if (verdict && !verdict->unclosed)
        text_to_int(verdict->text, &status);
    if (text_to_real(xml_child_text(root, "file_size"), &bytes) && bytes > 0 && bytes < 1e18)
        *size = (int64_t)bytes;
    return status == 0 || error_set(error, status < 0 ? ERR_UPLOAD_PERMANENT : ERR_UPLOAD_TRANSIENT,
                                    _("the server refused it: %.300s"),
                                    *message ? message : M_("no reason given"));
}

bool upload_reply_read(const struct buf *reply, int64_t *size, struct error *error)
{
    static const char *const texts[] = { "message", NULL };
    static const struct xml_dialect dialect = { "data_server_reply", texts, NULL, 0 };
    struct xml_reader *reader = xml_reader_new(&dialect);
    xml_reader_forgive(reader, &(struct xml_outline){ .flat_depth = 1 });
    const struct xml_node *root = xml_reader_finish(reader, reply->data, reply->size, error);
    *size = 0;
    bool ok = root && read_status(root, size, error);
    if (!root) {
        error_wrap(error, _("the reply is broken"));
        error->code = ERR_UPLOAD_TRANSIENT;
    }
    xml_reader_free(reader);
    return ok;
}
