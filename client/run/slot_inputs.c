/* Checks a task's program and input files before and after it runs. */
#include "client/run/slot.h"

#include "lib/os/os.h"

char *slot_file_source(const struct slot_file *file)
{
    char *target = file->is_users ? fs_trusted_target(file->path) : NULL;
    return target ? target : xstrdup(file->path);
}

static bool status_with_permissions(const struct slot_file *file, struct fs_status *status,
                                    struct error *error)
{
    char *source = slot_file_source(file);
    bool found = fs_status(source, status, error), is_linked = !text_equal(source, file->path);
    free(source);
    if (!found)
        return false;
    if (is_linked || status->size < 0 ||
        (status->readable && (status->executable || !file->executable)))
        return true;
    struct error ignored; /* another user's file may be fit for use as it is */
    (file->executable ? fs_make_executable : fs_make_readable)(file->path, &ignored);
    return fs_status(file->path, status, error);
}

static bool is_to_be_read(const struct slot_file *file, const struct fs_status *status,
                          enum check_level level)
{
    if (!file->proof.md5 && !file->proof.signature)
        return false;
    return level == CHECK_ALL || file->checked < 0 ||
           (status->changed != file->checked && (level == CHECK_CHANGED || file->in_program));
}

bool slot_check_inputs(const struct slot_plan *plan, enum check_level level, struct staged *staged,
                       struct error *error)
{
    for (const struct slot_file *file = plan->inputs; file < plan->inputs + plan->input_count;
         file++) {
        struct fs_status status;
        struct hex128 digest;
        struct error mismatch;
        if (!status_with_permissions(file, &status, error))
            return false;
        bool intact =
            status.size >= 0 && (plan->any_size || !file->size || status.size == file->size);
        if (intact && !plan->any_size && is_to_be_read(file, &status, level)) {
            if (!fs_md5(file->path, &digest, error))
                return false;
            if ((intact = proof_check(&file->proof, &digest, &mismatch)))
                *ARRAY_ADD(staged->checked, staged->checked_count) =
                    (struct checked_file){ file->file, status.changed };
        }
        if (!intact) {
            staged->bad = (struct bad_file){ file->file, status.size >= 0 };
            break;
        }
    }
    return true;
}
