/* Opens the web page in the desktop's browser, through xdg-open. */
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include "client/boinccmd/command.h"

/* Every user can read a command line, and the URL holds a login code. So the browser is given a
 * private file that redirects to it. If there is no place for one, it gets the URL without the
 * code, and shows the login form. */
static char *browser_argument(const char *url)
{
    const char *directory = getenv("XDG_RUNTIME_DIR");
    char *path = text_format("%s/gleaner-web.html", text_or_empty(directory));
    char *page =
        text_format("<!DOCTYPE html><meta http-equiv=refresh content=\"0;url=%s\">\n", url);
    struct error unused;
    if (text_is_empty(directory) || !fs_write_private(path, page, strlen(page), &unused)) {
        free(path);
        path = xstrndup(url, strcspn(url, "#"));
    }
    free(page);
    return path;
}

void browser_open(const char *url)
{
    if (text_is_empty(getenv("DISPLAY")) && text_is_empty(getenv("WAYLAND_DISPLAY")))
        return;
    char *words[] = { "xdg-open", browser_argument(url), NULL };
    posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnp(&child, words[0], &actions, NULL, words, environ); /* the link is printed anyway */
    posix_spawn_file_actions_destroy(&actions);
    free(words[1]);
}
