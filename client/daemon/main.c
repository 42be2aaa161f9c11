/* gleaner, the background service. */
#include "client/daemon/background.h"
#include "client/daemon/daemon.h"
#include "client/handover/handover.h"
#include "client/host/host.h"
#include "client/store/store.h"
#include "config.h"

static void print_help(FILE *stream, bool man)
{
    struct buf text = { 0 };
    translator.spoken = translator.users;
    flags_write_help(&text, man);
    fputs(text.data, stream);
    buf_free(&text);
}

/* The attach file is checked after the switch of user, since the daemon must be able to read it
 * as that user. */
static bool enter_directory(const struct flags *flags, struct error *error)
{
    char *path = flags->dir ? xstrdup(flags->dir) : background_usual_directory(flags);
    int status = path ? uv_chdir(path) : 0;
    if (status != 0)
        error_set(error, ERR_OPEN, _("cannot use %.300s as the data directory: %s"), path,
                  message_of(uv_strerror(status)).text);
    free(path);
    return status == 0 &&
           background_act_as_owner(fs_exists(STORE_FILE) ? STORE_FILE : STATE_FILE, error) &&
           attach_file_check(flags->attach_file, error);
}

static bool run(const struct flags *flags, char **arguments, struct error *error)
{
    if (flags->help || flags->man) {
        print_help(stdout, flags->man);
        return true;
    }
    if (flags->version) {
        /* Scripts read the first word as BOINC's version. */
        puts(BOINC_VERSION " (" PACKAGE_STRING ")");
        return true;
    }
    if (flags->install_service || flags->remove_service)
        return service_manage(flags, arguments, error);
    if (flags->check_config)
        return enter_directory(flags, error) && check_files(error);
    return (!flags->service || service_enter(error)) &&
           (!flags->daemon || background_enter(flags, error)) && enter_directory(flags, error) &&
           (!(flags->service || flags->daemon || flags->redirectio) ||
            background_redirect(error)) &&
           daemon_run(flags, error);
}

/* Apps and other users can read a command line for as long as its process runs. */
static void hide_keys(const struct flags *flags, char **arguments)
{
    for (; *arguments; arguments++)
        for (size_t key = 1; key < flags->attach_project.count; key += 2)
            if (text_equal(*arguments, flags->attach_project.items[key]))
                memset(*arguments, 'x', strlen(*arguments));
}

int main(int argc, char **argv)
{
    struct flags flags;
    struct error error;
    platform_init();
    locale_init();
    translator.spoken = NULL;
    if (argc > 1 && text_equal(argv[1], PROBE_FLAG))
        probe_main(argv[2]);
    if (argc > 2 && text_equal(argv[1], REHEARSAL_FLAG))
        probe_rehearsal_main(argv[2]);
    for (const struct helper_role *role = helper_roles; argc > 2 && role->flag; role++)
        if (text_equal(argv[1], role->flag))
            return role->main(argv[2]);
    bool understood = flags_parse(&flags, argc, argv, &error);
    hide_keys(&flags, argv);
    bool ok = understood && run(&flags, argv, &error);
    service_end(ok ? NULL : &error);
    if (!understood)
        print_help(stderr, false);
    if (!ok)
        message_print(stderr, "gleaner: ", error.message);
    flags_free(&flags);
    return ok                                                                ? EXIT_SUCCESS
           : error.code == BATCH_UNREPORTED || error.code == BATCH_FRUITLESS ? error.code
                                                                             : EXIT_FAILURE;
}
