/* Finds out whether the apps of the other word size would run: 32-bit ones on a 64-bit system, and
 * the reverse. They need their loader and C library, a kernel that takes them, and a CPU that still
 * has their instructions, which many 64-bit ARM cores do not. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/host/cpuinfo.h"
#include "client/host/platform_name.h"
#include "lib/os/os.h"

enum { SMALL_PAGE = 4096 };

static const struct {
    const char *own, *other;
    const char *loader, *emulator; /* of the other */
    bool needs_small_pages;        /* which its linker assumes. A Raspberry Pi 5 has larger ones */
} pairs[] = {
    { X86_64_LINUX, X86_32_LINUX, "/lib/ld-linux.so.2", "qemu-i386", false },
    { X86_32_LINUX, X86_64_LINUX, "/lib64/ld-linux-x86-64.so.2", "qemu-x86_64", false },
    { ARM_64_LINUX, ARM_32_LINUX, "/lib/ld-linux-armhf.so.3", "qemu-arm", true },
    { ARM_32_LINUX, ARM_64_LINUX, "/lib/ld-linux-aarch64.so.1", "qemu-aarch64", false },
};

/* Every version of the loader takes --verify, and its verdict does not matter. The status 127 is
 * how some C libraries report a failed exec. */
static bool starts_and_exits(const char *program)
{
    char *words[] = { (char *)program, "--verify", (char *)program, NULL },
         *environment[] = { NULL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t pid = 0;
    int status = 0;
    bool started = posix_spawn(&pid, program, &actions, NULL, words, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return started && waitpid(pid, &status, 0) == pid && WIFEXITED(status) &&
           WEXITSTATUS(status) != 127;
}

/* Under an emulator, apps would be too slow for their deadlines. */
bool platform_runs_natively(const char *loader, const char *emulator)
{
    char *entry = sysfs_read("/proc/sys/fs/binfmt_misc/%s", emulator);
    bool emulated = text_starts(entry, "enabled");
    free(entry);
    return !emulated && fs_exists(loader) && starts_and_exits(loader);
}

void platforms_list(struct strings *platforms)
{
    strings_add(platforms, OWN_PLATFORM);
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (text_equal(pairs[i].own, OWN_PLATFORM) &&
            (!pairs[i].needs_small_pages || sysconf(_SC_PAGESIZE) == SMALL_PAGE) &&
            platform_runs_natively(pairs[i].loader, pairs[i].emulator))
            strings_add(platforms, pairs[i].other);
}
