/* The shared segment on Windows: a file mapping named "shm_" + <comm_obj_name>. An app looks for
 * it first in the global namespace, and then in that of its session, which is also the client's. */
#include <stdatomic.h>

#include "lib/boinc/channel.h"
#include "lib/os/os.h"

enum { INIT_DATA_HEAD = 64 << 10 };

struct segment {
    HANDLE mapping;
    char *memory;
};

bool segment_needs_key(bool before_api_6)
{
    (void)before_api_6;
    return true;
}

/* Takes over the handle, which may be NULL after a failure. */
static struct segment *attach(HANDLE mapping, const char *name, struct error *error)
{
    char *memory = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, SEGMENT_SIZE) : NULL;
    if (!memory) {
        error_windows(error, ERR_WRITE, name);
        if (mapping)
            CloseHandle(mapping);
        return NULL;
    }
    struct segment *segment = NEW(struct segment);
    *segment = (struct segment){ mapping, memory };
    return segment;
}

/* By default, an object that an administrator creates is open to the Administrators group, and
 * apps are not in it. So the mapping gets an access list of its own. */
struct segment *segment_create(const char *slot_path, int key, struct error *error)
{
    (void)slot_path;
    char name[64];
    snprintf(name, sizeof name, "shm_" SEGMENT_NAME, key);
    struct own_acl acl;
    SECURITY_DESCRIPTOR descriptor;
    InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION);
    SetSecurityDescriptorDacl(&descriptor, TRUE, own_acl_make(&acl), FALSE);
    SECURITY_ATTRIBUTES security = { sizeof security, &descriptor, FALSE };
    HANDLE mapping =
        CreateFileMappingA(INVALID_HANDLE_VALUE, &security, PAGE_READWRITE, 0, SEGMENT_SIZE, name);
    if (mapping && GetLastError() == ERROR_ALREADY_EXISTS) { /* another process could read it */
        error_windows(error, ERR_WRITE, name);
        CloseHandle(mapping);
        return NULL;
    }
    return attach(mapping, name, error);
}

/* The name comes from init_data.xml. An app can write to that file, so only the key is taken
 * from it. */
static HANDLE open_mapping(const char *slot_path, DWORD rights, struct error *error)
{
    static const char start[] = "<comm_obj_name>boinc_";
    struct buf text = { 0 };
    char *path = text_format("%s/init_data.xml", slot_path), name[64];
    fs_read_head(path, INIT_DATA_HEAD, &text, error);
    const char *found = strstr(buf_text(&text), start);
    int key = found ? (int)strtol(found + strlen(start), NULL, 10) : -1;
    snprintf(name, sizeof name, "Global\\shm_" SEGMENT_NAME, key);
    buf_free(&text);
    free(path);
    HANDLE mapping = OpenFileMappingA(rights, FALSE, name);
    return mapping ? mapping : OpenFileMappingA(rights, FALSE, strchr(name, '\\') + 1);
}

struct segment *segment_open(const char *slot_path, struct error *error)
{
    return attach(open_mapping(slot_path, FILE_MAP_WRITE, error), slot_path, error);
}

bool segment_admit(const char *slot_path, void *sid, struct error *error)
{
    struct error ignored;
    HANDLE mapping = open_mapping(slot_path, READ_CONTROL | WRITE_DAC, &ignored);
    if (!mapping)
        return GetLastError() == ERROR_FILE_NOT_FOUND || error_windows(error, ERR_WRITE, slot_path);
    struct app_rule rule = { .sid = sid, .rights = FILE_MAP_ALL_ACCESS };
    DWORD failure = app_rule_apply_to_object(&rule, mapping);
    CloseHandle(mapping);
    SetLastError(failure);
    return !failure || error_windows(error, ERR_WRITE, slot_path);
}

void segment_close(struct segment *segment)
{
    if (segment) {
        UnmapViewOfFile(segment->memory);
        CloseHandle(segment->mapping);
    }
    free(segment);
}

bool segment_get(const struct segment *segment, void *out, size_t size, size_t at)
{
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(out, segment->memory + at, size);
    return true;
}

bool segment_put(struct segment *segment, const void *data, size_t size, size_t at)
{
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(segment->memory + at, data, size);
    return true;
}
