/* Reads and writes the label that says which task a slot belongs to. */
#include "client/proto/proto.h"
#include "client/run/run.h"
#include "lib/os/os.h"

enum { FILE_MOST = 1 << 20 };

/* A file that cannot be read for the moment must not pass for one that is not there. */
static bool read_if_there(const char *slot, const char *name, struct buf *text, struct error *error)
{
    char *path = text_format("%s/%s", slot, name);
    struct fs_status status;
    bool ok = fs_status(path, &status, error) &&
              (status.size <= 0 || ((status.readable || fs_make_readable(path, error)) &&
                                    fs_read_head(path, FILE_MOST, text, error)));
    free(path);
    return ok;
}

static char *label_in_init_data(const struct buf *text)
{
    static const char *const raw[] = { "project_preferences", NULL };
    static const struct xml_dialect dialect = { "app_init_data", unescaped_elements, raw, 0 };
    struct error unused;
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root = xml_reader_finish(reader, text->data, text->size, &unused);
    const char *project = strrchr(xml_child_text(root, "project_dir"), '/');
    const char *name = xml_child_text(root, "result_name");
    char *label = project && *name ? text_format("%s/%s", project + 1, name) : NULL;
    xml_reader_free(reader);
    return label;
}

/* A slot that BOINC set up has no label, so its task is read from init_data.xml. That file comes
 * second because it is rewritten at each start, and a power cut can leave it empty. */
bool slot_label_read(const char *slot, char **label, struct error *error)
{
    struct buf text = { 0 };
    *label = NULL;
    bool ok = read_if_there(slot, SETUP_FILE, &text, error);
    if (ok && strchr(buf_text(&text), '/')) {
        *label = buf_take(&text);
        return true;
    }
    buf_truncate(&text, 0);
    ok = ok && read_if_there(slot, "init_data.xml", &text, error);
    if (ok)
        *label = label_in_init_data(&text);
    buf_free(&text);
    return ok;
}

bool slot_label_write(const char *slot, const char *label, struct error *error)
{
    char *path = text_format("%s/" SETUP_FILE, slot);
    bool ok = fs_write(path, label, strlen(label), error);
    free(path);
    return ok;
}
