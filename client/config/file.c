#include "client/config/files.h"
#include "lib/fs.h"

enum { FILE_LIMIT = 16 << 20 };

struct config_file config_file_open(const char *path, const struct xml_dialect *dialect,
                                    struct log *log)
{
    struct config_file file = { path, log, xml_reader_new(dialect), NULL };
    struct buf text = { 0 };
    struct error error;
    if (!fs_read(path, FILE_LIMIT, &text, &error)) {
        if (error.code != ERR_NOT_FOUND)
            log_say(log, LOG_ALERT, NULL, "%s", error.text);
    } else if (text.size > strspn(buf_text(&text), " \t\r\n")) {
        xml_decode(&text);
        file.root = xml_reader_finish(file.reader, text.data, text.size, &error);
        if (!file.root)
            log_say(log, LOG_ALERT, NULL, _("%s is ignored: %s"), path, error.text);
    }
    buf_free(&text);
    return file;
}

void config_file_complain(const struct config_file *file, const struct error *error)
{
    log_say(file->log, LOG_ALERT, NULL, "%s: %s", file->path, error->text);
}

void config_file_read(const struct config_file *file, const struct xml_node *parent,
                      const struct field *fields, void *record)
{
    XML_EACH (node, parent) {
        struct error error;
        const struct field *field = field_find(fields, IN_FILE, node->name);
        if (field && !field_read(field, record, node, &error))
            config_file_complain(file, &error);
    }
}

void config_file_close(struct config_file *file)
{
    xml_reader_free(file->reader);
}
