/* A trial is a shell script that is launched by the runtime's own operations, so it meets the same
 * cell, confinement and service as a task. It needs no network.
 *
 *     survey ──> launch ──> (the script runs) ──> judge ──> the core is told
 *                  ^                                │
 *                  └───── Podman's next recipe ─────┘ */
#include "client/run/runtime_trial.h"

#include <sys/stat.h>
#include <unistd.h>

#include "client/run/enclosure.h"
#include "config.h"

#define PASSED_FILE STORES "/passed" /* the last container trial that succeeded */
#define SURVEY_PERIOD 600.0
#define RETRY_PERIOD HOUR
#define TRIAL_LIMIT 300.0

enum { OUTPUT_MOST = 8 << 10, CAUSE_LONGEST = 300 };

/* The image is empty, and borrows the host's shell. The job gives a file to a second user. */
static const char container_script[] =
    "exec >&2\n"
    "printf 'FROM scratch\\nCOPY Dockerfile /\\nRUN :\\n' >Dockerfile\n"
    "for path; do mounts=\"$mounts -v $path:$path:ro\"; done\n"
    "podman --version && podman build . -t trial $mounts &&\n"
    "podman create --name trial -v ./:/app $mounts trial \\\n"
    "    /bin/sh -c ': >/app/made && chown 1000:1000 /app/made && : >/app/done' &&\n"
    "podman start trial && podman wait trial >/dev/null || exit\n"
    "[ -e done ] || { podman logs trial; exit 1; }\n";
#define BORROWED "/usr /bin /lib /lib64 /nix /gnu"

static const char vm_script[] =
    "exec >&2\n"
    "if grep -q '^NoNewPrivs:.1' /proc/self/status; then\n"
    "    echo 'no_new_privs is set, so VBoxHeadless cannot be setuid'; exit 1\n"
    "fi\n"
    "\"$1\" --version && \"$1\" list hostinfo >/dev/null\n";

/* crun refuses some layouts of control groups, and overlayfs some file systems. */
static const struct recipe recipes[] = {
    { NULL, NULL, "overlay" },
    { NULL, "runc", "overlay" },
    { NULL, NULL, "vfs" },
    { NULL, "runc", "vfs" },
};

struct runtime_trial {
    uv_timer_t limit;
    struct work work;
    struct run *run;
    enum runtime_kind kind;
    bool is_busy, is_closing, is_allowed, was_reviewed;
    bool is_doubted; /* the last verdict is not to be believed */
    double survey_at, retry_at;
    struct recipe recipe; /* in force */

    /* These belong to a worker while it runs. */
    bool must_try, has_verdict;
    char *program;
    struct hex128 state; /* of all that the last verdict rests on */
    size_t attempt;
    struct runtime_status status;
    struct launch launch;
    struct child *child;
    int pid;
    struct ending ending;
    struct error error;
};

struct runtime_trials {
    struct runtime_trial container, vm;
};

const struct recipe *runtime_trials_recipe(const struct runtime_trials *trials)
{
    return &trials->container.recipe;
}

/* vboxwrapper looks nowhere else. */
static char *find_virtualbox(void)
{
    static const char *const places[] = { "/usr/bin", "/usr/local/bin" };
    for (size_t i = 0; i < COUNT(places); i++) {
        char *path = sysfs_path("%s/VBoxManage", places[i]);
        if (fs_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

static char *find_podman(void)
{
    char *found = program_find("podman"), *real = found ? realpath(found, NULL) : NULL;
    free(found);
    return real;
}

static bool has_virtualbox_driver(void)
{
    char *path = sysfs_path("/dev/vboxdrv");
    bool has = fs_exists(path);
    free(path);
    return has;
}

static struct hex128 state_of_host(const struct runtime_trial *trial)
{
    char *boot = proc_read("/proc/sys/kernel/random/boot_id");
    struct buf text = { 0 };
    buf_printf(&text, PACKAGE_VERSION " %s %s %s %u %d", text_or_empty(trial->program), boot,
               text_or_empty(getenv("PATH")), geteuid(), has_virtualbox_driver());
    const char *files[] = { text_or_empty(trial->program), "/etc/subuid", "/etc/subgid", "/usr/bin",
                            "/etc/containers/containers.conf" };
    for (size_t i = 0; i < COUNT(files); i++)
        buf_printf(&text, " %.0f", fs_time(files[i]));
    struct hex128 digest = md5_of(text.data, text.size);
    buf_free(&text);
    free(boot);
    return digest;
}

/* The file has the state, the recipe's number, the version and the network, a line each. It spares
 * a daemon that is started again the seconds of a trial. */
static bool recall_success(struct runtime_trial *trial)
{
    char *text = proc_read(PASSED_FILE);
    struct strings lines = text_lines(text);
    int number = 0;
    bool ok = lines.count >= 4 && text_equal(lines.items[0], trial->state.text) &&
              text_to_int(lines.items[1], &number) && (size_t)number < COUNT(recipes);
    if (ok) {
        trial->attempt = (size_t)number;
        trial->status.is_offline = text_equal(lines.items[3], "offline");
        snprintf(trial->status.version, sizeof trial->status.version, "%s", lines.items[2]);
    }
    strings_free(&lines);
    free(text);
    return ok;
}

static void record_verdict(const struct runtime_trial *trial)
{
    struct error ignored;
    char *text =
        text_format("%s\n%zu\n%s\n%s\n", trial->state.text, trial->attempt, trial->status.version,
                    trial->status.is_offline ? "offline" : "online");
    if (*trial->status.version)
        fs_write(PASSED_FILE, text, strlen(text), &ignored);
    else
        fs_remove(PASSED_FILE, &ignored);
    free(text);
}

/* What stands in the way before any trial, or NULL. */
static const char *obstacle(const struct runtime_trial *trial)
{
    if (trial->kind == RUNTIME_VM)
        return !trial->program ? N_("VirtualBox is not installed")
               : !has_virtualbox_driver()
                   ? N_("VirtualBox's kernel driver is not loaded. Try: sudo modprobe vboxdrv")
                   : NULL;
    return !trial->program ? N_("Podman is not installed. On Debian: sudo apt install podman")
           : !trial->run->sandbox ? N_("container tasks need a kernel with Landlock (Linux 5.19)")
                                  : NULL;
}

static void survey(struct work *work)
{
    struct runtime_trial *trial = OWNER(work, struct runtime_trial, work);
    free(trial->program);
    trial->program = trial->kind == RUNTIME_VM ? find_virtualbox() : find_podman();
    struct hex128 state = state_of_host(trial);
    trial->has_verdict = false;
    if (!trial->must_try && text_equal(state.text, trial->state.text))
        return;
    trial->state = state;
    trial->attempt = 0;
    trial->status = (struct runtime_status){ .is_installed = trial->program };
    const char *fault = obstacle(trial);
    if (fault)
        trial->status.fault = message_of(fault);
    trial->has_verdict =
        fault || (trial->kind == RUNTIME_CONTAINER && !trial->must_try && recall_success(trial));
    trial->must_try = !trial->has_verdict;
}

static void finish(struct runtime_trial *trial)
{
    trial->is_busy = false;
    if (!trial->has_verdict || !trial->is_allowed || trial->is_closing)
        return;
    bool works = *trial->status.version;
    trial->retry_at = works ? INFINITY : monotonic_now() + RETRY_PERIOD;
    if (works && trial->kind == RUNTIME_CONTAINER) {
        free(trial->recipe.engine);
        trial->recipe = recipes[trial->attempt];
        trial->recipe.engine = xstrdup(trial->program);
    }
    client_describe_runtime(trial->run->client, trial->kind, &trial->status);
}

static void clear_away(const struct launch *launch)
{
    struct error ignored;
    char *temporary = slot_temporary_path(launch->directory);
    char *top = fs_parent(launch->directory);
    stores_remove_tree(top, &ignored);
    stores_clear_slot(top, &ignored);
    fs_remove(temporary, &ignored);
    free(top);
    free(temporary);
}

static char *log_path(const struct runtime_trial *trial)
{
    return text_format("%s/stderr.txt", trial->launch.directory);
}

static void start_script(struct work *work)
{
    struct runtime_trial *trial = OWNER(work, struct runtime_trial, work);
    struct launch *launch = &trial->launch;
    char *log = log_path(trial);
    clear_away(launch);
    launch->stderr_file = fs_make_writable(launch->project_directory, &trial->error)
                              ? fs_open(log, FS_APPEND, &trial->error)
                              : NULL;
    if (launch->stderr_file) {
        trial->child = runtime_of(trial->kind)->launch(launch, &trial->pid, &trial->error);
        fclose(launch->stderr_file);
    }
    free(log);
}

/* Podman prints "podman version 4.3.1", and VirtualBox a line such as "7.2.22r170000". */
static void take_version(struct runtime_trial *trial, const struct strings *lines)
{
    for (size_t i = 0; i < lines->count && !*trial->status.version; i++) {
        const char *line = lines->items[i];
        line += text_starts(line, "podman version ") ? strlen("podman version ") : 0;
        size_t major = strspn(line, DIGITS);
        if (major && line[major] == '.')
            snprintf(trial->status.version, sizeof trial->status.version, "%s", line);
    }
}

/* The first line that tells of an error is nearest to the cause. Otherwise the last is taken. */
static void take_fault(struct runtime_trial *trial, const struct strings *lines)
{
    const char *last = NULL;
    for (size_t i = 0; i < lines->count && !(last && strcasestr(last, "error")); i++)
        last = *lines->items[i] ? lines->items[i] : last;
    struct buf cause = { 0 };
    text_add_printable(&cause, last ? last : trial->ending.reason);
    const char *text =
        buf_text(&cause) + (cause.size > CAUSE_LONGEST ? cause.size - CAUSE_LONGEST : 0);
    if (trial->error.code)
        trial->status.fault = message_of(trial->error.message);
    else if (trial->ending.kind == ENDED_INTERRUPTED && !trial->ending.postponed)
        trial->status.fault = message_format(_("its trial did not end"));
    else if (trial->kind == RUNTIME_VM)
        trial->status.fault = message_format(_("VirtualBox has failed its trial: %s"), text);
    else
        trial->status.fault = message_format(
            _("Podman has failed its trial: %s. Mend that, perhaps by installing runc and "
              "slirp4netns, or in /etc/containers"),
            text);
    buf_free(&cause);
}

/* Of several recipes that fail, the first is the one that the user can best make sense of. */
static void judge(struct work *work)
{
    struct runtime_trial *trial = OWNER(work, struct runtime_trial, work);
    struct error ignored;
    struct buf output = { 0 };
    char *log = log_path(trial);
    runtime_of(trial->kind)->conclude(&trial->launch, &trial->ending);
    fs_read_tail(log, OUTPUT_MOST, &output, &ignored);
    struct strings lines = text_lines(buf_text(&output));
    if (!trial->error.code && trial->ending.kind == ENDED_BY_ITSELF && !trial->ending.code)
        take_version(trial, &lines);
    if (*trial->status.version)
        trial->status.fault = (struct message){ 0 };
    else if (!trial->attempt)
        take_fault(trial, &lines);
    trial->status.is_offline = strings_contain(&lines, NO_NETWORK_NOTE);
    bool was_cut_short = trial->ending.kind == ENDED_INTERRUPTED && !trial->ending.postponed;
    trial->has_verdict = *trial->status.version || trial->error.code || was_cut_short ||
                         trial->kind == RUNTIME_VM || trial->attempt + 1 == COUNT(recipes);
    if (trial->has_verdict && trial->kind == RUNTIME_CONTAINER)
        record_verdict(trial);
    clear_away(&trial->launch);
    strings_free(&lines);
    buf_free(&output);
    free(log);
}

static void begin_attempt(struct runtime_trial *trial);

static void on_judged(struct work *work)
{
    struct runtime_trial *trial = OWNER(work, struct runtime_trial, work);
    launch_free(&trial->launch);
    if (trial->has_verdict || trial->is_closing) {
        finish(trial);
    } else {
        trial->attempt++;
        begin_attempt(trial);
    }
}

static void on_script_ended(void *context, struct ending *ending)
{
    struct runtime_trial *trial = context;
    uv_timer_stop(&trial->limit);
    strays_kill(trial->launch.directory);
    trial->ending = *ending;
    trial->child = NULL;
    work_start(trial->run->loop, &trial->work, judge, on_judged);
}

static void on_limit(uv_timer_t *timer)
{
    tree_kill(OWNER(timer, struct runtime_trial, limit)->pid);
}

static void on_script_started(struct work *work)
{
    struct runtime_trial *trial = OWNER(work, struct runtime_trial, work);
    if (!trial->child) {
        work_start(trial->run->loop, &trial->work, judge, on_judged);
        return;
    }
    child_watch(trial->child, trial->run->loop, on_script_ended, trial);
    timer_after(&trial->limit, on_limit, trial->is_closing ? 0 : TRIAL_LIMIT);
}

static void plan_container_script(struct runtime_trial *trial)
{
    struct launch *launch = &trial->launch;
    struct recipe recipe = recipes[trial->attempt];
    recipe.engine = trial->program;
    launch_confine(launch, trial->run);
    container_plan(trial->run, launch, &recipe);
    struct strings *borrowed = &launch->enclosure->order.readable;
    *borrowed = proc_glob(BORROWED);
    for (size_t i = 0; i < borrowed->count; i++)
        strings_add(&launch->words, borrowed->items[i]);
}

static void begin_attempt(struct runtime_trial *trial)
{
    const char *name = trial->kind == RUNTIME_VM ? "vm" : "container";
    struct launch *launch = &trial->launch;
    *launch = (struct launch){ .directory = text_format("gleaner_%s_trial/%s", name, name),
                               .project_directory = text_format("gleaner_%s_trial/project", name),
                               .priority = PRIORITY_UNCHANGED };
    const char *words[] = { "/bin/sh", "-c",
                            trial->kind == RUNTIME_VM ? vm_script : container_script, "trial" };
    for (size_t i = 0; i < COUNT(words); i++)
        strings_add(&launch->words, words[i]);
    if (trial->kind == RUNTIME_VM) {
        strings_add(&launch->words, trial->program);
        vm_runtime.prepare(trial->run, launch);
    } else {
        plan_container_script(trial);
    }
    trial->ending = (struct ending){ 0 };
    trial->error = (struct error){ 0 };
    work_start(trial->run->loop, &trial->work, start_script, on_script_started);
}

static void on_surveyed(struct work *work)
{
    struct runtime_trial *trial = OWNER(work, struct runtime_trial, work);
    if (trial->must_try && !trial->is_closing)
        begin_attempt(trial);
    else
        finish(trial);
}

/* The time of the next survey needs no timer, since the daemon wakes that often anyway. */
static void review(struct runtime_trial *trial)
{
    struct client *client = trial->run->client;
    bool is_allowed = client_allows_runtime(client, trial->kind);
    if (is_allowed != trial->is_allowed || !trial->was_reviewed) {
        client_describe_runtime(client, trial->kind,
                                &(struct runtime_status){ .on_trial = is_allowed });
        trial->is_doubted |= trial->was_reviewed;
        trial->survey_at = 0;
    }
    trial->is_allowed = is_allowed;
    trial->was_reviewed = true;
    if (!is_allowed || trial->is_busy || client->quitting || monotonic_now() < trial->survey_at)
        return;
    trial->must_try = trial->is_doubted || monotonic_now() >= trial->retry_at;
    trial->is_doubted = false;
    trial->is_busy = true;
    trial->survey_at = monotonic_now() + SURVEY_PERIOD;
    work_start(trial->run->loop, &trial->work, survey, on_surveyed);
}

void runtime_trials_review(struct runtime_trials *trials)
{
    review(&trials->container);
    review(&trials->vm);
}

static void refresh(struct runtime_trial *trial)
{
    trial->survey_at = 0;
    trial->is_doubted |= isfinite(trial->retry_at);
}

void runtime_trials_refresh(struct runtime_trials *trials)
{
    refresh(&trials->container);
    refresh(&trials->vm);
}

void runtime_trials_doubt(struct runtime_trials *trials, enum runtime_kind kind)
{
    struct runtime_trial *trial = kind == RUNTIME_VM ? &trials->vm : &trials->container;
    trial->is_doubted = true;
    trial->survey_at = 0;
}

static void open_trial(struct runtime_trial *trial, struct run *run, enum runtime_kind kind)
{
    *trial = (struct runtime_trial){ .run = run, .kind = kind, .retry_at = INFINITY };
    uv_timer_init(run->loop, &trial->limit);
}

struct runtime_trials *runtime_trials_open(struct run *run)
{
    struct runtime_trials *trials = NEW(struct runtime_trials);
    open_trial(&trials->container, run, RUNTIME_CONTAINER);
    open_trial(&trials->vm, run, RUNTIME_VM);
    runtime_trials_review(trials);
    return trials;
}

static void end_trial(struct runtime_trial *trial)
{
    trial->is_closing = true;
    if (uv_is_active((uv_handle_t *)&trial->limit))
        timer_after(&trial->limit, on_limit, 0);
    while (trial->is_busy)
        uv_run(trial->run->loop, UV_RUN_ONCE);
    free(trial->program);
    free(trial->recipe.engine);
}

void runtime_trials_close(struct runtime_trials *trials)
{
    end_trial(&trials->container);
    end_trial(&trials->vm);
    trials->container.limit.data = trials;
    handle_close_and_free(&trials->container.limit);
    uv_close((uv_handle_t *)&trials->vm.limit, NULL);
}
