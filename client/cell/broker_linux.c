/* The broker answers the commands that a wrapper gives to "podman". It runs some in the cell, and
 * answers the rest itself, so that they cannot fail and cost next to nothing. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/cell/private.h"

/* The seconds for which a command may print nothing. A build may compile in silence. */
enum { PATIENCE = 600, BUILD_PATIENCE = 6 * 3600 };
enum { ENGINE_FAILURE = 125, REASON_LONGEST = 150 };
#define LISTING_LIFE 600.0
#define USAGE_PERIOD 240.0 /* the daemon looks at the disk a little less often */
enum { TURN_PATIENCE = 300, TURN_PAUSE_MS = 100, ENDING_EXAMINED = 4096 };

/* Files in the stores. */
#define DOUBT_MARK "doubted" /* the engine has failed this task once */
#define PRUNED_SIZE "pruned" /* the bytes that the last pruning left */

struct session {
    struct engine engine;
    struct vetting vetting;
    struct buf output;
    bool is_paused;

    /* The last "ps" and its answer, which stand until something happens in the cell. */
    struct strings listing_words;
    struct buf listing;
    double listed_at;
    double usage_noted_at;

    double cpu_time, measured_at; /* at the last "stats" */
};

/* What builds and downloads print when the network or a server is away, or the disk is full. */
static const char *const passing_troubles[] = {
    "dial tcp",
    "dial udp",
    "no such host",
    "network is unreachable",
    "i/o timeout",
    "timed out",
    "handshake timeout",
    "connection refused",
    "connection reset",
    "temporary failure",
    "temporary error",
    "could not resolve",
    "could not connect",
    "name or service not known",
    "bad address",
    "toomanyrequests",
    "bad gateway",
    "service unavailable",
    "no space left on device",
    NULL,
};

static void answer(struct session *session, int status)
{
    broker_answer(session->engine.broker, buf_text(&session->output), status);
}

static void answer_with(struct session *session, const char *text, int status)
{
    broker_answer(session->engine.broker, text, status);
}

static void tell_daemon(const struct session *session, enum cell_verdict verdict,
                        const char *reason)
{
    char digit[] = { (char)('0' + verdict), '\0' };
    words_send_pair(session->engine.broker->control, digit, reason);
}

/* The wrapper throws away the output of a command that fails. */
static void note_failure(const struct session *session, const char *command, const char *text)
{
    dprintf(session->engine.broker->stderr_fd, "podman %s failed:\n%s\n", command, text);
}

/* The end of the line that holds `place`, where an error names its cause. */
static char *line_around(const char *text, const char *place)
{
    const char *end = place + strcspn(place, "\n"), *start = place;
    while (start > text && start[-1] != '\n')
        start--;
    while (end - start > REASON_LONGEST) /* whole words are dropped */
        start += strcspn(start + 1, " \n") + 1;
    start += *start == ' ';
    char *line = xstrndup(start, (size_t)(end - start));
    struct buf printable = { 0 };
    text_add_printable(&printable, line);
    free(line);
    return buf_take(&printable);
}

/* Ends the cell, upon which the shim kills the wrapper. The task starts again later. `place` is
 * where the output names the cause, or NULL for its last line. */
static _Noreturn void leave_for_now(struct session *session, enum cell_verdict verdict,
                                    const char *place)
{
    while (session->output.size && text_is_space(session->output.data[session->output.size - 1]))
        buf_truncate(&session->output, session->output.size - 1);
    const char *text = buf_text(&session->output);
    char *cause = line_around(text, place ? place : text + strlen(text));
    tell_daemon(session, verdict,
                verdict == CELL_WAITS ? M_("its image cannot be built now: %s", cause)
                                      : M_("Podman has failed: %s", cause));
    _exit(EXIT_SUCCESS);
}

static int run(struct session *session, enum store store, const struct strings *words, int patience)
{
    int status = engine_run(&session->engine, store, words, patience, &session->output);
    session->engine.has_news = true;
    if (status != 0)
        note_failure(session, words->items[0], buf_text(&session->output));
    if (status == ENGINE_HUNG) {
        buf_puts(&session->output, "\nthe command was killed, or did not end");
        leave_for_now(session, CELL_DOUBTS, NULL);
    }
    return status;
}

static int run_line(struct session *session, enum store store, const char *line)
{
    struct strings words = { 0 };
    char *copy = xstrdup(line), *rest = copy;
    for (const char *word; (word = strsep(&rest, " \n"));)
        if (*word)
            strings_add(&words, word);
    int status = engine_run(&session->engine, store, &words, PATIENCE, &session->output);
    strings_free(&words);
    free(copy);
    return status;
}

static bool vet(struct session *session, const struct strings *words, struct strings *vetted)
{
    struct error error;
    if (arguments_vet(&session->vetting, words, vetted, &error))
        return true;
    note_failure(session, words->items[0], error.text);
    tell_daemon(session, CELL_REFUSED, error.message);
    answer_with(session, error.text, ENGINE_FAILURE);
    return false;
}

/* A build that was killed leaves working containers, which would keep their layers for good. */
static void remove_remains_of_build(struct session *session)
{
    if (run_line(session, PROJECT_STORE, "--log-level=error ps --all --external --quiet") != 0 ||
        !session->output.size)
        return;
    char *line = text_format("rm --force %s", session->output.data);
    run_line(session, PROJECT_STORE, line);
    free(line);
}

/* Each slot's latest image has a name, and all other layers are a cache. That is dropped whenever
 * the store has doubled. */
static void prune(struct session *session)
{
    struct error ignored;
    const char *store = session->engine.project_store;
    char *path = text_format("%s/" PRUNED_SIZE, store), *noted = proc_read("%s", path);
    double size = fs_tree_size(store), pruned = strtod(noted, NULL);
    if (pruned > 0 && size > 2 * pruned) {
        run_line(session, PROJECT_STORE, "image prune --force");
        size = fs_tree_size(store);
        pruned = 0;
    }
    if (pruned <= 0) {
        char *text = text_format("%.0f", size);
        fs_write(path, text, strlen(text), &ignored);
        free(text);
    }
    free(noted);
    free(path);
}

static void wait_out_passing_trouble(struct session *session)
{
    size_t size = session->output.size;
    const char *ending =
        buf_text(&session->output) + (size > ENDING_EXAMINED ? size - ENDING_EXAMINED : 0);
    for (const char *const *words = passing_troubles; *words; words++) {
        const char *place = strcasestr(ending, *words);
        if (place)
            leave_for_now(session, CELL_WAITS, place);
    }
}

/* A project has one build at a time. That one may be long, or paused, so the others soon give up
 * their CPUs. */
static void await_turn(struct session *session, int lock)
{
    for (int tries = 0; flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == TURN_PATIENCE) {
            tell_daemon(session, CELL_WAITS, M_("another task is building an image"));
            _exit(EXIT_SUCCESS);
        }
        uv_sleep(TURN_PAUSE_MS);
    }
}

/* The wrapper is shown none of the output. It would take any "Error" there for a failure, and after
 * some words it would try the network on a host that the user did not choose. */
static void build(struct session *session, const struct strings *words)
{
    struct strings vetted = { 0 };
    if (!vet(session, words, &vetted))
        return;
    char *path = text_format("%s/" BUILD_LOCK, session->engine.project_store);
    int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    await_turn(session, lock);
    if (fs_size(path) > 0)
        remove_remains_of_build(session);
    bool is_marked = ftruncate(lock, 1) == 0;
    int status = run(session, PROJECT_STORE, &vetted, BUILD_PATIENCE);
    if (is_marked && ftruncate(lock, 0) != 0)
        note_failure(session, "build", path);
    if (status != 0)
        wait_out_passing_trouble(session);
    prune(session);
    close(lock);
    answer_with(session, "", status);
    free(path);
    strings_free(&vetted);
}

/* When the engine cannot make or start a container, either it or the job may be at fault. The first
 * time, the daemon tries the engine and then the task again. The second time it is the job. */
static void run_in_doubt(struct session *session, const struct strings *words)
{
    struct error ignored;
    char *mark = text_format("%s/" DOUBT_MARK, session->engine.task_store);
    int status = run(session, TASK_STORE, words, PATIENCE);
    if (status != 0 && !fs_exists(mark) && fs_write(mark, "", 0, &ignored))
        leave_for_now(session, CELL_DOUBTS, NULL);
    if (status == 0 && text_equal(words->items[0], "start"))
        fs_remove(mark, &ignored);
    answer_with(session, status ? buf_text(&session->output) : "", status);
    free(mark);
}

static void create(struct session *session, const struct strings *words)
{
    struct strings vetted = { 0 };
    if (vet(session, words, &vetted))
        run_in_doubt(session, &vetted);
    strings_free(&vetted);
}

/* A container has a session of its own, to which some kernels give a fair share whatever its
 * priority. See "The autogroup feature" in sched(7). A write that comes too soon after another is
 * refused, and is made at the next call. */
static void lower_session(void *context, int pid)
{
    const int *niceness = context;
    char *path = text_format("/proc/%d/autogroup", pid), *group = proc_read("%s", path);
    const char *number = strrchr(group, ' ');
    int fd = number && getsid(pid) > 0 && strtol(number, NULL, 10) < *niceness
                 ? open(path, O_WRONLY | O_CLOEXEC)
                 : -1;
    if (fd >= 0) {
        dprintf(fd, "%d", *niceness);
        close(fd);
    }
    free(group);
    free(path);
}

static void lower_sessions(void)
{
    int niceness = getpriority(PRIO_PROCESS, 0);
    if (niceness > 0)
        tree_visit(getpid(), lower_session, &niceness);
}

static void start(struct session *session, const struct strings *words)
{
    run_in_doubt(session, words);
    lower_sessions();
}

static bool is_same_command(const struct strings *a, const struct strings *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = text_equal(a->items[i], b->items[i]);
    return same;
}

/* The wrapper knows a live container by Docker's word "running", and kills one that is "Up". */
static void restate(struct buf *out, const char *listing, const char *state)
{
    const char *up = strstr(listing, "|Up");
    buf_truncate(out, 0);
    buf_add(out, listing, up ? (size_t)(up - listing) : strlen(listing));
    if (up)
        buf_printf(out, "|%s%s", state, up + strlen("|Up"));
}

/* The wrapper asks every ten seconds. A container cannot end without its monitor ending too, so
 * the engine is asked only after that. A failure here would fail the task, and is never its own. */
static void list_containers(struct session *session, const struct strings *words)
{
    struct engine *engine = &session->engine;
    if (engine->has_news || !is_same_command(words, &session->listing_words) ||
        monotonic_now() > session->listed_at + LISTING_LIFE) {
        if (run(session, TASK_STORE, words, PATIENCE) != 0)
            leave_for_now(session, CELL_DOUBTS, NULL);
        engine->has_news = false;
        strings_copy(&session->listing_words, words);
        buf_truncate(&session->listing, 0);
        buf_puts(&session->listing, buf_text(&session->output));
        session->listed_at = monotonic_now();
    }
    restate(&session->output, buf_text(&session->listing),
            session->is_paused ? "Paused" : "Running");
    answer(session, 0);
    if (monotonic_now() > session->usage_noted_at + USAGE_PERIOD &&
        !engine->broker->has_spare_ids) {
        usage_note(engine->task_store);
        session->usage_noted_at = monotonic_now();
    }
}

static void list_images(struct session *session, const struct strings *words)
{
    if (run(session, TASK_STORE, words, PATIENCE) != 0)
        leave_for_now(session, CELL_DOUBTS, NULL);
    answer(session, 0);
}

/* From the first process of a PID namespace, this reaches all others in it. */
static void set_paused(struct session *session, bool paused)
{
    if (paused != session->is_paused)
        kill(-1, paused ? SIGSTOP : SIGCONT);
    session->is_paused = paused;
}

static void pause_or_unpause(struct session *session, const struct strings *words)
{
    set_paused(session, text_equal(words->items[0], "pause"));
    answer_with(session, "", 0);
}

static void give_statistics(struct session *session, const struct strings *words)
{
    (void)words;
    double cpu_time = tree_cpu_time(getpid()), now = monotonic_now();
    double load = fmax(cpu_time - session->cpu_time, 0) / (now - session->measured_at);
    session->cpu_time = cpu_time;
    session->measured_at = now;
    buf_truncate(&session->output, 0);
    buf_printf(&session->output, "%.0f%% %.0fKiB / 0B", floor(100 * load),
               tree_footprint(getpid()).memory / 1024);
    answer(session, 0);
    lower_sessions();
}

static void pass_on(struct session *session, const struct strings *words)
{
    set_paused(session, false);
    answer(session, run(session, TASK_STORE, words, PATIENCE));
}

/* The wrapper asks for the log when the job is over, and then writes to the slot, which the job may
 * have given to one of its own users. */
static void give_log(struct session *session, const struct strings *words)
{
    ids_reclaim(".");
    pass_on(session, words);
}

/* The layers stay for the project's next task. */
static void keep_image(struct session *session, const struct strings *words)
{
    (void)words;
    answer_with(session, "", 0);
}

static const struct verb {
    const char *first, *second; /* the words that begin the command */
    void (*serve)(struct session *, const struct strings *);
    bool takes_flags;
} verbs[] = {
    { "build", NULL, build, true },
    { "create", NULL, create, true },
    { "start", NULL, start, false },
    { "ps", NULL, list_containers, true },
    { "images", NULL, list_images, false },
    { "stats", NULL, give_statistics, true },
    { "pause", NULL, pause_or_unpause, false },
    { "unpause", NULL, pause_or_unpause, false },
    { "logs", NULL, give_log, false },
    { "kill", NULL, pass_on, false },
    { "stop", NULL, pass_on, false },
    { "wait", NULL, pass_on, false },
    { "container", "rm", pass_on, false },
    { "image", "rm", keep_image, true },
    { "--version", NULL, pass_on, false },
    { 0 },
};

/* The flags with which "ps" only chooses and prints. Others could change the engine's settings. */
static bool is_listing_flag(const char *word)
{
    static const char *const flags[] = { "--all", "-a", "--filter", "-f", "--format", NULL };
    const char *const *flag = flags;
    while (*flag && !text_equal(*flag, word))
        flag++;
    return *flag;
}

static const char *refused_word(const struct verb *verb, const struct strings *words)
{
    if (!verb->first)
        return words->items[0];
    bool is_listing = verb->serve == list_containers;
    for (size_t i = 1; i < words->count; i++)
        if (*words->items[i] == '-' &&
            (is_listing ? !is_listing_flag(words->items[i]) : !verb->takes_flags))
            return words->items[i];
    return NULL;
}

static void serve(struct session *session, const struct strings *words)
{
    const struct verb *verb = verbs;
    const char *second = words->count > 1 ? words->items[1] : "";
    while (verb->first && !(text_equal(verb->first, words->items[0]) &&
                            (!verb->second || text_equal(verb->second, second))))
        verb++;
    const char *refused = refused_word(verb, words);
    if (!refused) {
        engine_reap(&session->engine);
        verb->serve(session, words);
        return;
    }
    struct error error;
    arguments_refuse(refused, &error);
    tell_daemon(session, CELL_REFUSED, error.message);
    answer_with(session, error.text, ENGINE_FAILURE);
}

void broker_serve(const struct broker *broker)
{
    struct error error;
    struct session session = { .measured_at = monotonic_now(), .usage_noted_at = -INFINITY };
    if (!engine_prepare(&session.engine, broker, &error)) {
        tell_daemon(&session, CELL_DOUBTS, error.message);
        return;
    }
    char *image = text_format("localhost/slot_%s", strrchr(broker->order->slot, '/') + 1);
    session.vetting = (struct vetting){ .order = broker->order,
                                        .network = session.engine.network,
                                        .image = image,
                                        .has_cvmfs = fs_exists("/cvmfs"),
                                        .has_fuse = fs_exists("/dev/fuse") };
    if (text_equal(session.engine.network, "none"))
        dprintf(broker->stderr_fd, NO_NETWORK_NOTE "\n");
    for (struct strings words = { 0 }; words_receive(broker->channel, &words) && words.count;)
        serve(&session, &words);
    free(image);
}
