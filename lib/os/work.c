#include "lib/os/work.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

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

static void wait_for_gate(void *gate)
{
    uv_mutex_lock(gate);
    uv_mutex_unlock(gate);
}

static int try_threads(int count)
{
    uv_mutex_t gate;
    uv_thread_t *threads = xcalloc((size_t)count, sizeof *threads);
    int made = 0, status = uv_mutex_init(&gate);
    uv_mutex_lock(&gate);
    while (made < count && (status = uv_thread_create(&threads[made], wait_for_gate, &gate)) == 0)
        made++;
    uv_mutex_unlock(&gate);
    while (made--)
        uv_thread_join(&threads[made]);
    uv_mutex_destroy(&gate);
    free(threads);
    return status;
}

static int try_descriptors(int count)
{
    int copy = dup(STDERR_FILENO);
    if (copy < 0)
        return errno == EMFILE ? UV_EMFILE : 0;
    int status = count > 1 ? try_descriptors(count - 1) : 0;
    close(copy);
    return status;
}

bool work_has_room(int threads, int descriptors, struct error *error)
{
    int status = try_descriptors(descriptors);
    if (status != 0)
        return error_set(error, ERR_SHORTAGE,
                         _("%d more files cannot be opened (see \"ulimit -n\"): %s"), descriptors,
                         uv_strerror(status));
    status = try_threads(threads);
    return status == 0 ||
           error_set(
               error, ERR_SHORTAGE,
               _("%d more threads cannot be started (see \"ulimit -u\" and \"ulimit -v\"): %s"),
               threads, uv_strerror(status));
}

static void do_nothing(uv_work_t *request)
{
    (void)request;
}

/* With libuv's default of four workers, a few long copies would hold up every commit and task
 * start. libuv reads the variable at its first request, after which it is unset so that apps do not
 * inherit it. */
void work_prepare(uv_loop_t *loop)
{
    static uv_work_t first_request;
    static char setting[32];
    snprintf(setting, sizeof setting, "UV_THREADPOOL_SIZE=%d", WORKERS);
    putenv(setting); /* on Windows, getenv would not see uv_os_setenv */
    uv_queue_work(loop, &first_request, do_nothing, NULL);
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
