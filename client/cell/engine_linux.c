/* Sets Podman up in a cell, and runs its commands. The host's /etc/containers still applies, under
 * the few settings that are written here. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cell/private.h"

/* This is in memory and new in each cell, so Podman never meets the state of an earlier boot. */
#define RUN "/run/engine"
#define SETTINGS RUN "/home/.config/containers"

enum { OUTPUT_KEPT = 48 << 10 }; /* a report to the server holds little more */

/* Appends a TOML string. */
static void add_quoted(struct buf *out, const char *prefix, const char *text)
{
    char *whole = text_format("%s%s", prefix, text);
    struct buf quoted = { 0 };
    json_text(&quoted, NULL, whole);
    buf_puts(out, quoted.data);
    buf_free(&quoted);
    free(whole);
}

/* Frees the text. */
static bool write_settings(const char *path, struct buf *text, struct error *error)
{
    bool ok = fs_write(path, text->data, text->size, error);
    buf_free(text);
    return ok;
}

/* A task's store holds its container, and reads the images from its project's store. */
static bool write_storage(const struct engine *engine, enum store store, struct error *error)
{
    bool is_tasks = store == TASK_STORE;
    struct buf text = { 0 };
    buf_printf(&text, "[storage]\ndriver = \"%s\"\nrunroot = \"" RUN "/storage%d\"\n",
               engine->broker->order->storage_driver, store);
    static const char *const roots[] = { "graphroot", "rootless_storage_path" };
    for (size_t i = 0; i < COUNT(roots); i++) {
        buf_printf(&text, "%s = ", roots[i]);
        add_quoted(&text, is_tasks ? engine->task_store : engine->project_store, "/storage");
        buf_putc(&text, '\n');
    }
    if (is_tasks) {
        buf_puts(&text, "[storage.options]\nadditionalimagestores = [");
        add_quoted(&text, engine->project_store, "/storage");
        buf_puts(&text, "]\n");
    }
    char *path = text_format(SETTINGS "/storage%d.conf", store);
    bool ok = write_settings(path, &text, error);
    free(path);
    return ok;
}

static void add_helper_directories(struct buf *text, const char *prefix)
{
    const char *prefixes[] = { prefix, "/usr/local", "/usr" };
    buf_puts(text, "helper_binaries_dir = [");
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        add_quoted(text, prefixes[i], "/libexec/podman");
        buf_puts(text, ", ");
        add_quoted(text, prefixes[i], "/lib/podman");
        buf_puts(text, ", ");
    }
    buf_puts(text, "]\n");
}

/* The daemon keeps the limits on the whole cell, so Podman gets no control group and no systemd. */
static bool write_engine_settings(const struct engine *engine, const char *prefix,
                                  struct error *error)
{
    const struct cell_order *order = engine->broker->order;
    struct buf text = { 0 };
    buf_puts(&text, "[containers]\npids_limit = 0\nkeyring = false\nlabel = false\n"
                    "log_driver = \"k8s-file\"\nlog_size_max = 16000000\n"
                    "[engine]\ncgroup_manager = \"cgroupfs\"\nevents_logger = \"none\"\n");
    if (order->oci_runtime)
        buf_printf(&text, "runtime = \"%s\"\n", order->oci_runtime);
    add_helper_directories(&text, prefix);
    if (!text_equal(engine->network, "none"))
        buf_printf(&text, "[network]\ndefault_rootless_network_cmd = \"%s\"\n", engine->network);
    return write_settings(SETTINGS "/containers.conf", &text, error);
}

/* Jobs name their base images as Docker does, with no registry. */
static bool write_registries(const char *prefix, struct error *error)
{
    static const char text[] = "unqualified-search-registries = [\"docker.io\"]\n";
    char *policy = text_format("%s/etc/containers/policy.json", prefix);
    bool ok = fs_write(SETTINGS "/registries.conf.d/gleaner.conf", text, strlen(text), error) &&
              (fs_exists("/etc/containers/policy.json") || !fs_exists(policy) ||
               fs_copy(policy, SETTINGS "/policy.json", error));
    free(policy);
    return ok;
}

/* Both programs give a container a network of its own, from which the host's loopback cannot be
 * reached. */
static const char *choose_network(void)
{
    static const char *const programs[] = { "slirp4netns", "pasta" };
    for (size_t i = 0; access("/dev/net/tun", R_OK | W_OK) == 0 && i < COUNT(programs); i++) {
        char *path = program_find(programs[i]);
        bool is_installed = path;
        free(path);
        if (is_installed)
            return programs[i];
    }
    return "none";
}

/* The last three are what "podman unshare" sets: they tell Podman that it is in a user namespace
 * already, and for whom. */
static void make_environment(struct engine *engine)
{
    const struct broker *broker = engine->broker;
    struct strings *environment = &engine->environment;
    strings_copy(environment, &broker->order->environment);
    strings_add(environment, "HOME=" RUN "/home");
    strings_add(environment, "_CONTAINERS_USERNS_CONFIGURED=done");
    *ARRAY_ADD(environment->items, environment->count) =
        text_format("_CONTAINERS_ROOTLESS_UID=%u", broker->user);
    *ARRAY_ADD(environment->items, environment->count) =
        text_format("_CONTAINERS_ROOTLESS_GID=%u", broker->group);
}

bool engine_prepare(struct engine *engine, const struct broker *broker, struct error *error)
{
    const struct cell_order *order = broker->order;
    *engine = (struct engine){
        .broker = broker,
        .task_store = text_format("%s/" STORES "/%s", order->directory, order->slot),
        .project_store = text_format("%s/" STORES "/%s", order->directory, order->project),
        .network = choose_network(),
    };
    make_environment(engine);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);

    /* Podman may have been installed with its helpers, in a place of their own. */
    char *programs = fs_parent(order->engine), *prefix = fs_parent(programs);
    char *images = text_format("%s/storage", engine->project_store);
    bool ok = write_engine_settings(engine, prefix, error) && write_registries(prefix, error) &&
              write_storage(engine, TASK_STORE, error) &&
              write_storage(engine, PROJECT_STORE, error) && fs_make_writable(images, error);
    mkdir(RUN "/0", 0700);
    mkdir(RUN "/1", 0700);
    free(images);
    free(prefix);
    free(programs);
    return ok;
}

void engine_reap(struct engine *engine)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        engine->has_news = true;
}

/* Time is counted in waits of a second, so that it stands still while the cell is paused. */
static int await_command(int pid, int output, int patience)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    int status = 0;
    off_t printed = 0;
    for (int silence = 0; waitpid(pid, &status, WNOHANG) == 0;) {
        if (sigtimedwait(&children, NULL, &(struct timespec){ .tv_sec = 1 }) < 0 && errno == EAGAIN)
            silence++;
        off_t size = lseek(output, 0, SEEK_END);
        silence = size == printed ? silence : 0;
        printed = size;
        if (silence >= patience)
            return ENGINE_HUNG;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : ENGINE_HUNG;
}

/* The output goes to a file, since the helpers that Podman leaves running would hold a pipe
 * open. */
int engine_run(struct engine *engine, enum store store, const struct strings *words, int patience,
               struct buf *output)
{
    struct error error;
    struct strings command = { 0 }, environment = { 0 };
    strings_add(&command, engine->broker->order->engine);
    for (size_t i = 0; i < words->count; i++)
        strings_add(&command, words->items[i]);
    strings_copy(&environment, &engine->environment);
    *ARRAY_ADD(environment.items, environment.count) =
        text_format("CONTAINERS_STORAGE_CONF=" SETTINGS "/storage%d.conf", store);
    *ARRAY_ADD(environment.items, environment.count) =
        text_format("XDG_RUNTIME_DIR=" RUN "/%d", store);

    char *path = text_format("%s/output", engine->task_store);
    FILE *file = fs_open(path, FS_CREATE, &error);
    int pid = file ? broker_spawn(&command, &environment, fileno(file), false) : -1;
    int status = pid > 0 ? await_command(pid, fileno(file), patience) : ENGINE_HUNG;
    buf_truncate(output, 0);
    if (file) {
        fs_read_tail(path, OUTPUT_KEPT, output, &error);
        fclose(file);
    }
    for (size_t i = 0; i < output->size; i++)
        output->data[i] = (char)(output->data[i] ? output->data[i] : ' ');
    free(path);
    strings_free(&environment);
    strings_free(&command);
    return status;
}
