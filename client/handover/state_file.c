/* Puts an export on the disk, and tells by its seal whether anyone has changed it since. */
#include <inttypes.h>
#include <zlib.h>

#include "client/handover/private.h"
#include "config.h"

#define DRAFT_FILE STATE_FILE "%new"
/* It follows the version, and tells a seal that someone removed from one that was never written. */
#define SEAL_NOTE ", sealed below"
#define SEAL_OPEN "<gleaner_seal>"
#define SEAL_CLOSE "</gleaner_seal>\n"

enum { HEAD_SIZE = 4096, CHUNK_SIZE = 64 << 10 };

/* The lines before the sealed text. They always have the same length. */
static void write_head(FILE *file, const struct seal *seal)
{
    fprintf(file,
            "<client_state>\n<" EXPORT_MARK ">" PACKAGE_VERSION SEAL_NOTE "</" EXPORT_MARK
            ">\n" SEAL_OPEN "%08" PRIx32 " %016" PRIx64 " %d" SEAL_CLOSE,
            seal->checksum, seal->tasks_digest, seal->is_final);
}

/* Reads the first lines, and gives the offset of the sealed text, or 0 if there is no seal. */
static enum state_author read_head(const char *path, struct seal *seal, int64_t *sealed_from)
{
    struct buf head = { 0 };
    struct error unused;
    fs_read_head(path, HEAD_SIZE, &head, &unused);
    const char *text = buf_text(&head);
    char *at = strstr(text, SEAL_OPEN);
    bool is_export = strstr(text, "<" EXPORT_MARK ">") != NULL;
    *seal =
        (struct seal){ .is_final = true, .is_gone = is_export && !at && strstr(text, SEAL_NOTE) };
    *sealed_from = 0;
    if (is_export && at) {
        seal->checksum = (uint32_t)strtoul(at + strlen(SEAL_OPEN), &at, 16);
        seal->tasks_digest = strtoull(at, &at, 16);
        seal->is_final = strtol(at, &at, 10) != 0;
        *sealed_from = at - text + (int64_t)strlen(SEAL_CLOSE);
    }
    buf_free(&head);
    return is_export ? STATE_EXPORTED : STATE_BY_BOINC;
}

static uint32_t checksum_from(const char *path, int64_t offset)
{
    struct error unused;
    uLong checksum = 0;
    FILE *file = fs_open_through_links(path, &unused);
    if (!file)
        return 0;
    unsigned char *chunk = xcalloc(CHUNK_SIZE, 1);
    fs_seek(file, offset);
    for (size_t size = CHUNK_SIZE; size == CHUNK_SIZE;) {
        size = fread(chunk, 1, CHUNK_SIZE, file);
        checksum = crc32_z(checksum, chunk, size);
    }
    free(chunk);
    fclose(file);
    return (uint32_t)checksum;
}

enum state_author state_file_author(const char *path, struct seal *seal)
{
    int64_t sealed_from = 0;
    enum state_author author = read_head(path, seal, &sealed_from);
    bool is_broken = sealed_from && checksum_from(path, sealed_from) != seal->checksum;
    return is_broken || seal->is_gone ? STATE_EDITED : author;
}

double state_file_time(void)
{
    struct seal seal;
    int64_t sealed_from = 0;
    read_head(STATE_FILE, &seal, &sealed_from);
    return seal.is_final ? fs_time(STATE_FILE) : 1;
}

char *state_file_kept_name(const char *path)
{
    char *name = text_format("%s.kept", path);
    for (int n = 2; fs_exists(name); n++) {
        free(name);
        name = text_format("%s.kept%d", path, n);
    }
    return name;
}

char *state_file_keep(const char *path, struct error *error)
{
    char *name = state_file_kept_name(path);
    if (fs_copy_secret(path, name, error) && fs_sync(name, error))
        return name;
    free(name);
    return NULL;
}

bool draft_add(struct draft *draft, const struct buf *text, struct error *error)
{
    if (!draft->file) {
        draft->file = fs_open(DRAFT_FILE, draft->is_secret ? FS_CREATE_PRIVATE : FS_CREATE, error);
        if (!draft->file)
            return false;
        write_head(draft->file, &draft->seal);
    }
    draft->size += (double)text->size;
    draft->seal.checksum =
        (uint32_t)crc32_z(draft->seal.checksum, (const unsigned char *)buf_text(text), text->size);
    return fwrite(buf_text(text), 1, text->size, draft->file) == text->size ||
           error_system(error, ERR_WRITE, DRAFT_FILE);
}

double state_file_last_change(void)
{
    struct fs_status status = { 0 };
    struct error unused;
    fs_status(STATE_FILE, &status, &unused);
    return status.changed;
}

static void keep_any_edit(struct draft *draft)
{
    struct seal seal;
    struct error unused;
    if (draft->file_changed > 0 && state_file_last_change() != draft->file_changed &&
        state_file_author(STATE_FILE, &seal) == STATE_EDITED)
        draft->kept_edit = state_file_keep(STATE_FILE, &unused);
}

/* A reader never finds STATE_FILE missing. With a previous file to keep, the draft passes through
 * NEXT_STATE_FILE, which BOINC tries first, and so replaces any that BOINC left there. */
static bool rename_into_place(const struct draft *draft, struct error *error)
{
    if (!draft->keeps_previous)
        return fs_rename(DRAFT_FILE, STATE_FILE, error);
    return fs_rename(DRAFT_FILE, NEXT_STATE_FILE, error) &&
           (!fs_exists(STATE_FILE) || fs_link(STATE_FILE, PREVIOUS_STATE_FILE, error)) &&
           fs_rename(NEXT_STATE_FILE, STATE_FILE, error);
}

bool draft_install(struct draft *draft, struct error *error)
{
    struct error unused;
    FILE *file = draft->file;
    draft->file = NULL;
    if (!draft->is_secret)
        fs_keep_public(file, STATE_FILE); /* a wallet runs as another user */
    bool sealed = fs_seek(file, 0) || error_system(error, ERR_WRITE, DRAFT_FILE);
    if (sealed)
        write_head(file, &draft->seal);
    bool ok = fs_close(file, DRAFT_FILE, true, sealed ? error : &unused) && sealed;
    if (ok)
        keep_any_edit(draft);
    if (!ok || !rename_into_place(draft, error)) {
        fs_remove(DRAFT_FILE, &unused);
        return false;
    }
    draft->file_changed = state_file_last_change();
    return fs_sync_parent(STATE_FILE, error);
}

void draft_abandon(struct draft *draft)
{
    struct error unused;
    if (!draft->file)
        return;
    fclose(draft->file);
    draft->file = NULL;
    fs_remove(DRAFT_FILE, &unused);
}
