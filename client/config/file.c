/* Reads one XML file that people edit. Each mistake raises a notice, and what it spoils is taken
 * from the last good text of the file, which is also kept in last_good/. */
#include <math.h>

#include "client/config/private.h"

enum { FILE_LIMIT = 16 << 20, NOTICES_MOST = 20 };

static char *good_path(const struct config_memory *memory)
{
    return text_format("last_good/%s", memory->path);
}

/* Finds what is remembered of a file. The first time, its last good text comes from the disk. */
static struct config_memory *find_memory(struct config *config, const char *path)
{
    struct config_memory *memory = INDEX_FIND(&config->files, path, struct config_memory);
    if (memory)
        return memory;
    memory = NEW(struct config_memory);
    memory->path = xstrdup(path);
    index_add(&config->files, &memory->entry, memory->path);
    struct buf text = { 0 };
    struct error unused;
    char *kept = good_path(memory);
    if (config->writer && fs_read(kept, FILE_LIMIT, &text, &unused))
        text_set(&memory->good, text.data);
    free(kept);
    buf_free(&text);
    return memory;
}

static void set_last_good(const struct config_file *file, const char *text)
{
    struct file_writer *writer = file->config->writer;
    if (text_equal(file->memory->good, text))
        return;
    text_set(&file->memory->good, text);
    char *kept = good_path(file->memory);
    struct buf copy = { 0 };
    if (writer && text) {
        buf_puts(&copy, text);
        file_writer_replace(writer, kept, &copy);
    } else if (writer) {
        file_writer_remove(writer, kept);
    }
    free(kept);
}

bool config_restamp(struct config_memory *memory)
{
    uv_fs_t request;
    uint64_t old = memory->stamp;
    const uv_stat_t *status = &request.statbuf;
    memory->stamp = uv_fs_stat(NULL, &request, memory->path, NULL) != 0
                        ? 0
                        : status->st_ino + (status->st_size << 32) +
                              (uint64_t)status->st_ctim.tv_sec * 1000000000 +
                              (uint64_t)status->st_ctim.tv_nsec;
    uv_fs_req_cleanup(&request);
    return memory->stamp != old;
}

bool config_needs(struct config *config, const char *path)
{
    struct config_memory *memory = find_memory(config, path);
    config_restamp(memory);
    return memory->stamp;
}

void config_free(struct config *config)
{
    INDEX_EACH (memory, &config->files, struct config_memory) {
        index_remove(&config->files, &memory->entry);
        free(memory->path);
        free(memory->good);
        free(memory);
    }
}

void config_file_complain(struct config_file *file, const struct error *error)
{
    struct log *log = file->config->log;
    log->notices.alert_source = file->path;
    if (++file->notices <= NOTICES_MOST && !file->quiet)
        log_say(log, LOG_ALERT, NULL, "%s: %s", file->path, error->message);
    log->notices.alert_source = NULL;
}

void config_file_fault(struct config_file *file, const struct xml_node *node, const char *format,
                       ...)
{
    struct buf text = { 0 };
    struct error error;
    va_list args;
    va_start(args, format);
    message_add(&text, format, args);
    va_end(args);
    error_set(&error, ERR_INVALID, _("line %d: %s"), node->line, buf_text(&text));
    config_file_complain(file, &error);
    buf_free(&text);
}

static void note_refusal(const struct config_file *file, const struct error *cause)
{
    if (!file->config->refusal.code)
        error_set(&file->config->refusal, cause->code, "%s: %s", file->path, cause->message);
}

/* Copies a broken file to unreadable/, since a server or a manager may overwrite it. */
static void keep_unreadable(const struct config_file *file)
{
    struct buf text = { 0 };
    struct error unused;
    char *kept = text_format("unreadable/%s", file->path);
    if (file->config->writer && !file->quiet && fs_read(file->path, FILE_LIMIT, &text, &unused))
        file_writer_replace(file->config->writer, kept, &text);
    buf_free(&text);
    free(kept);
}

/* Makes the best of a file that cannot be parsed. `dialect` is NULL if it cannot even be read. */
static void fall_back(struct config_file *file, const struct xml_dialect *dialect,
                      const struct error *cause)
{
    struct error error;
    note_refusal(file, cause);
    keep_unreadable(file);
    file->keeps_good = true;
    if (dialect && (file->root = config_file_salvage(file, dialect, cause)))
        return;
    error_set(&error, cause->code, "%s. %s", cause->message,
              file->good_root ? M_("Its last good settings stay in force") : M_("It is ignored"));
    config_file_complain(file, &error);
    file->root = file->good_root;
    file->quiet = true; /* the older text's mistakes were told before */
}

/* The file's name is taken off the error, since a notice begins with it. */
bool config_file_load(struct config_file *file, size_t limit, struct error *error)
{
    if (text_file_read(file->path, limit, &file->text, error))
        return true;
    error_unwrap(error, file->path);
    return false;
}

struct config_file config_file_open(struct config *config, const char *path,
                                    const struct xml_dialect *dialect)
{
    char *whole = text_format("%s%s", text_or_empty(config->prefix), path);
    struct config_memory *memory = find_memory(config, whole);
    free(whole);
    struct config_file file = { .path = path = memory->path, .config = config, .memory = memory };
    struct error error = { 0 }, unused;
    config_restamp(file.memory);
    bool readable = config_file_load(&file, FILE_LIMIT, &error);
    struct hex128 digest = readable ? md5_of(buf_text(&file.text), file.text.size)
                                    : md5_of(error.message, strlen(error.message));
    file.quiet = text_equal(digest.text, file.memory->seen.text);
    file.memory->seen = digest;
    if (!file.quiet) /* closing it withdraws the notices of mistakes that are gone */
        notices_mark(&config->log->notices, NULL, path);
    if (!readable && error.code == ERR_NOT_FOUND) {
        set_last_good(&file, NULL);
        return file;
    }

    const char *text = buf_text(&file.text), *good = file.memory->good;
    if (readable && file.text.size == strspn(text, " \t\r\n")) {
        error_set(&error, ERR_XML, _("it is empty, so its earlier settings no longer apply"));
        if (good)
            config_file_complain(&file, &error);
        set_last_good(&file, NULL);
        return file;
    }
    if (good && (!readable || !text_equal(good, text))) {
        file.good_reader = xml_reader_new(dialect);
        file.good_root = xml_reader_finish(file.good_reader, good, strlen(good), &unused);
    }
    file.reader = xml_reader_new(dialect);
    file.root = readable ? xml_reader_finish(file.reader, text, file.text.size, &error) : NULL;
    if (!file.root)
        fall_back(&file, readable ? dialect : NULL, &error);
    return file;
}

struct config_file config_file_open_secret(struct config *config, const char *path,
                                           const struct xml_dialect *dialect)
{
    struct config_file file = config_file_open(config, path, dialect);
    file.keeps_good = true;
    return file;
}

void config_file_close(struct config_file *file)
{
    if (file->root && !file->keeps_good)
        set_last_good(file, buf_text(&file->text));
    notices_sweep(&file->config->log->notices);
    xml_reader_free(file->reader);
    xml_reader_free(file->good_reader);
    for (size_t i = 0; i < file->copy_count; i++)
        free(file->copies[i]);
    free(file->copies);
    buf_free(&file->text);
}

static const struct guide *guide_find(const struct guide *guide, const char *name)
{
    for (; guide && guide->name; guide++)
        if (text_equal(guide->name, name))
            return guide;
    return NULL;
}

bool section_knows(const struct section *section, const char *name)
{
    return field_find(section->fields, IN_FILE, name) || guide_find(section->guide, name) ||
           xml_name_is_listed(section->other_names, name);
}

static struct spelling nearest_name(const struct section *section, const char *name)
{
    struct spelling spelling = { .typed = name };
    for (const struct field *field = section->fields; field->name; field++)
        if (field->flags & IN_FILE)
            spelling_consider(&spelling, field->name);
    for (const struct guide *guide = section->guide; guide && guide->name; guide++)
        spelling_consider(&spelling, guide->name);
    for (const char *const *other = section->other_names; other && *other; other++)
        spelling_consider(&spelling, *other);
    return spelling;
}

static bool refuse_choice(const struct guide *guide, const char *text, struct error *error)
{
    const char *last = strrchr(guide->choices, '|');
    struct buf others = { 0 };
    for (const char *at = guide->choices; at < last; at++)
        buf_add(&others, *at == '|' ? ", " : at, *at == '|' ? 2 : 1);
    error_set(error, ERR_INVALID, _("%s must be %s or %s, not \"%.60s\""), guide->name, others.data,
              last + 1, text);
    buf_free(&others);
    return false;
}

bool setting_parse(const struct field *field, const struct guide *guide, void *record,
                   const char *text, struct error *error)
{
    double value = 0;
    int number = 0;
    if (guide && guide->choices && *text && choice_of(guide->choices, text) < 0)
        return refuse_choice(guide, text, error);
    if (guide && guide->unit == UNIT_DEVICE && *text && !text_to_int(text, &number))
        return error_set(error, ERR_INVALID, _("%s must be one device's number, not \"%.60s\""),
                         field->name, text);
    if (!guide || !text_to_real(text, &value) || (value >= guide->least && value <= guide->most))
        return field_parse(field, record, text, error);
    if (isinf(guide->most))
        return error_set(error, ERR_INVALID, _("%s must be at least %g, not %.60s"), field->name,
                         guide->least, text);
    return error_set(error, ERR_INVALID, _("%s must be from %g to %g, not %.60s"), field->name,
                     guide->least, guide->most, text);
}

static bool section_read_value(const struct section *section, const struct field *field,
                               void *record, const struct xml_node *node, struct error *error)
{
    if (node->child)
        return error_set(error, ERR_INVALID, _("%s must hold a value, not <%s>"), field->name,
                         node->child->name);
    return setting_parse(field, guide_find(section->guide, field->name), record, node->text, error);
}

bool config_is_counterpart(const struct xml_node *a, const struct xml_node *b)
{
    static const char *const keys[] = { "name", "app_name", "plan_class", "url", "day_of_week" };
    bool same = xml_is(a, b->name) && text_equal(a->attribute, b->attribute);
    for (size_t i = 0; same && i < COUNT(keys); i++)
        same = text_equal(xml_child_text(a, keys[i]), xml_child_text(b, keys[i]));
    return same;
}

static bool contains(const struct xml_node *node, const struct xml_node *sought)
{
    XML_EACH (child, node)
        if (contains(child, sought))
            return true;
    return node == sought;
}

/* Finds the element of the last good tree that corresponds to `sought` in the present tree. */
static const struct xml_node *find_counterpart(const struct xml_node *now,
                                               const struct xml_node *good,
                                               const struct xml_node *sought)
{
    if (!good || now == sought)
        return good;
    XML_EACH (child, now) {
        if (!contains(child, sought))
            continue;
        const struct xml_node *counterpart = good->child;
        while (counterpart && !config_is_counterpart(child, counterpart))
            counterpart = counterpart->next;
        return find_counterpart(child, counterpart, sought);
    }
    return NULL;
}

static void take_last_good(struct config_file *file, const struct xml_node *parent,
                           const struct section *section, const char *name, void *record)
{
    struct error unused;
    const struct field *field = field_find(section->fields, IN_FILE, name);
    if (!field || file->root == file->good_root || ++file->borrowed > NOTICES_MOST)
        return;
    const struct xml_node *counterpart = find_counterpart(file->root, file->good_root, parent);
    XML_EACH (node, counterpart)
        if (xml_is(node, name) && section_read_value(section, field, record, node, &unused))
            file->keeps_good = true;
}

/* Replaces a misspelt element that has children with its last good version, in the tree itself, so
 * that the caller finds it under the right name. */
static void restore_group(struct config_file *file, const struct xml_node *parent,
                          const struct xml_node *misspelt, const char *name)
{
    const struct xml_node *good =
        xml_child(find_counterpart(file->root, file->good_root, parent), name);
    struct xml_node *node = parent->child;
    while (node != misspelt)
        node = node->next;
    if (good) {
        node->name = good->name;
        node->child = good->child;
        file->keeps_good = true;
    }
}

static void read_unknown(struct config_file *file, const struct xml_node *parent,
                         const struct xml_node *node, const struct section *section, void *record)
{
    if (config_tell_home(file, node))
        return;
    struct spelling spelling = nearest_name(section, node->name);
    bool is_typo = spelling_is_typo(&spelling);
    if (!is_typo && spelling.distance > strlen(node->name) / 2) {
        config_file_fault(file, node, _("<%s> is unknown, and is ignored"), node->name);
        return;
    }
    config_file_fault(file, node,
                      is_typo ? _("<%s> is unknown; did you mean <%s>?")
                              : _("<%s> is unknown; the nearest known name is <%s>"),
                      node->name, spelling.nearest);
    if (!is_typo || xml_child(parent, spelling.nearest))
        return;
    if (node->child)
        restore_group(file, parent, node, spelling.nearest);
    else
        take_last_good(file, parent, section, spelling.nearest, record);
}

static void check_repetition(struct config_file *file, const struct xml_node *parent,
                             const struct xml_node *node, const struct field *field)
{
    const struct xml_node *first = xml_child(parent, node->name);
    if (field->type != FIELD_STRINGS && !file->foreign && !text_equal(first->text, node->text))
        config_file_fault(file, node, _("<%s> replaces the one of line %d"), node->name,
                          first->line);
}

void config_file_read(struct config_file *file, const struct xml_node *parent,
                      const struct section *section, void *record)
{
    XML_EACH (node, parent) {
        struct error error;
        const struct field *field = field_find(section->fields, IN_FILE, node->name);
        if (field && !section_read_value(section, field, record, node, &error)) {
            config_file_fault(file, node, "%s", error.message);
            error_wrap(&error, _("line %d"), node->line);
            note_refusal(file, &error);
            take_last_good(file, parent, section, node->name, record);
        } else if (field && file->config->is_checking && file->notices <= NOTICES_MOST) {
            check_repetition(file, parent, node, field);
        } else if (!field && !file->foreign && file->notices <= NOTICES_MOST &&
                   !section_knows(section, node->name)) {
            read_unknown(file, parent, node, section, record);
        }
    }
}

void config_file_expect(struct config_file *file, const char *const *names)
{
    static const struct field none[] = { { 0 } };
    config_file_read(file, file->root, &(struct section){ none, NULL, names }, NULL);
}
