#include "client/net/http.h"

#include <limits.h>
#include <math.h>

#include "client/net/private.h"
#include "client/net/route.h"

enum { CONNECT_SECONDS = 45, REDIRECTS_MOST = 50, IDLE_CONNECTIONS = 64, BUFFER_SIZE = 128 << 10 };

enum {
    PACED_PIECE = 16 << 10, /* the most that an upload sends at once under a limit on speed */
    RESEND_MOST = 32 << 10, /* the most of a file that is sent again after a connection breaks */
    COUNT_STEP = 64 << 10,  /* uncounted bytes that wake the loop */
};

struct http {
    uv_async_t wake_loop;
    uv_thread_t thread;
    CURLM *multi;
    CURLSH *share;
    struct curl_slist *post_headers;
    char *user_agent, *ca_file;
    struct list active; /* this and the next two are the network thread's */
    struct index gates;
    double wait; /* seconds until a waiting or paused call may go on */

    struct pace up, down;
    struct http_observer observer;
    atomic_bool stopping;
    atomic_bool capped; /* under a daily limit, bytes are counted as they move */

    uv_mutex_t lock; /* guards the rest */
    struct list arriving, ended;
    struct route route;
    double up_rate, down_rate;
    double uncounted_up, uncounted_down;
};

#define CALL_OF(list) LIST_FIRST(list, struct http_call, private.link)

static bool within_limit(struct http_call *call, size_t more)
{
    curl_off_t announced = 0;
    curl_easy_getinfo(call->private.easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    call->private.received += (int64_t)more;
    /* The announced length may be that of an encoding which is a little longer than the content. */
    if (call->private.received <= call->limit && announced - announced / 64 - 1024 <= call->limit)
        return true;
    return error_set(&call->error, ERR_TOO_BIG,
                     _("the reply is longer than the %lld bytes allowed"), (long long)call->limit);
}

static bool must_wait(struct http_call *call, struct pace *pace, size_t bytes)
{
    if (!call->is_transfer || pace->rate <= 0 || pace_admit(pace, bytes, monotonic_now()))
        return false;
    call->private.held_by = pace;
    return true;
}

static void count_bytes(struct http_call *call)
{
    struct http *http = call->private.http;
    curl_off_t up = 0, down = 0;
    long request = 0, headers = 0;
    curl_easy_getinfo(call->private.easy, CURLINFO_SIZE_UPLOAD_T, &up);
    curl_easy_getinfo(call->private.easy, CURLINFO_SIZE_DOWNLOAD_T, &down);
    curl_easy_getinfo(call->private.easy, CURLINFO_REQUEST_SIZE, &request);
    curl_easy_getinfo(call->private.easy, CURLINFO_HEADER_SIZE, &headers);
    uv_mutex_lock(&http->lock);
    /* libcurl's figures begin again after a redirect. */
    http->uncounted_up += fmax((double)(up + request) - call->wire_up, 0);
    http->uncounted_down += fmax((double)(down + headers) - call->wire_down, 0);
    if (http->uncounted_up + http->uncounted_down >= COUNT_STEP)
        uv_async_send(&http->wake_loop);
    uv_mutex_unlock(&http->lock);
    call->wire_up = (double)(up + request);
    call->wire_down = (double)(down + headers);
}

/* On a fast link libcurl moves megabytes before it returns, so its callbacks check for a
 * cancellation and count bytes for the daily limit. */
static bool may_go_on(struct http_call *call)
{
    if (call->private.http->capped)
        count_bytes(call);
    return !call->private.cancelled ||
           error_set(&call->error, ERR_CANCELLED, _("it was cancelled"));
}

static void note_answer(struct http_call *call)
{
    const char *type = NULL;
    curl_easy_getinfo(call->private.easy, CURLINFO_RESPONSE_CODE, &call->status);
    curl_easy_getinfo(call->private.easy, CURLINFO_CONTENT_TYPE, &type);
    call->is_page = type && curl_strnequal(type, "text/html", strlen("text/html"));
}

/* A proxy's answer and a redirection have headers too, so each status line starts afresh. */
static size_t on_header(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct http_call *call = context;
    char *line = xstrndup(data, size);
    if (text_starts(line, "HTTP/"))
        call->date = 0;
    else if (curl_strnequal(line, "Date:", strlen("Date:")))
        call->date = fmax((double)curl_getdate(text_trim(line + strlen("Date:")), NULL), 0);
    free(line);
    return size;
}

static size_t on_write(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct http_call *call = context;
    if (!call->body.size && must_wait(call, &call->private.http->down, size))
        return CURL_WRITEFUNC_PAUSE;
    note_answer(call);
    if (!may_go_on(call) || !within_limit(call, size) ||
        (call->receive && !call->receive(call, data, size)))
        return 0;
    if (!call->receive)
        buf_add(&call->reply, data, size);
    if (!call->file)
        call->moved += (long long)size;
    return size;
}

static size_t read_file_part(struct http_call *call, char *out, size_t room)
{
    size_t left = call->file ? (size_t)(call->file_size - call->offset - call->moved) : 0;
    struct pace *pace = &call->private.http->up;
    room = pace->rate > 0 && room > PACED_PIECE ? PACED_PIECE : room;
    room = left < room ? left : room;
    if (room && must_wait(call, pace, room))
        return CURL_READFUNC_PAUSE;
    size_t size = room ? fread(out, 1, room, call->file) : 0;
    if (room && !size) {
        error_set(&call->error, ERR_READ, _("the file cannot be read to its end"));
        return CURL_READFUNC_ABORT;
    }
    call->moved += (long long)size;
    return size;
}

/* Supplies the body and then the file. With no limit on speed, they can share a packet. */
static size_t on_read(char *out, size_t one, size_t room, void *context)
{
    (void)one;
    struct http_call *call = context;
    size_t size = call->body.size - call->private.body_sent;
    size = size < room ? size : room;
    memcpy(out, call->body.data + call->private.body_sent, size);
    call->private.body_sent += size;
    if (size && call->private.http->up.rate > 0)
        return size;
    size_t more =
        may_go_on(call) ? read_file_part(call, out + size, room - size) : CURL_READFUNC_ABORT;
    return more > room ? more : size + more;
}

/* Whether the connection broke, with no answer, after much of a file had gone. */
static bool was_cut_off(const struct http_call *call)
{
    long status = 0, redirects = 0;
    if (!call->file || call->moved < RESEND_MOST)
        return false;
    curl_easy_getinfo(call->private.easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(call->private.easy, CURLINFO_REDIRECT_COUNT, &redirects);
    return status < 200 && !redirects;
}

/* libcurl sends a body again after a redirect, or when a reused connection turns out dead. A server
 * keeps what it got of a file, so then the call fails, and the next attempt sends only the rest. */
static int on_rewind(void *context, curl_off_t offset, int origin)
{
    struct http_call *call = context;
    if (was_cut_off(call)) {
        error_set(&call->error, ERR_HTTP_TRANSIENT, _("the connection broke"));
        return CURL_SEEKFUNC_FAIL;
    }
    call->private.body_sent = 0;
    call->moved = 0;
    return !offset && origin == SEEK_SET && (!call->file || fs_seek(call->file, call->offset))
               ? CURL_SEEKFUNC_OK
               : CURL_SEEKFUNC_FAIL;
}

static void set_request(const struct http *http, struct http_call *call, CURL *easy)
{
    if (!call->no_encoding)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->get_headers);
    if (call->body.size) {
        int64_t file_part = call->file ? call->file_size - call->offset : 0;
        on_rewind(call, 0, SEEK_SET);
        curl_easy_setopt(easy, CURLOPT_POST, 1L);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)call->body.size + file_part);
        curl_easy_setopt(easy, CURLOPT_POSTREDIR,
                         (long)(CURL_REDIR_POST_301 | CURL_REDIR_POST_302));
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, http->post_headers);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
        curl_easy_setopt(easy, CURLOPT_READDATA, call);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_rewind);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, call);
    } else if (call->offset) {
        char range[32]; /* unlike CURLOPT_RESUME_FROM, this accepts the whole file in answer */
        snprintf(range, sizeof range, "%lld-", (long long)call->offset);
        curl_easy_setopt(easy, CURLOPT_RANGE, range);
    }
}

static CURL *make_handle(const struct http *http, struct http_call *call)
{
    const struct options *options = &call->private.options;
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_easy_setopt(easy, CURLOPT_URL, call->url);
    route_limit_protocols(easy, call->https_only);
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)REDIRECTS_MOST);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, http->user_agent);
    curl_easy_setopt(easy, CURLOPT_SHARE, http->share);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->private.detail);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)options->http_transfer_timeout);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)options->http_transfer_timeout_bps);
    if (!call->body.size && call->limit > BUFFER_SIZE) /* each call allocates it anew */
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    trust_apply(easy, http->ca_file);
    set_request(http, call, easy);
    return easy;
}

_Static_assert(sizeof((struct http_private *)0)->detail >= CURL_ERROR_SIZE, "libcurl fills it");

/* libcurl's short text for a result can be translated. Its detail, which may end with that text,
 * names hosts and counts. */
static void set_link_error(struct error *error, CURLcode result, const char *detail)
{
    const char *summary = curl_easy_strerror(result), *repeat = strstr(detail, summary);
    int length = repeat ? (int)(repeat - detail) - (int)strlen(": ") : (int)strlen(detail);
    int code = result == CURLE_COULDNT_RESOLVE_HOST ? ERR_NAME_LOOKUP
               : result == CURLE_COULDNT_CONNECT    ? ERR_CONNECT
                                                    : ERR_HTTP_TRANSIENT;
    error_set(error, code, length > 0 ? "%s (%.*s)" : "%s", message_of(summary).text, length,
              detail);
}

static void set_error(struct http_call *call, CURLcode result)
{
    const char *detail = *call->private.detail ? call->private.detail : curl_easy_strerror(result);
    long status = call->status;
    curl_off_t connected = 0;
    curl_easy_getinfo(call->private.easy, CURLINFO_PRETRANSFER_TIME_T, &connected);
    if (result == CURLE_OPERATION_TIMEDOUT && !connected)
        result = CURLE_COULDNT_CONNECT;
    call->distrusted = result == CURLE_PEER_FAILED_VERIFICATION;
    /* 407 is a proxy's call for a login, which says nothing of the file. */
    bool permanent = status / 100 == 4 && status != 407 && status != 408 && status != 429;
    if (result == CURLE_HTTP_RETURNED_ERROR || (result == CURLE_OK && status / 100 != 2))
        error_set(&call->error, permanent ? ERR_HTTP_PERMANENT : ERR_HTTP_TRANSIENT,
                  _("the server answered with HTTP status %ld"), status);
    else if (result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(&call->error, ERR_CONNECT, _("the server's certificate is not trusted: %s"),
                  detail);
    else if (result == CURLE_UNSUPPORTED_PROTOCOL && call->https_only)
        error_set(&call->error, ERR_URL, _("it leads to an address that is not HTTPS"));
    else if (result == CURLE_UNSUPPORTED_PROTOCOL || result == CURLE_URL_MALFORMAT)
        error_set(&call->error, ERR_URL, "%s", message_of(detail).text);
    else if (result != CURLE_OK)
        set_link_error(&call->error, result, detail);
}

static void end_call(struct http *http, struct http_call *call)
{
    if (call->private.easy) {
        count_bytes(call);
        curl_multi_remove_handle(http->multi, call->private.easy);
        curl_easy_cleanup(call->private.easy);
        call->private.easy = NULL;
    }
    gate_leave(&http->gates, call->private.gate, call->private.admitted);
    http->wait = 0;
    list_remove(&http->active, &call->private.link);
    uv_mutex_lock(&http->lock);
    list_append(&http->ended, &call->private.link);
    uv_mutex_unlock(&http->lock);
    uv_async_send(&http->wake_loop);
}

static void try_to_start(struct http *http, struct http_call *call, double now)
{
    double wait = gate_admit(call->private.gate, call->private.arrived, now);
    call->private.admitted = wait <= 0;
    if (wait > 0) {
        http->wait = fmin(http->wait, wait);
    } else if (call->begin && !call->begin(call)) {
        end_call(http, call);
    } else {
        call->private.easy = make_handle(http, call);
        uv_mutex_lock(&http->lock);
        route_apply(&http->route, call->private.easy);
        uv_mutex_unlock(&http->lock);
        curl_multi_add_handle(http->multi, call->private.easy);
    }
}

static void take_arrivals(struct http *http)
{
    double now = monotonic_now();
    http->wait = INT_MAX / 1e3 - 1;
    uv_mutex_lock(&http->lock);
    http->up.rate = http->up_rate;
    http->down.rate = http->down_rate;
    for (struct http_call *call; (call = CALL_OF(&http->arriving));) {
        list_remove(&http->arriving, &call->private.link);
        list_append(&http->active, &call->private.link);
        call->private.gate = gate_join(&http->gates, call->url);
        call->private.arrived = now;
    }
    uv_mutex_unlock(&http->lock);

    LIST_EACH (call, &http->active, struct http_call, private.link) {
        if (call->private.cancelled) {
            error_set(&call->error, ERR_CANCELLED, _("it was cancelled"));
            end_call(http, call);
        } else if (!call->private.admitted) {
            try_to_start(http, call, now);
        }
    }
}

/* Resumes the calls that a limit on speed has paused. Each goes to the back, so that all take
 * turns. */
static void release_held(struct http *http)
{
    double now = monotonic_now();
    struct http_call *call = CALL_OF(&http->active), *next = NULL;
    for (size_t left = http->active.count; left && call; left--, call = next) {
        const struct pace *pace = call->private.held_by;
        next = LIST_NEXT(call, struct http_call, private.link);
        if (pace && (pace->rate <= 0 || pace->free_at <= now)) {
            call->private.held_by = NULL;
            list_remove(&http->active, &call->private.link);
            list_append(&http->active, &call->private.link);
            http->wait = 0;
            if (curl_easy_pause(call->private.easy, CURLPAUSE_CONT) != CURLE_OK) {
                if (!call->error.code)
                    set_error(call, CURLE_RECV_ERROR);
                end_call(http, call);
            }
        } else if (pace) {
            http->wait = fmin(http->wait, pace->free_at - now);
        }
    }
}

static void run_network(void *context)
{
    language_thread_uses_utf8();
    struct http *http = context;
    while (!http->stopping) {
        take_arrivals(http);
        int count = 0;
        curl_multi_perform(http->multi, &count);
        for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
            char *owner = NULL;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
            struct http_call *call = (void *)owner;
            note_answer(call);
            if (!call->error.code)
                set_error(call, message->data.result);
            end_call(http, call);
        }
        release_held(http);
        curl_multi_poll(http->multi, NULL, 0, (int)ceil(http->wait * 1e3), NULL);
    }
}

static void on_calls_ended(uv_async_t *handle)
{
    struct http *http = handle->data;
    uv_mutex_lock(&http->lock);
    struct list ended = http->ended;
    double up = http->uncounted_up, down = http->uncounted_down;
    http->ended = (struct list){ 0 };
    http->uncounted_up = http->uncounted_down = 0;
    uv_mutex_unlock(&http->lock);
    if (up + down > 0)
        http->observer.moved(http->observer.context, up, down);
    for (struct http_call *call; (call = CALL_OF(&ended));) {
        list_remove(&ended, &call->private.link);
        http->observer.ended(http->observer.context, call);
        call->done(call);
    }
}

struct http *http_new(uv_loop_t *loop, const char *user_agent, const char *extra_ca_file,
                      struct http_observer observer)
{
    struct http *http = NEW(struct http);
    http->observer = observer;
    text_set(&http->user_agent, user_agent);
    text_set(&http->ca_file, extra_ca_file);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    http->multi = curl_multi_init();
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    http->share = curl_share_init();
    curl_share_setopt(http->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    http->post_headers =
        curl_slist_append(curl_slist_append(NULL, "Content-Type: text/xml"), "Expect:");
    http->wake_loop.data = http;
    if (!http->multi || uv_mutex_init(&http->lock) ||
        uv_async_init(loop, &http->wake_loop, on_calls_ended) ||
        uv_thread_create(&http->thread, run_network, http))
        abort();
    return http;
}

void http_free(struct http *http)
{
    http->stopping = true;
    curl_multi_wakeup(http->multi);
    uv_thread_join(&http->thread);
    curl_multi_cleanup(http->multi);
    curl_share_cleanup(http->share);
    curl_slist_free_all(http->post_headers);
    curl_global_cleanup();
    uv_mutex_destroy(&http->lock);
    route_free(&http->route);
    free(http->user_agent);
    free(http->ca_file);
    handle_close_and_free(&http->wake_loop);
}

void http_configure(struct http *http, const struct settings *settings, const struct proxy *proxy)
{
    uv_mutex_lock(&http->lock);
    route_set(&http->route, &settings->options, proxy);
    http->up_rate = settings->prefs.max_bytes_sec_up;
    http->down_rate = settings->prefs.max_bytes_sec_down;
    http->capped = settings->prefs.daily_xfer_limit_mb > 0;
    uv_mutex_unlock(&http->lock);
    curl_multi_wakeup(http->multi);
}

void http_start(struct http *http, struct http_call *call, const struct options *options)
{
    call->private.options = *options;
    call->private.http = http;
    uv_mutex_lock(&http->lock);
    list_append(&http->arriving, &call->private.link);
    uv_mutex_unlock(&http->lock);
    curl_multi_wakeup(http->multi);
}

void http_cancel(struct http *http, struct http_call *call)
{
    call->private.cancelled = true;
    curl_multi_wakeup(http->multi);
}

void http_call_reset(struct http_call *call)
{
    if (call->file)
        fclose(call->file);
    free(call->url);
    buf_free(&call->body);
    buf_free(&call->reply);
    *call = (struct http_call){ .begin = call->begin,
                                .receive = call->receive,
                                .done = call->done,
                                .private.cancelled = call->private.cancelled };
}
