/* Describes settings by name, with the source of each, for boinccmd --get and the web page. */
#include "client/control/changes.h"

/* To say which file a setting comes from, these are parsed: each family's file, and then the
 * preferences from servers. The text is the last good one, and not what is on the disk now, so that
 * the source goes with the value in force. */
enum { SERVER_PREFS = FAMILIES, SOURCES };

struct sources {
    struct xml_dialect dialects[SOURCES];
    struct xml_reader *readers[SOURCES];
    const struct xml_node *blocks[SOURCES];
};

static const struct xml_node *read_good(struct sources *sources, size_t place,
                                        const struct call *call, const char *file, const char *root)
{
    const struct config_memory *memory =
        INDEX_FIND(&call->hooks->config->files, file, struct config_memory);
    const char *text = text_or_empty(memory ? memory->good : NULL);
    struct error unused;
    sources->dialects[place] = (struct xml_dialect){ .root = root, .options = XML_FOLD_CASE };
    sources->readers[place] = xml_reader_new(&sources->dialects[place]);
    return xml_reader_finish(sources->readers[place], text, strlen(text), &unused);
}

static void sources_read(struct sources *sources, const struct call *call)
{
    for (size_t i = 0; i < FAMILIES; i++) {
        const struct xml_node *root =
            read_good(sources, i, call, families[i].file, families[i].root);
        sources->blocks[i] = families[i].part ? xml_child(root, families[i].part) : root;
    }
    const struct xml_node *root =
        read_good(sources, SERVER_PREFS, call, PREFS_FILE, families->root);
    const char *usual = config_venue(call->client, xml_child_text(root, "source_project"));
    const char *chosen = xml_child_text(sources->blocks[0], "host_venue");
    const struct xml_node *venue = venue_find(root, *chosen ? chosen : usual);
    sources->blocks[SERVER_PREFS] = venue ? venue : root;
}

static void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < SOURCES; i++)
        xml_reader_free(sources->readers[i]);
}

/* A file that gives a limit only for when the host is in use means it for other times too. */
static bool sets(const struct xml_node *block, const char *name)
{
    return xml_child(block, name) ||
           (text_starts(name, "niu_") && xml_child(block, name + strlen("niu_")));
}

static const char *source_of(const struct sources *sources, const struct call *call,
                             const struct setting *setting)
{
    const struct family *family = setting->family;
    const char *name = setting->guide->name;
    if (family->fields == options_fields && flags_set_option(call->hooks->flags, name))
        return N_("command line");
    if (sets(sources->blocks[family - families], name))
        return family->file;
    return family == families && sets(sources->blocks[SERVER_PREFS], name) ? PREFS_FILE
                                                                           : N_("default");
}

void settings_write(const struct call *call, const struct setting *one)
{
    struct sources sources;
    sources_read(&sources, call);
    for (const struct family *family = families; family < families + FAMILIES; family++)
        for (const struct guide *guide = family->guide; guide->name; guide++) {
            struct setting setting = { family, guide,
                                       field_find(family->fields, IN_FILE, guide->name) };
            if (setting.field && (!one || one->guide == guide))
                setting_write(&setting, &call->client->settings,
                              source_of(&sources, call, &setting), call->out);
        }
    sources_free(&sources);
}

bool handle_get_settings(struct call *call)
{
    const char *name = xml_child_text(call->request, "name");
    struct setting setting;
    if (*name && !setting_find(name, &setting, &call->error))
        return false;
    settings_write(call, *name ? &setting : NULL);
    return true;
}
