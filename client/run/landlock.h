/* The rights that Landlock can give to a path. For Linux. */
#pragma once

/* From the kernel's uapi/linux/landlock.h, since the build machine's may be older than the kernel.
 */
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_DIR = 1 << 3,
    MAKE_CHAR = 1 << 6,
    MAKE_BLOCK = 1 << 11,
    REFER = 1 << 13,        /* ABI 2 */
    TRUNCATE = 1 << 14,     /* ABI 3 */
    IOCTL_DEV = 1 << 15,    /* ABI 5 */
    RESOLVE_UNIX = 1 << 16, /* ABI 9 */
};
enum { SCOPE_ABSTRACT_SOCKETS = 1 << 0, SCOPE_SIGNALS = 1 << 1, SCOPES_ABI = 6, SOCKETS_ABI = 9 };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1 };

enum {
    READ = EXECUTE | READ_FILE | READ_DIR,
    WRITE = ((TRUNCATE << 1) - 1) & ~(MAKE_CHAR | MAKE_BLOCK),
    DEVICE = READ_FILE | READ_DIR | WRITE_FILE | TRUNCATE | IOCTL_DEV,
    FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX,
};

struct grant {
    const char *patterns; /* as proc_glob takes them */
    unsigned access;
};

/* What the drivers of GPUs need. The table ends with a zeroed row. */
extern const struct grant gpu_grants[];
