/* Routes requests to the pages, and serves the files. */
#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>

#include "demo/project/pages.h"

enum { BODY_LIMIT = 16 << 20 };

static const struct {
    const char *path, *type;
    void (*write)(const struct request *, struct buf *);
} pages[] = {
    { "/", "text/html", page_master },
    { "/get_project_config.php", "text/xml", page_config },
    { "/create_account.php", "text/xml", page_create_account },
    { "/lookup_account.php", "text/xml", page_lookup_account },
    { "/scheduler", "text/xml", page_scheduler },
    { "/file_upload_handler", "text/xml", page_upload },
};

const char *request_value(const struct request *request, const char *name)
{
    return text_or_empty(
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name));
}

static enum MHD_Result respond(const struct request *request, unsigned status, char *data,
                               size_t size, const char *header, const char *value)
{
    /* A page is freed at once; a file outlives the server. */
    bool is_page = text_equal(header, MHD_HTTP_HEADER_CONTENT_TYPE);
    struct MHD_Response *response = MHD_create_response_from_buffer(
        size, data, is_page ? MHD_RESPMEM_MUST_COPY : MHD_RESPMEM_PERSISTENT);
    if (header)
        MHD_add_response_header(response, header, value);
    enum MHD_Result queued = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse(const struct request *request, unsigned status)
{
    return respond(request, status, "", 0, NULL, NULL);
}

static const struct buf *find_file(const struct project *project, const char *name)
{
    for (size_t i = 0; i < (size_t)SYSTEMS * KINDS; i++) {
        const struct program *program = &project->programs[i / KINDS][i % KINDS];
        if (program->signature && text_equal(name, program->name))
            return &program->bytes;
    }
    if (text_equal(name, BALLAST))
        return &project->ballast;
    const struct job *job = project_job(project, name, "_in");
    return job ? &job->input : NULL;
}

/* Only "bytes=N-" is honoured. For any other range the whole file is a valid answer. */
static enum MHD_Result send_file(const struct request *request, const struct buf *file)
{
    const char *range =
        MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_RANGE);
    char *rest = NULL, extent[80];
    size_t start = text_starts(text_or_empty(range), "bytes=") ? strtoul(range + 6, &rest, 10) : 0;
    request->project->totals.downloads++;
    request->project->totals.file_bytes +=
        file->size - (text_equal(rest, "-") && start < file->size ? start : 0);
    if (!text_equal(rest, "-"))
        return respond(request, MHD_HTTP_OK, file->data, file->size, NULL, NULL);
    if (start >= file->size)
        return refuse(request, MHD_HTTP_RANGE_NOT_SATISFIABLE);
    snprintf(extent, sizeof extent, "bytes %zu-%zu/%zu", start, file->size - 1, file->size);
    return respond(request, MHD_HTTP_PARTIAL_CONTENT, file->data + start, file->size - start,
                   MHD_HTTP_HEADER_CONTENT_RANGE, extent);
}

static enum MHD_Result route(const struct request *request, const char *path)
{
    static const char downloads[] = "/download/";
    if (request->too_big)
        return refuse(request, MHD_HTTP_CONTENT_TOO_LARGE);
    for (size_t i = 0; i < COUNT(pages); i++)
        if (text_equal(path, pages[i].path)) {
            struct buf page = { 0 };
            pages[i].write(request, &page);
            enum MHD_Result queued = respond(request, MHD_HTTP_OK, page.data, page.size,
                                             MHD_HTTP_HEADER_CONTENT_TYPE, pages[i].type);
            buf_free(&page);
            return queued;
        }
    const struct buf *file =
        text_starts(path, downloads) ? find_file(request->project, path + strlen(downloads)) : NULL;
    return file ? send_file(request, file) : refuse(request, MHD_HTTP_NOT_FOUND);
}

static enum MHD_Result on_request(void *project, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)method, (void)version;
    struct request *request = *state;
    if (!request) {
        *state = request = NEW(struct request);
        request->project = project;
        request->connection = connection;
        return MHD_YES;
    }
    if (!*size)
        return route(request, path);
    request->too_big |= request->body.size + *size > BODY_LIMIT;
    if (!request->too_big)
        buf_add(&request->body, data, *size);
    *size = 0;
    return MHD_YES;
}

static void on_request_ended(void *unused, struct MHD_Connection *connection, void **state,
                             enum MHD_RequestTerminationCode why)
{
    (void)unused, (void)connection, (void)why;
    struct request *request = *state;
    if (request)
        buf_free(&request->body);
    free(request);
}

bool server_start(struct project *project, int port, struct error *error)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    /* clang-format off */
    project->server = MHD_start_daemon(MHD_USE_TLS | MHD_USE_AUTO, (uint16_t)port, NULL, NULL,
                                       on_request, project,
                                       MHD_OPTION_SOCK_ADDR, &address,
                                       MHD_OPTION_HTTPS_MEM_CERT, project->keys.certificate,
                                       MHD_OPTION_HTTPS_MEM_KEY, project->keys.tls_key,
                                       MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, NULL,
                                       MHD_OPTION_END);
    /* clang-format on */
    if (!project->server)
        return error_set(error, ERR_BIND, _("cannot serve HTTPS on port %d: %s"), port,
                         strerror(errno));
    project->url =
        text_format("https://127.0.0.1:%d/",
                    MHD_get_daemon_info(project->server, MHD_DAEMON_INFO_BIND_PORT)->port);
    return true;
}

void project_serve(struct project *project, int milliseconds)
{
    MHD_run_wait(project->server, milliseconds);
}

void server_stop(struct project *project)
{
    if (project->server)
        MHD_stop_daemon(project->server);
}
