#include "tests/unit/policy/sketch.h"

#include "lib/os/os.h"

#define CPU_FLOPS 1e9

struct sketch *sketch_new(int cpus, int gpus, double memory)
{
    struct sketch *sketch = NEW(struct sketch);
    *sketch = (struct sketch){ .directory = scratch_directory(), .conditions.seed = 1 };
    buf_printf(&sketch->state,
               "<client_state>\n<host_info><p_ncpus>%d</p_ncpus><p_fpops>%f</p_fpops>"
               "<m_nbytes>%f</m_nbytes><coprocs><coproc_cuda><count>%d</count>"
               "<peak_flops>%f</peak_flops></coproc_cuda></coprocs></host_info>\n",
               cpus, CPU_FLOPS, memory, gpus, 50 * CPU_FLOPS);
    return sketch;
}

void sketch_free(struct sketch *sketch)
{
    world_free(&sketch->world);
    scenario_free(&sketch->scenario);
    strings_free(&sketch->source.changes);
    buf_free(&sketch->state);
    free(sketch);
}

void sketch_project(struct sketch *sketch, const char *name, double share, const char *tags)
{
    buf_printf(&sketch->state,
               "<project><master_url>http://%s/</master_url><project_name>%s</project_name>"
               "<resource_share>%f</resource_share><dont_use_dcf/>%s</project>\n",
               name, name, share, tags);
}

void sketch_app(struct sketch *sketch, const char *name, double seconds, double cpus, double gpus,
                const char *tags)
{
    buf_printf(&sketch->state,
               "<app><name>%s</name><fpops_est>%f</fpops_est>%s</app>\n<app_version><app_name>%s"
               "</app_name><avg_ncpus>%f</avg_ncpus><flops>%f</flops>",
               name, seconds * CPU_FLOPS, tags, name, cpus, CPU_FLOPS);
    if (gpus > 0)
        buf_printf(&sketch->state, "<coproc><type>NVIDIA</type><count>%f</count></coproc>", gpus);
    buf_puts(&sketch->state, "</app_version>\n");
}

void sketch_job(struct sketch *sketch, const char *app, double seconds, double deadline)
{
    int number = ++sketch->jobs;
    buf_printf(&sketch->state,
               "<workunit><name>j%d</name><app_name>%s</app_name><rsc_fpops_est>%f</rsc_fpops_est>"
               "</workunit>\n<result><name>j%d</name><wu_name>j%d</wu_name><received_time>1"
               "</received_time><report_deadline>%f</report_deadline></result>\n",
               number, app, seconds * CPU_FLOPS, number, number, 1 + deadline);
}

void sketch_file(struct sketch *sketch, const char *name, const char *text)
{
    struct error error;
    char *path = text_format("%s/%s", sketch->directory.path, name);
    ck_assert_msg(fs_write(path, text, strlen(text), &error), "%s", error.text);
    free(path);
}

void sketch_set(struct sketch *sketch, const char *format, ...)
{
    struct buf change = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&change, format, args);
    va_end(args);
    strings_add(&sketch->source.changes, change.data);
    buf_free(&change);
}

static void observe(void *context, const struct world *world, double until)
{
    (void)until;
    struct sketch *sketch = context;
    check_invariants(world);
    if (sketch->watch)
        sketch->watch(sketch, world);
}

struct figures sketch_run(struct sketch *sketch, double seconds)
{
    struct error error, unused;
    buf_puts(&sketch->state, "</client_state>\n");
    sketch_file(sketch, "client_state.xml", sketch->state.data);
    char *prefix = text_format("%s/", sketch->directory.path);
    sketch->source.prefix = sketch->source.log_prefix = prefix;
    bool loaded =
        scenario_load(&sketch->scenario, &sketch->source, sketch->conditions.seed, &error);
    fs_remove(sketch->directory.path, &unused);
    free(prefix);
    ck_assert_msg(loaded, "%s", error.text);
    sketch->conditions.duration = seconds;
    sketch->conditions.observe = observe;
    sketch->conditions.context = sketch;
    world_run(&sketch->world, &sketch->scenario, &sketch->conditions);
    return figures_of(&sketch->world);
}

double sketch_part(const struct sketch *sketch, size_t project, int resource)
{
    const struct world *world = &sketch->world;
    return world->sites[project].tally.used[resource] /
           (world->available[resource] * world->client->workload.resources[resource].count);
}
