/* The keys of the Gleaners that this user has logged in to, in a file with a line for each: the
 * address, a space and the key. */
#include "client/boinccmd/command.h"

/* The threads of --hosts share one reading of the file. */
static struct {
    uv_mutex_t lock;
    char *path; /* NULL if the user has no home */
    struct strings lines;
    struct error trouble; /* if the file is there and cannot be read */
} known;

static char *find_path(void)
{
    static const char *const places[][2] = { { "XDG_STATE_HOME", "gleaner" },
                                             { "LOCALAPPDATA", "Gleaner" },
                                             { "HOME", ".local/state/gleaner" } };
    for (size_t i = 0; i < COUNT(places); i++) {
        char directory[4096];
        size_t size = sizeof directory;
        if (uv_os_getenv(places[i][0], directory, &size) == 0 && size)
            return text_format("%s/%s/known_hosts", directory, places[i][1]);
    }
    return NULL;
}

static void read_file(void)
{
    uv_mutex_init(&known.lock);
    known.path = find_path();
    if (known.path && fs_exists(known.path))
        text_file_read_lines(known.path, &known.lines, &known.trouble);
}

static struct hex128 find_key(const char *address)
{
    struct hex128 key = { "" };
    for (size_t i = 0; i < known.lines.count && !*key.text; i++) {
        const char *line = known.lines.items[i];
        if (text_starts(line, address) && text_is_space(line[strlen(address)])) {
            line += strlen(address);
            snprintf(key.text, sizeof key.text, "%s", line + strspn(line, " \t"));
        }
    }
    return key;
}

/* Appending keeps what another boinccmd adds at the same time. An editor may have left the last
 * line without its end. */
static bool append_line(const char *path, const char *line, struct error *error)
{
    struct buf last = { 0 };
    bool is_open = fs_read_tail(path, 1, &last, error) && last.size && *last.data != '\n';
    buf_free(&last);
    FILE *file = fs_make_parents(path, error) ? fs_open(path, FS_APPEND, error) : NULL;
    if (file)
        fprintf(file, "%s%s\n", is_open ? "\n" : "", line);
    return file && fs_close(file, path, false, error);
}

static bool add_key(const char *address, const struct hex128 *key, struct error *error)
{
    char *line = text_format("%s %s", address, key->text);
    *ARRAY_ADD(known.lines.items, known.lines.count) = line;
    return known.path
               ? append_line(known.path, line, error)
               : error_set(error, ERR_NOT_FOUND, _("neither HOME nor XDG_STATE_HOME is set"));
}

static void remember(struct command_run *run, const char *address, const struct hex128 *key)
{
    struct error error;
    uv_mutex_lock(&known.lock);
    bool is_kept = *find_key(address).text || add_key(address, key, &error);
    uv_mutex_unlock(&known.lock);
    if (is_kept)
        return;
    message_show_line(&run->notes, translator.spoken,
                      M_("the host's key cannot be kept, so a change of it will not be noticed: %s",
                         error.message));
    buf_putc(&run->notes, '\n');
}

bool known_host_log_in(struct command_run *run, const struct rpc_address *parsed,
                       const char *password)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, read_file);
    if (known.trouble.code) {
        run->error = known.trouble;
        return false;
    }
    char *address = rpc_address_text(parsed);
    uv_mutex_lock(&known.lock);
    struct link_terms terms = { password, find_key(address), .may_be_unencrypted = true };
    uv_mutex_unlock(&known.lock);
    bool ok = rpc_open_link(&run->rpc, &terms, &run->error);
    struct error cause = run->error;
    if (ok && *terms.key.text)
        remember(run, address, &terms.key);
    if (!ok && cause.code == ERR_KEY_CHANGED)
        error_set(&run->error, cause.code,
                  _("%s. If you have set that host up anew, delete the line of %s from %s"),
                  cause.message, address, text_or_empty(known.path));
    free(address);
    return ok;
}
