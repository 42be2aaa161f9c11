/* Finds the schedulers in a project's master page. The page is HTML, and <scheduler> sits inside a
 * comment, so the text is searched and not parsed. */
#include "client/proto/proto.h"

enum { SCHEDULERS_MOST = 64, URL_LONGEST = 2000 };

static void add_url(struct strings *schedulers, const char *start, const char *ends)
{
    size_t length = strcspn(start, ends);
    if (!start[length] || length > URL_LONGEST || schedulers->count == SCHEDULERS_MOST)
        return;
    char *copy = xstrndup(start, length);
    const char *url = text_trim(copy);
    if (*url && !strings_contain(schedulers, url))
        strings_add(schedulers, url);
    free(copy);
}

static void read_link(struct strings *schedulers, const char *start, size_t length)
{
    char *tag = xstrndup(start, length);
    const char *href = strstr(tag, "href=");
    if (strstr(tag, "boinc_scheduler") && href && (href[5] == '"' || href[5] == '\''))
        add_url(schedulers, href + 6, href[5] == '"' ? "\"" : "'");
    free(tag);
}

bool master_page_read(const char *page, struct strings *schedulers, struct error *error)
{
    for (const char *at = page; (at = strchr(at, '<')); at++)
        if (text_starts(at, "<scheduler>"))
            add_url(schedulers, at + strlen("<scheduler>"), "<");
        else if (text_starts(at, "<link"))
            read_link(schedulers, at, strcspn(at + 1, "<>") + 1);
    return schedulers->count ||
           error_set(error, ERR_NOT_FOUND,
                     _("the page names no scheduler; is this the project's URL?"));
}
