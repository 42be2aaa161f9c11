/* gleaner-demo: the demo project, with a daemon that computes for it or on its own. */
#include <getopt.h>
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

#define CHOICE(name, member) FIELD_AS(name, struct choices, member, 0)
static const struct choice {
    struct field field;
    const char *argument;
    double most; /* for a number; the least is 0 */
    const char *help;
} table[] = {
    { CHOICE("cpu", batch.counts[KIND_CPU]), "N", 100000, N_("tasks for the CPU (4)") },
    { CHOICE("cuda", batch.counts[KIND_CUDA]), "N", 1000, N_("CUDA tasks (2)") },
    { CHOICE("opencl", batch.counts[KIND_OPENCL]), "N", 1000, N_("OpenCL tasks for a GPU (2)") },
    { CHOICE("opencl_cpu", batch.counts[KIND_OPENCL_CPU]), "N", 1000,
      N_("OpenCL tasks for the CPU (1)") },
    { CHOICE("size", batch.size), "X", 10, N_("scale the work of CPU and CUDA tasks (1)") },
    { CHOICE("cuda_size", batch.cuda_size), "X", 1000, N_("scale that of CUDA tasks further (1)") },
    { CHOICE("pause", batch.pause), "SECONDS", 3600,
      N_("rest after each of a task's 20 steps (0)") },
    { CHOICE("problems", batch.problems), "N", 100000,
      N_("let the tasks of a kind share this many inputs (one each)") },
    { CHOICE("ballast", batch.ballast_mb), "MB", 10000,
      N_("add an input of this size, which all tasks share (0)") },
    { CHOICE("serve", serve), "DIRECTORY", 0,
      N_("run only the project, for a client in this directory") },
    { CHOICE("times", times), NULL, 0,
      N_("with --serve, say when each task was sent, began and ended") },
    { CHOICE("name", name), "TEXT", 0, N_("with --serve, the project's name") },
    { CHOICE("windows_apps", windows_apps), "DIRECTORY", 0,
      N_("with --serve, offer Windows hosts the apps there") },
    { CHOICE("port", port), "N", UINT16_MAX, N_("the project's port (any free one)") },
    { CHOICE("help", help), NULL, 0, N_("print this text") },
    { CHOICE("man", man), NULL, 0, N_("print it as a man page") },
    { CHOICE("version", version), NULL, 0, N_("print the version") },
};

static volatile sig_atomic_t interruption;

static void print_help(bool man)
{
    struct buf text = { 0 };
    struct usage usage = { &text, man ? USAGE_MAN : USAGE_HELP };
    usage_begin(&usage, "gleaner-demo",
                _("Computes a batch of tasks for a small project on this machine"), "[OPTION]...");
    usage_section(&usage, _("Options"));
    for (size_t i = 0; i < COUNT(table); i++)
        usage_option(&usage, table[i].field.name, text_or_empty(table[i].argument),
                     _(table[i].help));
    fputs(text.data, stdout);
    buf_free(&text);
}

static bool choose(struct choices *choices, const struct choice *choice, const char *text,
                   struct error *error)
{
    double number = 0;
    if (choice->most > 0 && !(text_to_real(text, &number) && number >= 0 && number <= choice->most))
        return error_set(error, ERR_INVALID, _("--%s takes a number from 0 to %g"),
                         choice->field.name, choice->most);
    return field_parse(&choice->field, choices, text, error);
}

static bool parse(struct choices *choices, int argc, char **argv, struct error *error)
{
    struct option options[COUNT(table) + 1] = { 0 };
    for (size_t i = 0; i < COUNT(table); i++)
        options[i] = (struct option){ table[i].field.name, table[i].argument != NULL, NULL, 0 };
    for (int found, place = 0, word = 1;
         (found = getopt_long(argc, argv, "+:", options, &place)) != -1; word = optind) {
        if (found)
            return error_set(error, ERR_INVALID,
                             found == ':' ? _("%s needs a value") : _("unknown option %s"),
                             argv[word]);
        if (!choose(choices, &table[place], text_or_empty(optarg), error))
            return false;
    }
    if (choices->batch.size < 1e-6)
        return error_set(error, ERR_INVALID, _("--size must be at least 0.000001"));
    if (choices->batch.cuda_size < 1)
        return error_set(error, ERR_INVALID, _("--cuda_size must be at least 1"));
    return optind == argc || error_set(error, ERR_INVALID, _("unknown option %s"), argv[optind]);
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
    struct choices choices = { .batch = { .counts = { 4, 2, 2, 1 }, .size = 1, .cuda_size = 1 } };
    struct error error;
    platform_init();
    locale_init();
    xmlInitParser();
    setvbuf(stdout, NULL, _IOFBF, 0); /* bars are replaced in one write, or they flicker */
    bool ok = parse(&choices, argc, argv, &error);
    if (ok && (choices.help || choices.man))
        print_help(choices.man);
    else if (ok && choices.version)
        puts(PACKAGE_STRING);
    else if (!ok || !(ok = run(&choices, &error)))
        fprintf(stderr, "gleaner-demo: %s\n", error.text);
    free(choices.serve);
    free(choices.name);
    free(choices.windows_apps);
    return ok ? EXIT_SUCCESS : interruption ? 128 + interruption : EXIT_FAILURE;
}
