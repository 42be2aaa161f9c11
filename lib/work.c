#include "lib/work.h"

#include <math.h>

static void on_worker(uv_work_t *request)
{
    struct work *work = request->data;
    work->run(work);
}

static void on_loop(uv_work_t *request, int status)
{
    (void)status;
    struct work *work = request->data;
    work->done(work);
}

void work_start(uv_loop_t *loop, struct work *work, void (*run)(struct work *),
                void (*done)(struct work *))
{
    *work = (struct work){ .request.data = work, .run = run, .done = done };
    uv_queue_work(loop, &work->request, on_worker, on_loop);
}

static void do_nothing(uv_work_t *request)
{
    (void)request;
}

static void free_request(uv_work_t *request, int status)
{
    (void)status;
    free(request);
}

/* With libuv's four workers, a few long copies would hold up every commit and start. It reads the
 * variable at the first request, after which apps need not inherit it. */
void work_prepare(uv_loop_t *loop)
{
    putenv("UV_THREADPOOL_SIZE=12"); /* on Windows, getenv would not see uv_os_setenv */
    uv_queue_work(loop, NEW(uv_work_t), do_nothing, free_request);
    uv_os_unsetenv("UV_THREADPOOL_SIZE");
}

void timer_after(uv_timer_t *timer, uv_timer_cb callback, double seconds)
{
    uv_update_time(timer->loop);
    if (seconds > 1e9)
        uv_timer_stop(timer);
    else
        uv_timer_start(timer, callback, seconds > 0 ? (uint64_t)ceil(seconds * 1e3) + 1 : 0, 0);
}

static void free_data(uv_handle_t *handle)
{
    free(handle->data);
}

void handle_close_and_free(void *handle)
{
    uv_close(handle, free_data);
}
