/* Queues the log for standard output. */
#include "client/daemon/daemon.h"

#include <math.h>

#define RETRY_SHORTEST 0.02
#define RETRY_LONGEST 10.0
#define CLOSING_TIMEOUT 1.0
enum {
    HELD_MOST = 1 << 20,
    PIECE = 4096 /* a pipe that has room takes this much without blocking */
};

static void add_line(struct buf *out, double time, const char *project, const char *message)
{
    date_write(out, "%d-%b-%Y %H:%M:%S", time);
    buf_printf(out, " [%s] ", project ? project : "---");
    message_show_line(out, translator.users, message);
    buf_putc(out, '\n');
}

void output_add(void *context, const struct log_entry *message)
{
    struct output_queue *queue = context;
    if (queue->text.size >= HELD_MOST)
        output_flush(queue);
    if (queue->text.size >= HELD_MOST) {
        queue->dropped++;
        return;
    }
    if (queue->dropped)
        add_line(&queue->text, message->time, NULL,
                 message_plural("%zu message was dropped, as standard output was not read",
                                "%zu messages were dropped, as standard output was not read",
                                queue->dropped, queue->dropped)
                     .text);
    queue->dropped = 0;
    add_line(&queue->text, message->time, message->project, message->message);
}

double output_flush(struct output_queue *queue)
{
    size_t sent = 0;
    while (sent < queue->text.size && platform_output_has_room()) {
        size_t size = queue->text.size - sent < PIECE ? queue->text.size - sent : PIECE;
        fwrite(queue->text.data + sent, 1, size, stdout);
        fflush(stdout);
        sent += size;
    }
    if (sent == queue->text.size) {
        buf_free(&queue->text);
        queue->stalled_since = 0;
        return INFINITY;
    }
    buf_consume(&queue->text, sent);
    if (sent || queue->stalled_since <= 0)
        queue->stalled_since = monotonic_now();
    return fmin(fmax(monotonic_now() - queue->stalled_since, RETRY_SHORTEST), RETRY_LONGEST);
}

void output_close(struct output_queue *queue)
{
    while (output_flush(queue) < CLOSING_TIMEOUT)
        uv_sleep((unsigned)(1e3 * RETRY_SHORTEST));
    buf_free(&queue->text);
}
