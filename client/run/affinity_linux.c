#include "client/run/affinity.h"

#include <sched.h>

#include "lib/os/os.h"

struct move {
    cpu_set_t from, to;
};

static cpu_set_t system_set(const struct processor_set *set)
{
    cpu_set_t converted;
    CPU_ZERO(&converted);
    for (int number = 0; number < PROCESSORS_MAX; number++)
        if (processor_set_has(set, number))
            CPU_SET((size_t)number, &converted);
    return converted;
}

/* A thread or a process that starts later inherits its parent's processors. */
static void move_process(void *context, int pid)
{
    const struct move *move = context;
    char *directory = text_format("/proc/%d/task", pid);
    struct strings threads = sysfs_list(directory);
    for (size_t i = 0; i < threads.count; i++) {
        pid_t thread = (pid_t)strtol(threads.items[i], NULL, 10);
        cpu_set_t now;
        if (thread > 0 && sched_getaffinity(thread, sizeof now, &now) == 0 &&
            CPU_EQUAL(&now, &move->from))
            sched_setaffinity(thread, sizeof move->to, &move->to);
    }
    strings_free(&threads);
    free(directory);
}

/* The second pass finds the threads that an app started during the first. */
void affinity_move(void *self, struct task *task, const struct processor_set *from,
                   const struct processor_set *to)
{
    (void)self;
    struct move move = { system_set(from), system_set(to) };
    for (int pass = 0; pass < 2 && task->process; pass++)
        tree_visit(task->pid, move_process, &move);
}
