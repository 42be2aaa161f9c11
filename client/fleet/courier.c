/* A courier has a thread, and one connection to its host. So a host that is slow to look up, to
 * connect to or to answer delays no other, and a long reply is not parsed on the loop. The thread
 * ends, and hangs up, when it has had nothing to do for a while. */
#include "client/fleet/private.h"

#define PATIENCE 15.0
#define IDLE_LIFE 120.0 /* longer than a user takes between two steps of adding a project */
#define LEAVING_PATIENCE 0.5
#define NANOSECONDS 1e9

enum { ERRANDS_MOST = 32, STACK_SIZE = 512 << 10 };

struct courier {
    /* The loop's. */
    uv_async_t wakeup;
    struct link link; /* in fleet->leaving */
    struct fleet *fleet;
    struct remote_host *host; /* NULL once it is dismissed */
    errand_done *done;
    uv_thread_t thread;
    bool has_thread;

    /* The thread's. */
    struct rpc_address address;
    char *password;
    struct link_terms terms;
    struct rpc rpc;

    /* Shared, under the lock. */
    uv_mutex_t lock;
    uv_cond_t changed;
    struct list waiting, finished;
    struct errand *current;
    const struct socket *socket; /* while there is a connection */
    bool is_dismissed, has_ended;
    bool is_abandoned; /* the daemon exits, and the thread must not wake the loop */
};

/* The thread. */

static void hang_up(struct courier *courier)
{
    uv_mutex_lock(&courier->lock);
    courier->socket = NULL;
    uv_mutex_unlock(&courier->lock);
    rpc_close(&courier->rpc);
}

static bool log_in(struct courier *courier, struct error *error)
{
    struct rpc *rpc = &courier->rpc;
    rpc->is_frugal = true;
    if (!rpc_connect(rpc, courier->address.host, courier->address.port, PATIENCE, error))
        return error_wrap(error, _("can't connect"));
    uv_mutex_lock(&courier->lock);
    courier->socket = &rpc->socket;
    bool is_wanted = !courier->is_dismissed;
    uv_mutex_unlock(&courier->lock);
    return is_wanted && rpc_open_link(rpc, &courier->terms, error);
}

static void try_errand(struct courier *courier, struct errand *errand)
{
    struct rpc *rpc = &courier->rpc;
    rpc->language = errand->caller.language;
    buf_truncate(&errand->reply, 0);
    bool is_open = rpc->connected || log_in(courier, &errand->error);
    double began = monotonic_now();
    if (is_open && errand_perform(rpc, errand))
        errand->error.code = 0;
    errand->seconds = monotonic_now() - began;
    errand->key = courier->terms.key;
    errand->was_answered = is_open && !rpc->is_broken;
    rpc_drop_replies(rpc);
    if (!errand->was_answered)
        hang_up(courier);
}

static bool has_timed_out(const struct errand *errand)
{
    return !errand->was_answered && errand->seconds > PATIENCE / 2;
}

/* A connection that was kept may have been closed by a restart of the host, which shows at once. A
 * query is then asked again. A change must not be made twice, so a query goes before it. */
static void run_errand(struct courier *courier, struct errand *errand)
{
    struct errand probe = { .kind = ERRAND_CHECK };
    struct errand *first = errand_changes_host(errand) ? &probe : errand;
    if (courier->rpc.connected)
        try_errand(courier, first);
    if (!errand->was_answered && !has_timed_out(first))
        try_errand(courier, errand);
    if (has_timed_out(first) || has_timed_out(errand))
        error_set(&errand->error, ERR_READ, _("no answer within %g s"), PATIENCE);
}

/* Under the lock. The errands behind one that got no answer fail with it, so that none is carried
 * out long after it was asked for. */
static void hand_back(struct courier *courier, struct errand *errand)
{
    courier->current = NULL;
    list_append(&courier->finished, &errand->link);
    LIST_EACH (other, &courier->waiting, struct errand, link)
        if (!errand->was_answered) {
            other->error = errand->error;
            list_remove(&courier->waiting, &other->link);
            list_append(&courier->finished, &other->link);
        }
    if (has_timed_out(errand) && errand_changes_host(errand))
        error_set(&errand->error, ERR_READ,
                  _("no answer within %g s, but the host may yet carry it out"), PATIENCE);
    if (!courier->is_abandoned)
        uv_async_send(&courier->wakeup);
}

/* Under the lock. NULL if the thread is to end. */
static struct errand *wait_for_errand(struct courier *courier)
{
    uint64_t idle_life = (uint64_t)(IDLE_LIFE * NANOSECONDS);
    while (!courier->waiting.count && !courier->is_dismissed)
        if (uv_cond_timedwait(&courier->changed, &courier->lock, idle_life) == UV_ETIMEDOUT)
            break;
    courier->current = LIST_FIRST(&courier->waiting, struct errand, link);
    if (courier->current)
        list_remove(&courier->waiting, &courier->current->link);
    return courier->current;
}

static void run(void *context)
{
    struct courier *courier = context;
    uv_mutex_lock(&courier->lock);
    for (struct errand *errand; (errand = wait_for_errand(courier));) {
        uv_mutex_unlock(&courier->lock);
        run_errand(courier, errand);
        uv_mutex_lock(&courier->lock);
        hand_back(courier, errand);
    }
    courier->socket = NULL;
    rpc_close(&courier->rpc);
    courier->has_ended = true;
    uv_cond_broadcast(&courier->changed);
    if (!courier->is_abandoned)
        uv_async_send(&courier->wakeup);
    uv_mutex_unlock(&courier->lock);
}

/* The loop. */

static void on_closed(uv_handle_t *handle)
{
    struct courier *courier = handle->data;
    LIST_EACH (errand, &courier->finished, struct errand, link)
        errand_free(errand);
    uv_cond_destroy(&courier->changed);
    uv_mutex_destroy(&courier->lock);
    free(courier->password);
    free(courier);
}

/* Under the lock. A thread that has ended has also let go of the lock, so this does not block. */
static void join_if_ended(struct courier *courier)
{
    if (courier->has_ended)
        uv_thread_join(&courier->thread);
    courier->has_thread = courier->has_thread && !courier->has_ended;
    courier->has_ended = false;
}

static void close_if_ended(struct courier *courier)
{
    uv_mutex_lock(&courier->lock);
    join_if_ended(courier);
    uv_mutex_unlock(&courier->lock);
    if (link_is_listed(&courier->link) && !courier->has_thread) {
        list_remove(&courier->fleet->leaving, &courier->link);
        uv_close((uv_handle_t *)&courier->wakeup, on_closed);
    }
}

static struct errand *take_finished(struct courier *courier)
{
    uv_mutex_lock(&courier->lock);
    struct errand *errand = LIST_FIRST(&courier->finished, struct errand, link);
    if (errand)
        list_remove(&courier->finished, &errand->link);
    uv_mutex_unlock(&courier->lock);
    return errand;
}

/* `done` may dismiss the courier. */
static void on_wakeup(uv_async_t *wakeup)
{
    struct courier *courier = wakeup->data;
    for (struct errand *errand; courier->host && (errand = take_finished(courier));)
        courier->done(courier->host, errand);
    close_if_ended(courier);
}

struct courier *courier_new(struct remote_host *host, errand_done *done)
{
    struct courier *courier = NEW(struct courier);
    struct error unused; /* the address was checked when the host was made */
    courier->fleet = host->fleet;
    courier->host = host;
    courier->done = done;
    rpc_address_parse(host->login.address, &courier->address, &unused);
    courier->password = xstrdup(text_or_empty(host->login.password));
    courier->terms.password = courier->password;
    courier->terms.may_be_unencrypted = host->may_be_unencrypted;
    snprintf(courier->terms.key.text, sizeof courier->terms.key.text, "%s",
             text_or_empty(host->login.key));
    uv_mutex_init(&courier->lock);
    uv_cond_init(&courier->changed);
    courier->wakeup.data = courier;
    uv_async_init(host->fleet->loop, &courier->wakeup, on_wakeup);
    return courier;
}

static bool start_thread(struct courier *courier, struct error *error)
{
    uv_thread_options_t stack = { UV_THREAD_HAS_STACK_SIZE, STACK_SIZE };
    int status = uv_thread_create_ex(&courier->thread, &stack, run, courier);
    courier->has_thread = status == 0;
    return status == 0 || error_set(error, ERR_SHORTAGE, _("no thread can be started: %s"),
                                    message_of(uv_strerror(status)).text);
}

void courier_take(struct courier *courier, struct errand *errand)
{
    uv_mutex_lock(&courier->lock);
    join_if_ended(courier);
    if (courier->waiting.count >= ERRANDS_MOST)
        error_set(&errand->error, ERR_SHORTAGE, _("%d calls already wait for that host"),
                  ERRANDS_MOST);
    if (!errand->error.code && (courier->has_thread || start_thread(courier, &errand->error))) {
        list_append(&courier->waiting, &errand->link);
        uv_cond_broadcast(&courier->changed);
    } else {
        list_append(&courier->finished, &errand->link);
        uv_async_send(&courier->wakeup);
    }
    uv_mutex_unlock(&courier->lock);
}

/* The errand in hand stays the thread's, so a copy of it carries the news to its caller. */
void courier_dismiss(struct courier *courier)
{
    struct list cancelled = { 0 };
    uv_mutex_lock(&courier->lock);
    courier->is_dismissed = true;
    if (courier->current)
        list_append(&cancelled, &errand_new(ERRAND_CALL, NULL, courier->current->caller)->link);
    struct list *lists[] = { &courier->finished, &courier->waiting };
    for (size_t i = 0; i < COUNT(lists); i++)
        LIST_EACH (errand, lists[i], struct errand, link) {
            list_remove(lists[i], &errand->link);
            list_append(&cancelled, &errand->link);
        }
    if (courier->socket)
        socket_interrupt(courier->socket);
    uv_cond_broadcast(&courier->changed);
    uv_mutex_unlock(&courier->lock);

    courier->host = NULL;
    list_append(&courier->fleet->leaving, &courier->link);
    close_if_ended(courier);
    LIST_EACH (errand, &cancelled, struct errand, link) {
        error_set(&errand->error, ERR_CANCELLED, _("the host has been taken off the list"));
        errand_finish(errand);
    }
}

/* Nothing interrupts a name's look-up or a connection's start. A thread that is in one is left to
 * end with the process, and keeps its courier. */
void couriers_wait(struct fleet *fleet)
{
    double end = monotonic_now() + LEAVING_PATIENCE;
    LIST_EACH (courier, &fleet->leaving, struct courier, link) {
        uv_mutex_lock(&courier->lock);
        for (double left; !courier->has_ended && (left = end - monotonic_now()) > 0;)
            (void)uv_cond_timedwait(&courier->changed, &courier->lock,
                                    (uint64_t)(left * NANOSECONDS));
        bool is_abandoned = courier->is_abandoned = !courier->has_ended;
        uv_mutex_unlock(&courier->lock);
        if (is_abandoned)
            uv_close((uv_handle_t *)&courier->wakeup, NULL);
        else
            close_if_ended(courier);
    }
}
