/* Says where a setting belongs that was put in another place, or in another file. */
#include "client/config/private.h"

static const struct home {
    const char *file, *parent;
    const struct field *fields;
    const struct guide *guide;
} homes[] = {
    { OPTIONS_FILE, "options", options_fields, options_guide },
    { OPTIONS_FILE, "log_flags", log_flags_fields, log_flags_guide },
    { OPTIONS_FILE, "proxy_info", proxy_fields, NULL },
    { OVERRIDE_FILE, "global_preferences", prefs_fields, prefs_guide },
    { OWN_FILE, "gleaner", own_fields, own_guide },
    { APP_CONFIG_FILE, "app_config", app_config_fields, NULL },
    { APP_CONFIG_FILE, "app", app_override_fields, NULL },
    { APP_CONFIG_FILE, "gpu_versions", gpu_versions_fields, NULL },
    { APP_CONFIG_FILE, "app_version", version_override_fields, NULL },
    { OPTIONS_FILE, "exclude_gpu", gpu_exclusion_fields, NULL },
};

static bool is_in(const struct config_file *file, const struct home *home)
{
    const char *slash = strrchr(file->path, '/');
    return text_equal(slash ? slash + 1 : file->path, home->file);
}

/* Many elements have one of these, so it says nothing of what was meant. */
static bool is_common(const char *name)
{
    static const char *const names[] = { "name", "url", "type", "app", NULL };
    return xml_name_is_listed(names, name);
}

bool config_tell_home(struct config_file *file, const struct xml_node *node)
{
    const struct home *found = NULL;
    for (const struct home *home = homes; home < homes + COUNT(homes); home++)
        if (section_knows(&(struct section){ home->fields, home->guide, NULL }, node->name) &&
            (!found || (is_in(file, home) && !is_in(file, found))))
            found = home;
    if (!found || is_common(node->name))
        return false;
    if (is_in(file, found))
        config_file_fault(file, node, _("<%s> is ignored, as it belongs inside <%s>"), node->name,
                          found->parent);
    else
        config_file_fault(file, node, _("<%s> is ignored, as it belongs in %s, inside <%s>"),
                          node->name, found->file, found->parent);
    return true;
}
