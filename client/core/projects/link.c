/* Resolves the names by which records read from XML refer to each other, and refuses unsafe
 * ones. */
#include "client/core/core.h"

enum { TASKS_PER_WORKUNIT_MOST = 16, TEXT_LONGEST = 128 << 10 };

bool file_name_check(const char *name, struct error *error)
{
    return file_name_is_safe(name) ||
           error_set(error, ERR_FILE_NAME, _("\"%.200s\" is not a safe file name"),
                     text_or_empty(name));
}

static bool link_files(const struct project *project, struct file_refs *refs, struct error *error)
{
    for (size_t i = 0; i < refs->count; i++) {
        struct file_ref *ref = &refs->items[i];
        if (!file_name_check(ref->file_name, error) ||
            (ref->open_name && !file_name_check(ref->open_name, error)))
            return false;
        ref->file = INDEX_FIND(&project->files, ref->file_name, struct file);
        if (!ref->file)
            return error_set(error, ERR_NOT_FOUND, _("its file %s is not described"),
                             ref->file_name);
        if (ref->file->newer) {
            text_set(&ref->open_name, ref->open_name ? ref->open_name : ref->file_name);
            ref->file = ref->file->newer;
        }
        text_set(&ref->file_name, NULL);
    }
    return true;
}

/* Limits the length of a record's texts, which each task copies. No system could pass a longer one
 * to a program as an argument. */
static bool is_short(const struct field *fields, const void *record, struct error *error)
{
    for (const struct field *field = fields; field->name; field++)
        if (field->type == FIELD_TEXT &&
            strlen(text_or_empty(FIELD_VALUE(char *, field, record))) > TEXT_LONGEST)
            return error_set(error, ERR_TOO_BIG, _("its %s is longer than %d kB"), field->name,
                             TEXT_LONGEST >> 10);
    return true;
}

bool version_link(const struct project *project, struct version *version, struct error *error)
{
    version->app = INDEX_FIND(&project->apps, version->app_name, struct app);
    if (!version->app)
        return error_set(error, ERR_NOT_FOUND, _("its app is not described"));
    return is_short(version_fields, version, error) &&
           (!version->file_prefix || file_name_check(version->file_prefix, error)) &&
           link_files(project, &version->files, error);
}

static void copy_workunit(struct workunit *to, const struct workunit *from)
{
    fields_copy(workunit_fields, EVERYWHERE, to, from);
    text_set(&to->plan_class, from->plan_class); /* it is in no view */
    if (from->terms)
        fields_copy(version_fields, EVERYWHERE, to->terms = version_new(), from->terms);
    for (size_t i = 0; i < from->inputs.count; i++)
        fields_copy(file_ref_fields, EVERYWHERE, ARRAY_ADD(to->inputs.items, to->inputs.count),
                    &from->inputs.items[i]);
}

/* A task that names no version is for the newest. */
static struct version *newest_version(const struct project *project, const char *app_name,
                                      const char *platform, const char *plan_class)
{
    struct version *newest = NULL;
    LIST_EACH (version, &project->versions, struct version, link)
        if (version_is_offered(version) && text_equal(version->app_name, app_name) &&
            text_equal(version->platform, platform) &&
            text_equal(version->plan_class, plan_class) &&
            (!newest || version->version_num > newest->version_num))
            newest = version;
    return newest;
}

bool task_link(struct project *project, const struct reply *reply,
               const struct offered_task *offered, const char *platform, struct error *error)
{
    struct task *task = offered->task;
    struct offered_workunit *source =
        INDEX_FIND(&reply->workunits, task->workunit.name, struct offered_workunit);
    if (!source)
        return error_set(error, ERR_NOT_FOUND, _("its workunit is not described"));
    /* Each task gets a copy, so without a limit a small reply could fill the memory. */
    if (++source->uses > TASKS_PER_WORKUNIT_MOST)
        return error_set(error, ERR_TOO_BIG, _("its workunit has more than %d tasks"),
                         TASKS_PER_WORKUNIT_MOST);
    if (!is_short(workunit_fields, &source->workunit, error) ||
        (source->workunit.terms && !is_short(version_fields, source->workunit.terms, error)))
        return false;
    copy_workunit(&task->workunit, &source->workunit);
    task->project = project;
    task->version = project_version(project, task->workunit.app_name, platform,
                                    offered->version_num, offered->plan_class);
    if (!task->version && !offered->version_num)
        task->version =
            newest_version(project, task->workunit.app_name, platform, offered->plan_class);
    if (!task->version)
        return error_set(error, ERR_NOT_FOUND, _("there is no usable version %d of app %s"),
                         offered->version_num, text_or_empty(task->workunit.app_name));
    return link_files(project, &task->workunit.inputs, error) &&
           link_files(project, &task->outputs, error);
}
