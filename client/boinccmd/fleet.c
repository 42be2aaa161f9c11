/* --hosts and --watch. Each host has a thread, so a dead one delays no other. */
#include <stdio.h>
#include <unistd.h>

#include "client/boinccmd/command.h"

enum { WATCH_PERIOD_MS = 1000, HOSTS_MOST = 1000, STACK_SIZE = 256 << 10 };

struct host {
    struct fleet *fleet;
    const char *name, *password;
    uv_thread_t thread;
    struct buf shown; /* its last outcome, as it is printed */
    bool is_unclear;  /* its line names no host, and `name` is that line's number */
    bool started, failed;
};

struct fleet {
    const struct invocation *invocation;
    struct strings lines;
    struct host *hosts;
    size_t count;
    int width;       /* of the column of names */
    uv_mutex_t lock; /* guards standard output, and each host's `shown` and `failed` */
};

static void add_host(struct fleet *fleet, const char *name, const char *password)
{
    *ARRAY_ADD(fleet->hosts, fleet->count) =
        (struct host){ .fleet = fleet, .name = name, .password = password };
    int width = (int)strlen(text_or_empty(name));
    fleet->width = width > fleet->width ? width : fleet->width;
}

static bool names_a_host(const char *word)
{
    struct rpc_address address;
    struct error unused;
    unsigned char ipv6[16];
    return rpc_address_parse(word, &address, &unused) && !strpbrk(address.host, ",;=|@#/\\\"'") &&
           (!strchr(address.host, ':') || uv_inet_pton(AF_INET6, address.host, ipv6) == 0);
}

/* A line is a host, and perhaps after white space its password. If something else parts the two,
 * the line is neither looked up nor shown. */
static bool read_hosts(struct fleet *fleet, const char *path, struct error *error)
{
    if (!text_file_read_lines(path, &fleet->lines, error))
        return false;
    for (size_t i = 0; i < fleet->lines.count; i++) {
        char *name = fleet->lines.items[i], *end = name + text_word_length(name),
             *password = text_trim(end);
        if (!*name || *name == '#' || *name == ';')
            continue;
        if (fleet->count == HOSTS_MOST)
            return error_set(error, ERR_USAGE, _("%.200s lists more than %d hosts"), path,
                             HOSTS_MOST);
        bool has_password = *password && !text_starts(password, "# ");
        *end = '\0';
        bool is_host = names_a_host(name);
        if (!is_host) {
            free(fleet->lines.items[i]);
            name = fleet->lines.items[i] = text_format(_("line %d"), (int)i + 1);
        }
        add_host(fleet, name, is_host && has_password ? password : NULL);
        fleet->hosts[fleet->count - 1].is_unclear = !is_host;
    }
    return fleet->count || error_set(error, ERR_USAGE, _("%.200s lists no host"), path);
}

/* A host's outcome as it is printed. With --hosts, each line of text begins with the host's name.
 */
static void render(const struct host *host, const struct command_run *run, struct buf *out)
{
    const struct invocation *invocation = run->invocation;
    if (invocation->json) {
        if (invocation->hosts) {
            json_open(out, NULL, '{');
            json_text(out, "host", host->name);
            json_bool(out, "success", !host->failed);
            json_bool(out, "encrypted", run->is_encrypted);
            json_key(out, "reply");
        }
        buf_puts(out, run->out.data);
        buf_puts(out, invocation->hosts ? "}" : "");
        return;
    }
    struct buf text = { 0 };
    if (host->failed) {
        struct buf cause = { 0 };
        message_show_line(&cause, translator.spoken, run->error.message);
        buf_printf(&text, _("failed: %s\n"), buf_text(&cause));
        buf_free(&cause);
    } else {
        buf_puts(&text, run->out.size ? run->out.data : _("ok\n"));
    }
    buf_puts(&text, buf_text(&run->notes));
    for (const char *line = text.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (invocation->hosts && end > line)
            buf_printf(out, "%-*s  ", host->fleet->width, host->name);
        if (!invocation->hosts || end > line)
            buf_add(out, line, (size_t)(end - line) + 1);
    }
    buf_free(&text);
}

static void run_on_host(void *context)
{
    struct host *host = context;
    struct fleet *fleet = host->fleet;
    const struct invocation *invocation = fleet->invocation;
    for (;; uv_sleep(WATCH_PERIOD_MS)) {
        struct command_run run = { .invocation = invocation,
                                   .host = host->name,
                                   .password = host->password,
                                   .is_unclear = host->is_unclear };
        bool ok = run_perform(&run);
        uv_mutex_lock(&fleet->lock);
        host->failed = !ok;
        buf_truncate(&host->shown, 0);
        render(host, &run, &host->shown);
        if (!invocation->watch && !invocation->json) {
            fputs(buf_text(&host->shown), stdout);
            fflush(stdout);
        }
        uv_mutex_unlock(&fleet->lock);
        run_free(&run);
        if (!invocation->watch)
            return;
    }
}

static void add_heading(const struct fleet *fleet, struct buf *out)
{
    const struct invocation *invocation = fleet->invocation;
    if (invocation->hosts && !invocation->json && invocation->command->perform == perform_status) {
        text_add_padded(out, -fleet->width - 2, _("Host"));
        print_status_heading(out);
    }
}

/* The latest outcome of every host that has one, in the order of the file. */
static void gather(struct fleet *fleet, struct buf *out)
{
    bool json = fleet->invocation->json, wrapped = json && fleet->invocation->hosts;
    add_heading(fleet, out);
    buf_puts(out, wrapped ? "{\"hosts\":[" : "");
    uv_mutex_lock(&fleet->lock);
    for (const struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
        if (json && host->shown.size)
            json_key(out, NULL);
        buf_puts(out, buf_text(&host->shown));
    }
    uv_mutex_unlock(&fleet->lock);
    buf_puts(out, wrapped ? "]}\n" : json ? "\n" : "");
}

/* On a terminal each frame is drawn over the last, with no flicker and no wrapped line. */
static void paint(const struct buf *frame, bool in_place)
{
    if (!in_place) {
        fputs(buf_text(frame), stdout);
        return;
    }
    fputs("\033[H\033[?7l", stdout);
    for (const char *line = buf_text(frame), *end; (end = strchr(line, '\n')); line = end + 1)
        printf("\033[K%.*s\n", (int)(end - line), line);
    fputs("\033[J\033[?7h", stdout);
}

/* Goes on until the user interrupts it, or nobody reads. */
static void watch(struct fleet *fleet, struct error *error)
{
    bool in_place = isatty(STDOUT_FILENO) && !fleet->invocation->json;
    struct buf frame = { 0 };
    for (uv_sleep(WATCH_PERIOD_MS / 10); !ferror(stdout); uv_sleep(WATCH_PERIOD_MS)) {
        buf_truncate(&frame, 0);
        gather(fleet, &frame);
        if (frame.size > 1)
            paint(&frame, in_place);
        fflush(stdout);
    }
    error_system(error, ERR_WRITE, _("standard output"));
    buf_free(&frame);
}

static void start_threads(struct fleet *fleet)
{
    uv_thread_options_t stack = { UV_THREAD_HAS_STACK_SIZE, STACK_SIZE };
    for (struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
        host->started = uv_thread_create_ex(&host->thread, &stack, run_on_host, host) == 0;
        if (!host->started && !fleet->invocation->watch)
            run_on_host(host);
    }
}

static bool run_on_all(struct fleet *fleet, struct buf *out, struct error *error)
{
    size_t failures = 0;
    add_heading(fleet, out);
    fputs(buf_text(out), stdout);
    buf_truncate(out, 0);
    start_threads(fleet);
    for (struct host *host = fleet->hosts; host < fleet->hosts + fleet->count; host++) {
        if (host->started)
            uv_thread_join(&host->thread);
        failures += host->failed;
    }
    if (fleet->invocation->json)
        gather(fleet, out);
    return !failures ||
           error_set(error, ERR_USAGE,
                     P_("%zu of %zu hosts failed", "%zu of %zu hosts failed", failures), failures,
                     fleet->count);
}

/* --watch waits for a daemon that goes away, but fails at once if there is none at the start. */
static bool try_once(const struct invocation *invocation, struct error *error)
{
    struct command_run run = { .invocation = invocation, .host = invocation->host };
    bool ok = run_perform(&run);
    *error = run.error;
    run_free(&run);
    return ok;
}

bool fleet_perform(const struct invocation *invocation, struct buf *out, struct error *error)
{
    static struct fleet fleet; /* the threads of --watch use it until the exit */
    uv_mutex_init(&fleet.lock);
    fleet.invocation = invocation;
    fleet.width = (int)strlen(_("Host"));
    if (!invocation->hosts)
        add_host(&fleet, invocation->host, NULL);
    if (invocation->hosts && !read_hosts(&fleet, invocation->hosts, error))
        return false;
    if (!invocation->watch)
        return run_on_all(&fleet, out, error);
    if (!invocation->hosts && !try_once(invocation, error))
        return false;
    start_threads(&fleet);
    watch(&fleet, error);
    return false;
}
