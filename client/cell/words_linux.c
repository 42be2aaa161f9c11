/* Sends and receives lists of words, and orders as such lists. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/cell/private.h"

enum { WORDS_MOST = 20000, BYTES_MOST = 2 << 20 };

#define ORDER(member) FIELD(struct cell_order, member, IN_FILE)
static const struct field order_fields[] = {
    ORDER(kind),           ORDER(directory),
    ORDER(slot),           ORDER(project),
    ORDER(search_path),    ORDER(environment),
    ORDER(secrets),        ORDER(readable),
    ORDER(writable),       ORDER(devices),
    ORDER(engine),         ORDER(oci_runtime),
    ORDER(storage_driver), ORDER(words),
    ORDER(temporary),      ORDER(filters_sockets),
    ORDER(paths),          { 0 },
};

void cell_order_free(struct cell_order *order)
{
    fields_free(order_fields, order);
}

bool bytes_send(int fd, const struct buf *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        ssize_t sent = send(fd, bytes->data + done, bytes->size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool words_send(int fd, const struct strings *words)
{
    struct buf bytes = { 0 };
    buf_int(&bytes, (int64_t)words->count);
    buf_putc(&bytes, '\0');
    for (size_t i = 0; i < words->count; i++)
        buf_add(&bytes, words->items[i], strlen(words->items[i]) + 1);
    bool ok = bytes_send(fd, &bytes);
    buf_free(&bytes);
    return ok;
}

bool words_send_pair(int fd, const char *first, const char *second)
{
    char *pair[] = { (char *)first, (char *)second };
    return words_send(fd, &(struct strings){ pair, COUNT(pair) });
}

/* NULL if the stream ends first, or the word is longer than `room`, which it reduces. */
static char *receive_word(FILE *stream, size_t *room)
{
    struct buf word = { 0 };
    for (int byte; *room > 0 && (byte = getc(stream)) != EOF; --*room) {
        buf_putc(&word, (char)byte);
        if (!byte)
            return buf_take(&word);
    }
    buf_free(&word);
    return NULL;
}

bool words_receive(FILE *stream, struct strings *words)
{
    size_t room = BYTES_MOST;
    char *word = receive_word(stream, &room);
    int count = 0;
    bool ok = word && text_to_int(word, &count) && count >= 0 && count <= WORDS_MOST;
    free(word);
    strings_free(words);
    for (int i = 0; ok && i < count; i++) {
        word = receive_word(stream, &room);
        if ((ok = word != NULL))
            *ARRAY_ADD(words->items, words->count) = word;
    }
    return ok;
}

/* Each value follows the name of its field. */
static void add_field(struct strings *words, const struct field *field,
                      const struct cell_order *order)
{
    struct strings own = { 0 };
    if (field->type == FIELD_TEXT && FIELD_VALUE(char *, field, order))
        strings_add(&own, FIELD_VALUE(char *, field, order));
    if (field->type == FIELD_BOOL && FIELD_VALUE(bool, field, order))
        strings_add(&own, "1");
    if (field->type == FIELD_INT)
        *ARRAY_ADD(own.items, own.count) = text_format("%d", FIELD_VALUE(int, field, order));
    const struct strings *values =
        field->type == FIELD_STRINGS ? &FIELD_VALUE(struct strings, field, order) : &own;
    for (size_t i = 0; i < values->count; i++) {
        strings_add(words, field->name);
        strings_add(words, values->items[i]);
    }
    strings_free(&own);
}

/* The one byte that carries the descriptors. */
struct envelope {
    struct msghdr message;
    struct iovec content;
    char byte;
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(PASSED * sizeof(int))];
};

static void envelope_init(struct envelope *envelope)
{
    *envelope = (struct envelope){ .content = { &envelope->byte, 1 } };
    envelope->message.msg_iov = &envelope->content;
    envelope->message.msg_iovlen = 1;
    envelope->message.msg_control = envelope->room;
    envelope->message.msg_controllen = sizeof envelope->room;
}

bool order_send(int fd, const struct cell_order *order, const int passed[PASSED])
{
    struct envelope envelope;
    envelope_init(&envelope);
    struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(PASSED * sizeof(int));
    memcpy(CMSG_DATA(header), passed, PASSED * sizeof(int));

    struct strings words = { 0 };
    for (const struct field *field = order_fields; field->name; field++)
        add_field(&words, field, order);
    bool ok = sendmsg(fd, &envelope.message, MSG_NOSIGNAL) == 1 && words_send(fd, &words);
    strings_free(&words);
    return ok;
}

static bool take_value(struct cell_order *order, const char *name, const char *value)
{
    struct error ignored;
    const struct field *field = field_find(order_fields, IN_FILE, name);
    if (field && field->type == FIELD_STRINGS) { /* an app's argument may be empty */
        strings_add(&FIELD_VALUE(struct strings, field, order), value);
        return true;
    }
    return field && field_parse(field, order, value, &ignored);
}

/* The daemon sends nothing more until it has an answer, so the stream reads no further. */
bool order_receive(int fd, struct cell_order *order, int passed[PASSED])
{
    struct envelope envelope;
    envelope_init(&envelope);
    const struct cmsghdr *header = recvmsg(fd, &envelope.message, MSG_CMSG_CLOEXEC) == 1
                                       ? CMSG_FIRSTHDR(&envelope.message)
                                       : NULL;
    if (!header || header->cmsg_type != SCM_RIGHTS ||
        header->cmsg_len != CMSG_LEN(PASSED * sizeof(int)))
        return false;
    memcpy(passed, CMSG_DATA(header), PASSED * sizeof(int));

    struct strings words = { 0 };
    FILE *stream = fdopen(dup(fd), "r");
    bool ok = stream && words_receive(stream, &words);
    for (size_t i = 0; ok && i + 1 < words.count; i += 2)
        ok = take_value(order, words.items[i], words.items[i + 1]);
    if (stream)
        fclose(stream);
    strings_free(&words);
    return ok && order->directory;
}
