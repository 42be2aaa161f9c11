/* The part of background.h that is the same on every platform. */
#include "client/daemon/background.h"

#include <unistd.h>

#define OUT_LOG "stdoutdae.txt"
#define USUAL_LIMIT (2.0 * 1024 * 1024)

static bool redirected;

void background_ready(void)
{
    struct error unused;
    if (redirected)
        background_reopen(stderr, ERROR_LOG, &unused);
    background_release_parent();
}

bool background_redirect(struct error *error)
{
    return redirected = background_reopen(stdout, OUT_LOG, error);
}

static void rotate(FILE *stream, const char *path, const char *old, double limit)
{
    struct error unused;
    if ((double)lseek(fileno(stream), 0, SEEK_END) > (limit > 0 ? limit : USUAL_LIMIT) &&
        fs_rename(path, old, &unused))
        background_reopen(stream, path, &unused);
}

void background_rotate(double out_limit, double error_limit)
{
    if (redirected) {
        rotate(stdout, OUT_LOG, "stdoutdae.old", out_limit);
        rotate(stderr, ERROR_LOG, "stderrdae.old", error_limit);
    }
}
