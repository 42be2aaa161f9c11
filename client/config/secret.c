/* Reads the file of --attach_file. Its lines are "URL KEY", "detach URL" or "manager URL NAME
 * PASSWORD". It may instead be an account file or a project_init.xml. */
#include "client/config/config.h"

#define BYTE_ORDER_MARK "\ufeff" /* joined files can have one on any line */
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum { FILE_LIMIT = 64 << 10 };

/* Cuts the next word off the line. Quotes let it hold spaces. "" if there is none. */
static char *take_word(char **line)
{
    char *word = text_trim(*line);
    char *end = *word == '"' || *word == '\'' ? strchr(word + 1, *word) : NULL;
    word += end != NULL;
    size_t quote = end != NULL;
    end = end ? end : word + text_word_length(word);
    *line = end + (quote ? quote : text_space_length(end));
    *end = '\0';
    return word;
}

static char *take_rest(char *line)
{
    char *rest = text_trim(line);
    size_t length = strlen(rest);
    if (length < 2 || !strchr("\"'", *rest) || rest[length - 1] != *rest)
        return rest;
    rest[length - 1] = '\0';
    return rest + 1;
}

static bool says_the_same(const struct secret_entry *one, const struct secret_entry *other)
{
    return one->kind == other->kind && text_equal(one->name, other->name) &&
           text_equal(one->key, other->key);
}

static bool add_entry(struct secret *secret, enum secret_kind kind, const char *given,
                      const char *name, const char *key, struct error *error)
{
    /* Without its scheme, a misplaced key would pass for a host's name. */
    char *url = strstr(given, "://") ? url_canonical(given, error) : NULL;
    if (!url)
        return error_set(error, ERR_INVALID,
                         _("a URL such as https://project.example/ must come first"));
    struct secret_entry *entry = ARRAY_ADD(secret->entries, secret->count);
    *entry = (struct secret_entry){ kind, url, xstrdup(name), xstrdup(key) };
    if (kind == SECRET_MANAGER && (!*name || !*key))
        return error_set(error, ERR_INVALID, _("an account manager needs a name and a password"));
    if (kind == SECRET_PROJECT && !*key)
        return error_set(error, ERR_INVALID, _("the account key must follow the URL"));
    if (kind == SECRET_PROJECT && key[strspn(key, KEY_CHARACTERS)])
        return error_set(error, ERR_INVALID,
                         _("the account key holds a character that no key has"));
    for (const struct secret_entry *other = secret->entries; other < entry; other++) {
        bool same_url = url_same_project(other->url, url);
        if (same_url && !says_the_same(other, entry))
            return error_set(error, ERR_INVALID, _("an earlier line says otherwise for this URL"));
        if (!same_url && kind == SECRET_MANAGER && other->kind == kind)
            return error_set(error, ERR_INVALID, _("only one account manager can be joined"));
    }
    return true;
}

static bool read_line(char *line, struct secret *secret, struct error *error)
{
    const char *first = take_word(&line);
    if (!*first || *first == '#')
        return true;
    if (text_compare_folded(first, "manager") == 0) {
        const char *url = take_word(&line), *name = take_word(&line);
        return add_entry(secret, SECRET_MANAGER, url, name, take_rest(line), error);
    }
    bool detaches = text_compare_folded(first, "detach") == 0;
    const char *second = take_word(&line), *more = take_word(&line);
    if (detaches) /* its key may still stand after it */
        return add_entry(secret, SECRET_DETACH, second, "", "", error);
    bool is_list = strchr(",;", first[strlen(first) - 1]);
    if ((is_list || (*more && *more != '#')) && strstr(first, "://"))
        return error_set(error, ERR_INVALID,
                         _("a project is \"URL KEY\", and an account manager is \"manager URL "
                           "NAME PASSWORD\""));
    return add_entry(secret, SECRET_PROJECT, first, "", second, error);
}

static bool read_lines(const char *text, struct secret *secret, struct error *error)
{
    struct strings lines = text_lines(text);
    bool ok = true;
    for (size_t i = 0; ok && i < lines.count; i++) {
        char *line = lines.items[i] +
                     (text_starts(lines.items[i], BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
        ok = read_line(line, secret, error) || error_wrap(error, _("line %d"), (int)i + 1);
    }
    strings_free(&lines);
    return ok;
}

/* Reads an account file, such as projects offer with a weak key, or a project_init.xml. */
static bool read_xml(const struct buf *text, struct secret *secret, struct error *error)
{
    static const char *const forms[][3] = { { "account", "master_url", "authenticator" },
                                            { "project_init", "url", "account_key" } };
    const char *const *form = forms[strstr(text->data, "<project_init") != NULL];
    const struct xml_dialect dialect = { .root = form[0], .options = XML_FOLD_CASE };
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root = xml_reader_finish(reader, text->data, text->size, error);
    const char *url = xml_child_text(root, form[1]), *key = xml_child_text(root, form[2]);
    const char *another = strstr(text->data, "</account>");
    bool ok = *url && *key && !(another && strstr(another, "<account>"))
                  ? add_entry(secret, SECRET_PROJECT, url, "", key, error)
                  : error_set(error, ERR_INVALID,
                              _("it is XML, but neither one whole account file nor a "
                                "project_init.xml with a key"));
    xml_reader_free(reader);
    return ok;
}

bool secret_parse(struct buf *text, struct secret *secret, struct error *error)
{
    if (!text_decode(text))
        return error_set(error, ERR_INVALID, _("it is not text; save it as UTF-8"));
    const char *bytes = buf_text(text);
    bool is_xml = bytes[strspn(bytes, " \t\r\n")] == '<';
    if (*bytes && !(is_xml ? read_xml(text, secret, error) : read_lines(text->data, secret, error)))
        return false;
    return secret->count ||
           error_set(error, ERR_INVALID, _("it names no project. Write \"URL KEY\" on a line"));
}

/* Refuses a pipe or a device. The file is reread later, when a pipe would be empty or block. */
static bool check_kind(const char *path, struct error *error)
{
    uv_fs_t request;
    bool odd = uv_fs_stat(NULL, &request, path, NULL) == 0 &&
               (request.statbuf.st_mode & S_IFMT) != S_IFREG;
    uv_fs_req_cleanup(&request);
    return !odd || error_set(error, ERR_OPEN, _("%s: it is not a regular file"), path);
}

bool secret_read(const char *path, struct secret *secret, struct error *error)
{
    struct buf text = { 0 };
    bool ok = check_kind(path, error) && fs_read(path, FILE_LIMIT, &text, error) &&
              (secret_parse(&text, secret, error) || error_wrap(error, "%.200s", path));
    buf_free(&text);
    return ok;
}

bool secret_equal(const struct secret *a, const struct secret *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = text_equal(a->entries[i].url, b->entries[i].url) &&
               says_the_same(&a->entries[i], &b->entries[i]);
    return same;
}

void secret_free(struct secret *secret)
{
    for (size_t i = 0; i < secret->count; i++) {
        free(secret->entries[i].url);
        free(secret->entries[i].name);
        free(secret->entries[i].key);
    }
    free(secret->entries);
    *secret = (struct secret){ 0 };
}
