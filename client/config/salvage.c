/* Saves what is sound in a file whose tags do not match. The elements that are broken are left
 * out, and what the file then lacks comes from its last good text, until it is mended. */
#include "client/config/private.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Files of other kinds are all or nothing, as they are for BOINC. */
static const struct {
    const char *root;
    struct xml_outline outline;
} shapes[] = {
    { "cc_config",
      { XML_DEPTH_LIMIT, NAMES("options", "log_flags", "proxy_info", "exclude_gpu", "coproc"),
        NAMES("options", "log_flags") } },
    { "global_preferences", { XML_DEPTH_LIMIT, NAMES("venue", "day_prefs"), NAMES("venue") } },
    { "gleaner", { XML_DEPTH_LIMIT, NAMES("project"), NAMES("project") } },
    { "app_config",
      { XML_DEPTH_LIMIT, NAMES("app", "app_version", "gpu_versions"),
        NAMES("app", "app_version") } },
};

static const struct xml_outline *outline_of(const char *root)
{
    for (size_t i = 0; i < COUNT(shapes); i++)
        if (text_equal(shapes[i].root, root))
            return &shapes[i].outline;
    return NULL;
}

/* A value that lacks its own end tag is dropped, since either of its two tags may be the right one.
 * Each is named, but for the one that the parser's error, `cause`, has named. */
static void drop_broken(struct config_file *file, struct xml_node *parent,
                        const struct error *cause)
{
    for (struct xml_node **link = &parent->child, *node; (node = *link);) {
        if (node->unclosed && !node->child) {
            char *tag = text_format("<%s>", node->name);
            if (!strstr(cause->text, tag))
                config_file_fault(file, node, _("<%s> is never closed"), node->name);
            free(tag);
            *link = node->next;
        } else {
            drop_broken(file, node, cause);
            link = &node->next;
        }
    }
}

/* The elements of a list go together, so one in the present file stands for all. */
static struct xml_node *find_like(const struct xml_node *parent, const struct xml_node *good,
                                  const struct xml_node *end)
{
    for (struct xml_node *node = parent->child; node != end; node = node->next)
        if (good->child && node->child ? config_is_counterpart(node, good)
                                       : xml_is(node, good->name))
            return node;
    return NULL;
}

/* The copies share their children with the good tree, which stays as it is. */
static void fill_in(struct config_file *file, struct xml_node *parent, const struct xml_node *good)
{
    struct xml_node **link = &parent->child, *first_added = NULL;
    while (*link)
        link = &(*link)->next;
    XML_EACH (node, good) {
        struct xml_node *present = find_like(parent, node, first_added);
        if (present && node->child)
            fill_in(file, present, node);
        if (present)
            continue;
        *link = *ARRAY_ADD(file->copies, file->copy_count) = NEW(struct xml_node);
        **link = *node;
        (*link)->next = NULL;
        first_added = first_added ? first_added : *link;
        link = &(*link)->next;
    }
}

/* A file that is cut short may be only half saved, so its last good text wins, if it has one. */
const struct xml_node *config_file_salvage(struct config_file *file,
                                           const struct xml_dialect *dialect,
                                           const struct error *cause)
{
    enum { SIZE_MOST = 256 << 10 }; /* filling in takes quadratic time */
    const struct xml_outline *outline = outline_of(dialect->root);
    struct xml_dialect closing = *dialect;
    struct error error;
    closing.options |= file->good_root ? 0 : XML_CLOSE_OPEN;
    if (!outline || file->text.size > SIZE_MOST)
        return NULL;
    xml_reader_free(file->reader);
    file->reader = xml_reader_new(&closing);
    xml_reader_forgive(file->reader, outline);
    struct xml_node *root = (struct xml_node *)xml_reader_finish(file->reader, file->text.data,
                                                                 file->text.size, &error);
    if (!root)
        return NULL;
    error_set(&error, cause->code, "%s. %s", cause->message, M_("The rest of the file applies"));
    config_file_complain(file, &error);
    drop_broken(file, root, cause);
    if (file->good_root && strlen(file->memory->good) <= SIZE_MOST)
        fill_in(file, root, file->good_root);
    return root;
}
