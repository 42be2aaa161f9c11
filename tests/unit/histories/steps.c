/* What a history is made of. Its text is a seed and then steps, as in "7; wait 600; shortage 200".
 */
#include <math.h>

#include "tests/unit/histories/world.h"

static struct project *some_project(const struct world *world, int number)
{
    return client_project(world->client, (size_t)number % client_project_count(world->client));
}

static struct task *some_task(const struct world *world, int number)
{
    return task_numbered(world, world->stage->jobs_made - number % 8);
}

static void let_time_pass(struct world *world, int seconds, int unused)
{
    (void)unused;
    world_live(world, seconds);
}

static void begin_trouble(struct world *world, int seconds, int trouble)
{
    world->until[trouble] = world->now + seconds;
}

static void send_odd_task(struct world *world, int unused, int nature)
{
    (void)unused;
    world->next_nature = (enum nature)nature;
}

static void crash(struct world *world, int seconds_off, int unused)
{
    (void)unused;
    world->now += seconds_off;
    world_boot(world);
}

/* The daemon would find its spare copy of the sequence numbers newer, and go by that. */
static void roll_back(struct world *world, int commits, int unused)
{
    (void)unused;
    store_roll_back(world, commits);
    world_boot(world);
    client_note_lost_state(world->client);
    memset(world->seqnos, 0, sizeof world->seqnos);
    for (int number = 1; number <= world->stage->jobs_made; number++)
        world->tasks[number].mishaps += task_numbered(world, number) != NULL;
}

static void set_clock(struct world *world, int hours, int sign)
{
    world->clock_error += sign * hours * HOUR;
    client_note_clock_step(world->client, sign * hours * HOUR);
}

static void set_clock_while_off(struct world *world, int hours, int sign)
{
    world->clock_error += sign * hours * HOUR;
    world_boot(world);
}

static void kill_app(struct world *world, int number, int unused)
{
    (void)unused;
    struct pending *run =
        world->pending_count ? &world->pending[(size_t)number % world->pending_count] : NULL;
    if (run && run->request.kind == START) {
        run->killed = true;
        run->due = world->now;
    }
}

static void spoil_slot(struct world *world, int slot, int stuck)
{
    if (stuck)
        world->slots[slot].stuck = true;
    else
        world->slots[slot] = (struct true_slot){ 0 };
}

static void spoil_input(struct world *world, int number, int state)
{
    enum input_state *input = &world->inputs[number / INPUTS % world->projects][number % INPUTS];
    *input = *input == ABSENT ? ABSENT : (enum input_state)state;
}

static void suspend_task(struct world *world, int number, int suspended)
{
    if (some_task(world, number))
        command_suspend_task(world->client, some_task(world, number), suspended);
}

static void abort_task(struct world *world, int number, int unused)
{
    (void)unused;
    struct task *task = some_task(world, number);
    if (task) {
        world->tasks[task_number(task->name)].excused = true;
        command_abort_task(world->client, task);
    }
}

static void suspend_project(struct world *world, int number, int suspended)
{
    command_suspend_project(world->client, some_project(world, number), suspended);
}

static void no_new_work(struct world *world, int number, int none)
{
    command_no_new_work(world->client, some_project(world, number), none);
}

static void update(struct world *world, int number, int reset)
{
    struct project *project = some_project(world, number);
    INDEX_EACH (task, &project->tasks, struct task)
        world->tasks[task_number(task->name)].excused |= reset;
    (reset ? command_reset : command_update)(world->client, project);
}

static void snooze(struct world *world, int seconds, int activity)
{
    command_set_mode(world->client, (enum activity)activity, MODE_NEVER, seconds + 1);
}

static const struct {
    const char *name;
    void (*take)(struct world *, int number, int variant);
    int variant;
    int most, weight; /* of its number, and among the steps */
} kinds[] = {
    { "wait", let_time_pass, 0, 4 * 3600, 30 },
    { "shortage", begin_trouble, SHORTAGE, 7200, 3 },
    { "disk-full", begin_trouble, DISK_FULL, 7200, 2 },
    { "read-only", begin_trouble, READ_ONLY, 7200, 2 },
    { "store-down", begin_trouble, STORE_DOWN, 7200, 2 },
    { "offline", begin_trouble, OFFLINE, 7200, 2 },
    { "lose-replies", begin_trouble, LOSSY, 7200, 2 },
    { "busy-host", begin_trouble, BUSY_HOST, 7200, 1 },
    { "little-memory", begin_trouble, LITTLE_MEMORY, 7200, 1 },
    { "send-crashing", send_odd_task, CRASHES, 1, 1 },
    { "send-oversized", send_odd_task, DECLARES_TOO_MUCH, 1, 2 },
    { "send-hog", send_odd_task, USES_TOO_MUCH, 1, 2 },
    { "crash", crash, 0, 7200, 5 },
    { "roll-back", roll_back, 0, 30, 3 },
    { "clock-ahead", set_clock, 1, 40 * 24, 1 },
    { "clock-back", set_clock, -1, 40 * 24, 1 },
    { "boot-ahead", set_clock_while_off, 1, 40 * 24, 1 },
    { "boot-back", set_clock_while_off, -1, 40 * 24, 1 },
    { "kill-app", kill_app, 0, 8, 2 },
    { "delete-slot", spoil_slot, 0, 4, 1 },
    { "jam-slot", spoil_slot, 1, 4, 1 },
    { "delete-input", spoil_input, ABSENT, 8, 1 },
    { "damage-input", spoil_input, DAMAGED, 8, 1 },
    { "suspend-task", suspend_task, true, 8, 1 },
    { "resume-task", suspend_task, false, 8, 1 },
    { "abort-task", abort_task, 0, 8, 1 },
    { "suspend-project", suspend_project, true, 2, 1 },
    { "resume-project", suspend_project, false, 2, 2 },
    { "no-new-work", no_new_work, true, 2, 1 },
    { "allow-work", no_new_work, false, 2, 2 },
    { "update", update, false, 2, 2 },
    { "reset", update, true, 2, 1 },
    { "snooze", snooze, ACTIVITY_TASKS, 3600, 1 },
    { "snooze-gpu", snooze, ACTIVITY_GPU, 3600, 1 },
    { "snooze-network", snooze, ACTIVITY_NETWORK, 3600, 1 },
};

/* Small numbers are as likely as large ones, so that steps also fall within a commit or a start. */
struct script script_make(uint64_t seed)
{
    struct rng rng = { ~seed };
    struct script script = { seed, .count = 1 + rng_next(&rng) % 40 };
    int weights = 0;
    for (size_t i = 0; i < COUNT(kinds); i++)
        weights += kinds[i].weight;
    for (struct step *step = script.steps; step < script.steps + script.count; step++) {
        for (int lot = (int)(rng_next(&rng) % (uint64_t)weights);
             (lot -= kinds[step->kind].weight) >= 0;)
            step->kind++;
        double most = kinds[step->kind].most;
        step->number = (int)(rng_next(&rng) % 2 ? rng_between(&rng, 0, most)
                                                : pow(most, rng_between(&rng, 0, 1)));
    }
    return script;
}

bool script_parse(const char *text, struct script *script)
{
    char *rest = NULL;
    *script = (struct script){ strtoull(text, &rest, 10) };
    while (*(rest += strspn(rest, "; ")) && script->count < COUNT(script->steps)) {
        struct step *step = &script->steps[script->count++];
        size_t length = strcspn(rest, " ");
        while (strlen(kinds[step->kind].name) != length ||
               !text_starts(rest, kinds[step->kind].name))
            if (++step->kind == COUNT(kinds))
                return false;
        step->number = (int)strtol(rest + length, &rest, 10);
    }
    return !*rest;
}

char *script_text(const struct script *script)
{
    struct buf text = { 0 };
    buf_printf(&text, "%llu", (unsigned long long)script->seed);
    for (const struct step *step = script->steps; step < script->steps + script->count; step++)
        buf_printf(&text, "; %s %d", kinds[step->kind].name, step->number);
    return buf_take(&text);
}

char *script_play(const struct script *script, uv_loop_t *loop)
{
    struct world *world = world_new(script->seed, loop);
    for (const struct step *step = script->steps; step < script->steps + script->count; step++) {
        log_say(world->client->log, LOG_INFO, NULL, "-- %s %d", kinds[step->kind].name,
                step->number);
        kinds[step->kind].take(world, step->number, kinds[step->kind].variant);
    }
    world_calm_down_and_audit(world);
    char *violation = *world->violation ? xstrdup(world->violation) : NULL;
    world_free(world);
    return violation;
}

void script_shorten(struct script *script)
{
    for (size_t before = SIZE_MAX; script->count < before;) {
        before = script->count;
        for (size_t i = script->count; i-- > 0;) {
            struct script shorter = *script;
            memmove(&shorter.steps[i], &shorter.steps[i + 1],
                    (--shorter.count - i) * sizeof *shorter.steps);
            char *violation = script_play(&shorter, NULL);
            if (violation)
                *script = shorter;
            free(violation);
        }
    }
}
