/* Counts the bytes that a job's own users have closed to the daemon. */
#include <fcntl.h>
#include <linux/capability.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/cell/private.h"

/* Takes up the broker's capabilities, or lays them aside so that it can read only what the daemon
 * can. */
static void use_capabilities(bool yes)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
    if (syscall(SYS_capget, &header, sets) != 0)
        return;
    for (size_t i = 0; i < COUNT(sets); i++)
        sets[i].effective = yes ? sets[i].permitted : 0;
    syscall(SYS_capset, &header, sets);
}

static double closed_bytes(const char *path)
{
    use_capabilities(false);
    double open_bytes = fs_tree_size(path);
    use_capabilities(true);
    return fmax(fs_tree_size(path) - open_bytes, 0);
}

/* The daemon adds up the sizes of files, so a file that has this size and no content tells it. */
static void note(const char *store, const char *name, double bytes)
{
    char *path = text_format("%s/%s", store, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (fd >= 0 && ftruncate(fd, (off_t)bytes) != 0)
        unlink(path);
    close(fd);
    free(path);
}

void usage_note(const char *task_store)
{
    double in_layers = 0;
    char *layers = text_format("%s/storage/overlay", task_store);
    struct strings names = proc_list(layers);
    for (size_t i = 0; i < names.count; i++) {
        char *changes = text_format("%s/%s/diff", layers, names.items[i]);
        in_layers += closed_bytes(changes);
        free(changes);
    }
    note(task_store, CLOSED_IN_SLOT, closed_bytes("."));
    note(task_store, "closed_in_container", in_layers);
    strings_free(&names);
    free(layers);
}
