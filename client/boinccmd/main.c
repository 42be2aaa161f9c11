/* boinccmd: controls a Gleaner or BOINC daemon. */
#include <stdio.h>

#include "client/boinccmd/command.h"
#include "config.h"

static bool perform(const struct invocation *invocation, struct buf *out, struct error *error)
{
    if (invocation->help || invocation->man) {
        help_write(out, invocation->man);
        return true;
    }
    if (invocation->version) {
        buf_puts(out, "boinccmd,  built from BOINC " BOINC_VERSION " (" PACKAGE_STRING ")\n");
        return true;
    }
    if (invocation->json)
        translator.spoken = NULL;
    if (invocation->hosts || invocation->watch)
        return fleet_perform(invocation, out, error);
    struct command_run run = { .invocation = invocation, .host = invocation->host };
    bool ok = run_perform(&run);
    fputs(buf_text(&run.notes), stderr);
    if (invocation->json)
        buf_putc(&run.out, '\n');
    *out = run.out;
    *error = run.error;
    run.out = (struct buf){ 0 };
    run_free(&run);
    return ok;
}

int main(int argc, char **argv)
{
    static struct invocation invocation; /* the threads of --watch read it until the exit */
    struct buf out = { 0 };
    struct error error = { 0 };
    bool understood = true, ok = true;
    platform_init();
    xml_init(); /* before the threads of --hosts */
    locale_init();
    if (argc > 3 && text_equal(argv[1], "--complete")) {
        complete(argc - 2, argv + 2, &out);
    } else {
        understood = invocation_parse(&invocation, argc, argv, &error);
        ok = understood && perform(&invocation, &out, &error);
    }
    if ((fwrite(buf_text(&out), 1, out.size, stdout) != out.size || fflush(stdout) != 0) && ok)
        ok = error_system(&error, ERR_WRITE, _("standard output"));
    if (!ok) {
        buf_truncate(&out, 0);
        message_show_line(&out, translator.spoken, error.message);
        fprintf(stderr, "boinccmd: %s\n%s", out.data,
                understood ? "" : _("\"boinccmd --help\" lists the commands.\n"));
    }
    buf_free(&out);
    int status = ok ? EXIT_SUCCESS : error.code & 0xff;
    fflush(stderr);
    if (invocation.watch) /* its threads still run, so the libraries must not clean up */
        _Exit(status);
    return status;
}
