/* Finds the project that a name or a URL means. */
#include "client/boinccmd/command.h"

/* From the weakest kind to the strongest. Only the projects that match in the strongest way count.
 */
enum match { MATCH_NONE, MATCH_PREFIX, MATCH_NAME, MATCH_SITE, MATCH_URL };

static enum match match(const struct xml_node *project, const char *given, const char *as_url)
{
    const char *url = xml_child_text(project, "master_url");
    const char *name = xml_child_text(project, "project_name");
    if (text_equal(url, given))
        return MATCH_URL;
    if (as_url && (url_same_project(url, as_url) ||
                   url_same_project(xml_child_text(project, "moved_to"), as_url)))
        return MATCH_SITE;
    size_t same = 0;
    while (given[same] && text_lower(given[same]) == text_lower(name[same]))
        same++;
    return !same || given[same] ? MATCH_NONE : name[same] ? MATCH_PREFIX : MATCH_NAME;
}

static const char *choose(struct command_run *run, const struct xml_node *projects,
                          const char *given, enum match least)
{
    char *as_url = url_canonical(given, &run->error);
    enum match best = least;
    XML_EACH (project, projects)
        if (match(project, given, as_url) > best)
            best = match(project, given, as_url);
    struct buf list = { 0 };
    const char *url = NULL;
    size_t count = 0;
    XML_EACH (project, projects)
        if (match(project, given, as_url) == best) {
            url = xml_child_text(project, "master_url");
            buf_printf(&list, "%s%s (%s)", count++ ? ", " : "",
                       xml_child_text(project, "project_name"), url);
        }
    if (!count)
        error_set(&run->error, ERR_REFUSED, _("no attached project is called \"%.200s\""), given);
    else if (count > 1)
        error_set(&run->error, ERR_USAGE, _("\"%.60s\" could be %s"), given, list.data);
    buf_free(&list);
    free(as_url);
    return count == 1 ? url : NULL;
}

const char *project_resolve(struct command_run *run, const char *given)
{
    /* A reset or a detach destroys work, so it needs the whole name. A typing slip could otherwise
     * match another project. */
    const char *verb = run->invocation->arguments[1];
    bool exact = text_equal(verb, "reset") || text_starts(verb, "detach");
    const struct xml_node *projects = run_call(run, "get_project_status", "projects");
    return projects ? choose(run, projects, given, exact ? MATCH_NAME : MATCH_PREFIX) : NULL;
}

bool project_add_known(struct command_run *run, const char *given, bool *is_attached)
{
    const char *attached = project_resolve(run, given);
    if (!attached && run->error.code != ERR_REFUSED)
        return false;
    char *url = !attached && strstr(given, "://") ? url_canonical(given, &run->error) : NULL;
    xml_text(&run->rpc.arguments, "project_url", attached ? attached : url ? url : given);
    *is_attached = attached != NULL;
    free(url);
    return true;
}

bool project_add_site(struct command_run *run, const char *element, const char *given)
{
    if (!strstr(given, "://")) {
        const struct xml_node *projects = run_call(run, "get_project_status", "projects");
        const char *known = projects ? choose(run, projects, given, MATCH_NAME) : NULL;
        if (!known && (run->error.code != ERR_REFUSED || !strpbrk(given, ".:/")))
            return false;
        given = known ? known : given;
    }
    char *url = url_canonical(given, &run->error);
    if (!url)
        return false;
    xml_text(&run->rpc.arguments, element, url);
    free(url);
    return true;
}
