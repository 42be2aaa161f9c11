/* The upload handler. What arrives of a file is kept, and a later request can add the rest. */
#include "demo/project/pages.h"
#include "lib/xml/xml.h"

enum { DONE = 0, TRY_AGAIN = 1, REFUSED = -1 };

static const struct xml_dialect dialect = { .root = "data_server_request" };

static void write_status(struct buf *out, int status, const char *message)
{
    xml_int(out, "status", status);
    if (message)
        xml_text(out, "message", message);
}

static void store(struct job *job, const struct xml_node *upload, const char *data, size_t size,
                  struct buf *out)
{
    double total = 0, offset = 0;
    if (!text_to_real(xml_child_text(upload, "nbytes"), &total) ||
        !text_to_real(xml_child_text(upload, "offset"), &offset) || offset < 0) {
        write_status(out, REFUSED, "the size or the offset is missing");
    } else if (total > OUTPUT_LIMIT || offset + (double)size > total) {
        write_status(out, REFUSED, "the file is too large");
    } else if (offset > (double)job->output.size) {
        write_status(out, TRY_AGAIN, "the offset is past the stored part");
    } else {
        buf_truncate(&job->output, (size_t)offset);
        buf_add(&job->output, data, size);
        bool whole = (double)job->output.size == total;
        write_status(out, whole ? DONE : TRY_AGAIN, whole ? NULL : "the file is cut short");
    }
}

void page_upload(const struct request *request, struct buf *out)
{
    static const char mark[] = "<data>\n";
    const char *body = buf_text(&request->body), *end = body + request->body.size;
    const char *found = strstr(body, mark), *data = found ? found + strlen(mark) : end;
    /* The file's bytes follow the header, which is never closed. */
    char *head =
        found ? text_format("%.*s</file_upload></data_server_request>", (int)(found - body), body)
              : xstrdup(body);
    struct error error;
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root = xml_reader_finish(reader, head, strlen(head), &error);
    const struct xml_node *upload = xml_child(root, "file_upload");
    struct job *job = project_job(request->project,
                                  upload ? xml_child_text(xml_child(upload, "file_info"), "name")
                                         : xml_child_text(root, "get_file_size"),
                                  "_out");
    xml_open(out, "data_server_reply");
    if (!root) {
        write_status(out, TRY_AGAIN, error.text);
    } else if (!job || job->state != JOB_SENT) {
        write_status(out, REFUSED, "no such file is expected");
    } else if (upload) {
        request->project->totals.uploads++;
        request->project->totals.file_bytes += (size_t)(end - data);
        store(job, upload, data, (size_t)(end - data), out);
    } else {
        write_status(out, DONE, NULL);
        xml_int(out, "file_size", (int64_t)job->output.size);
    }
    xml_close(out, "data_server_reply");
    xml_reader_free(reader);
    free(head);
}
