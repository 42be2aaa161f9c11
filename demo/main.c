/* gleaner-demo: the demo project, with a daemon that computes for it or on its own. */
#include <libxml/parser.h>
#include <limits.h>
#include <uv.h>

#include "config.h"
#include "demo/tour.h"
#include "lib/os/os.h"

struct choices {
    struct batch batch;
    char *serve, *name, *windows_apps;
    int port;
    bool times, help, man, version;
};

/* clang-format off */
#define CHOICE(name, member, arguments, ...) \
    { FIELD_AS(name, struct choices, member, 0), arguments, .help = __VA_ARGS__ }
static const struct flag table[] = {
    { .help = N_("Options") },
    CHOICE("cpu", batch.counts[KIND_CPU], "N", N_("tasks for the CPU (4)"), .most = 100000),
    CHOICE("cuda", batch.counts[KIND_CUDA], "N", N_("CUDA tasks (2)"), .most = 1000),
    CHOICE("opencl", batch.counts[KIND_OPENCL], "N", N_("OpenCL tasks for a GPU (2)"), .most = 1000),
    CHOICE("opencl_cpu", batch.counts[KIND_OPENCL_CPU], "N", N_("OpenCL tasks for the CPU (1)"), .most = 1000),
    CHOICE("container", batch.counts[KIND_CONTAINER], "N", N_("container tasks (1)"), .most = 1000),
    CHOICE("size", batch.size, "X", N_("scale the work of CPU and CUDA tasks (1)"), .least = 1e-6, .most = 10),
    CHOICE("cuda_size", batch.cuda_size, "X", N_("scale that of CUDA tasks further (1)"), .least = 1, .most = 1000),
    CHOICE("pause", batch.pause, "SECONDS", N_("rest after each of a task's 20 steps (0)"), .most = 3600),
    CHOICE("problems", batch.problems, "N", N_("let the tasks of a kind share this many inputs (one each)"), .most = 100000),
    CHOICE("ballast", batch.ballast_mb, "MB", N_("add an input of this size, which all tasks share (0)"), .most = 10000),
    CHOICE("serve", serve, "DIRECTORY", N_("run only the project, for a client in this directory")),
    CHOICE("times", times, NULL, N_("with --serve, say when each task was sent, began and ended")),
    CHOICE("name", name, "TEXT", N_("with --serve, the project's name")),
    CHOICE("windows_apps", windows_apps, "DIRECTORY", N_("with --serve, offer Windows hosts the apps there")),
    CHOICE("port", port, "N", N_("the project's port (any free one)"), .most = UINT16_MAX),
    CHOICE("help", help, NULL, N_("print this text")),
    CHOICE("man", man, NULL, N_("print it as a man page")),
    CHOICE("version", version, NULL, N_("print the version")),
    { .help = NULL },
};
/* clang-format on */

static volatile sig_atomic_t interruption;

static void print_help(bool man)
{
    struct buf text = { 0 };
    struct usage usage = { &text, man ? USAGE_MAN : USAGE_HELP };
    usage_begin(&usage, "gleaner-demo",
                _("Computes a batch of tasks for a small project on this machine"), "[OPTION]...");
    flag_table_describe(table, &usage);
    fputs(text.data, stdout);
    buf_free(&text);
}

/* The first that exists of some paths from this program's directory, or else the last. So the demo
 * works in the build tree and in an installation, also one that was moved. */
static char *locate(const char *const *places)
{
    char self[PATH_MAX] = "";
    size_t size = sizeof self;
    const char *slash = uv_exepath(self, &size) == 0 ? strrchr(self, '/') : NULL;
    for (;; places++) {
        char *path = text_format("%.*s%s", slash ? (int)(slash + 1 - self) : 0, self, *places);
        if (fs_exists(path) || !places[1])
            return path;
        free(path);
    }
}

static void print_report(void *context, const struct job *job)
{
    const struct choices *choices = context;
    if (choices->times && job->ended > 0)
        printf("%s: sent %f, began %f, ended %f\n", job->name, job->sent, job->began, job->ended);
    printf("%s: %s: %s%s%s\n", job->name,
           job->state == JOB_RIGHT   ? "right"
           : job->state == JOB_WRONG ? "wrong"
                                     : "failed",
           job->outcome, job->device ? "; " : "", text_or_empty(job->device));
}

/* A bundle that is already there may be all that lets a client reach its real projects. */
static bool serve(struct project *project, struct choices *choices, struct error *error)
{
    const char *certificate = project->keys.certificate, *directory = choices->serve;
    char *bundle = text_format("%s/ca-bundle.crt", directory);
    bool ok = fs_exists(bundle) ? error_set(error, ERR_WRITE, _("%.300s exists already"), bundle)
                                : fs_write(bundle, certificate, strlen(certificate), error);
    if (ok) {
        printf(_("The demo project is running; Ctrl-C ends it. To compute for it:\n"
                 "  gleaner --dir %s\n"
                 "and in that directory:\n"
                 "  boinccmd --project_attach %s %s\n"),
               directory, project->url, project->accounts[0].key.text);
        project->name = choices->name ? choices->name : project->name;
        project->on_report = print_report;
        project->context = choices;
        while (fflush(stdout) == 0 && !interruption)
            project_serve(project, 200);
        printf(_("Served %zu scheduler requests, %zu downloads, %zu uploads, %zu file bytes\n"),
               project->totals.scheduler_requests, project->totals.downloads,
               project->totals.uploads, project->totals.file_bytes);
        ok = fs_remove(bundle, error);
    }
    free(bundle);
    return ok;
}

static void on_signal(int number)
{
    interruption = number;
}

static bool run(struct choices *choices, struct error *error)
{
    const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &(struct sigaction){ .sa_handler = on_signal }, NULL);
    char *apps =
        locate((const char *[]){ "apps", "../lib/gleaner/demo", "../libexec/gleaner/demo", NULL });
    struct project *project = project_open(
        &choices->batch, (const char *[]){ apps, choices->windows_apps }, choices->port, error);
    free(apps);
    if (!project)
        return false;
    char *daemon = locate((const char *[]){ "../client/gleaner", "gleaner", NULL });
    bool ok = choices->serve ? serve(project, choices, error)
                             : tour_run(project, daemon, &interruption, error);
    free(daemon);
    project_close(project);
    return ok;
}

int main(int argc, char **argv)
{
    struct choices choices = { .batch = {
                                   .counts = { 4, 2, 2, 1, 1 }, .size = 1, .cuda_size = 1 } };
    struct error error;
    platform_init();
    locale_init();
    xmlInitParser();
    setvbuf(stdout, NULL, _IOFBF, 0); /* bars are replaced in one write, or they flicker */
    bool ok = flag_table_parse(table, &choices, argv + (argc > 0), &error);
    if (ok && (choices.help || choices.man))
        print_help(choices.man);
    else if (ok && choices.version)
        puts(PACKAGE_STRING);
    else if (!ok || !(ok = run(&choices, &error)))
        fprintf(stderr, "gleaner-demo: %s\n", error.text);
    flag_table_free(table, &choices);
    return ok ? EXIT_SUCCESS : interruption ? 128 + interruption : EXIT_FAILURE;
}
