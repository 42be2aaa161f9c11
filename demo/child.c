#include "demo/child.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_FILE "log.txt"

enum { PATIENCE = 30, LOG_SHOWN = 4000 };

/* Someone is watching, so the tasks do not give way as a volunteer's would. */
static const char prefs[] = "<global_preferences>\n"
                            "<run_on_batteries>1</run_on_batteries>\n"
                            "<run_if_user_active>1</run_if_user_active>\n"
                            "<run_gpu_if_user_active>1</run_gpu_if_user_active>\n"
                            "<suspend_cpu_usage>0</suspend_cpu_usage>\n"
                            "<niu_suspend_cpu_usage>0</niu_suspend_cpu_usage>\n"
                            "<disk_min_free_gb>0</disk_min_free_gb>\n"
                            "<disk_interval>1</disk_interval>\n"
                            "</global_preferences>\n";

static bool put(const struct child *child, const char *name, const char *text, struct error *error)
{
    char *path = text_format("%s/%s", child->directory, name);
    bool ok = fs_write(path, text, strlen(text), error);
    free(path);
    return ok;
}

static bool put_account(const struct child *child, const struct project *project,
                        struct error *error)
{
    char *escaped = url_escaped(project->url), *name = text_format("account_%s.xml", escaped);
    char *text = text_format("<account>\n<master_url>%s</master_url>\n"
                             "<authenticator>%s</authenticator>\n</account>\n",
                             project->url, project->accounts[0].key.text);
    bool ok = put(child, name, text, error);
    free(text);
    free(name);
    free(escaped);
    return ok;
}

static bool make_directory(struct child *child, struct error *error)
{
    const char *base = text_is_empty(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR");
    char *path = text_format("%s/gleaner-demo-XXXXXX", base);
    child->directory = mkdtemp(path);
    if (child->directory)
        return true;
    error_system(error, ERR_WRITE, base);
    free(path);
    return error_wrap(error, _("cannot make a temporary directory"));
}

/* A socket that is bound and does not listen keeps the port free for the daemon alone. */
static bool reserve_port(struct child *child, struct error *error)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    child->reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (child->reservation < 0 ||
        setsockopt(child->reservation, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(child->reservation, (struct sockaddr *)&address, size) != 0 ||
        getsockname(child->reservation, (struct sockaddr *)&address, &size) != 0)
        return error_system(error, ERR_BIND, _("cannot find a free port"));
    child->port = ntohs(address.sin_port);
    return true;
}

/* In a group of its own, so that Ctrl-C reaches only the demo, which then ends it in order. */
static _Noreturn void become_daemon(const struct child *child, const char *program)
{
    char *port = text_format("%d", child->port);
    int log =
        chdir(child->directory) == 0 ? open(LOG_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    setenv("no_proxy", "127.0.0.1", 1);
    if (log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
        setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0)
        execl(program, program, "--gui_rpc_port", port, "--no_info_fetch", "--no_priority_change",
              NULL);
    perror(program);
    _exit(EXIT_FAILURE);
}

bool child_start(struct child *child, const char *program, const struct project *project,
                 struct error *error)
{
    *child = (struct child){ .password = random_secret(), .reservation = -1 };
    if (!make_directory(child, error) || !reserve_port(child, error) ||
        !put(child, "ca-bundle.crt", project->keys.certificate, error) ||
        !put(child, RPC_PASSWORD_FILE, child->password.text, error) ||
        !put(child, "global_prefs_override.xml", prefs, error) ||
        !put_account(child, project, error))
        return false;
    int pid = fork();
    if (pid == 0)
        become_daemon(child, program);
    child->pid = pid > 0 ? pid : 0;
    return child->pid || error_system(error, ERR_EXEC, program);
}

bool child_is_running(struct child *child)
{
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) != 0)
        child->pid = 0;
    return child->pid;
}

bool child_connect(const struct child *child, struct rpc *rpc)
{
    struct error ignored;
    return rpc_connect(rpc, "127.0.0.1", child->port, PATIENCE, &ignored) &&
           rpc_log_in(rpc, child->password.text, &ignored);
}

void child_print_log(const struct child *child)
{
    struct error ignored;
    struct buf text = { 0 };
    char *path = text_format("%s/" LOG_FILE, child->directory);
    if (fs_read_tail(path, LOG_SHOWN, &text, &ignored))
        fprintf(stderr, _("\nThe end of the client's log:\n%s"), buf_text(&text));
    buf_free(&text);
    free(path);
}

bool child_stop(struct child *child, struct project *project, struct error *error)
{
    if (child->pid)
        kill(child->pid, SIGTERM);
    for (double end = monotonic_now() + PATIENCE; child_is_running(child);) {
        if (monotonic_now() > end)
            kill(child->pid, SIGKILL);
        project_serve(project, 10);
    }
    if (child->reservation >= 0)
        close(child->reservation);
    bool ok = !child->directory || fs_remove(child->directory, error);
    free(child->directory);
    return ok;
}
