#include "demo/project/project.h"

#include <inttypes.h>

#include "demo/project/pages.h"
#include "lib/os/os.h"

enum { PROGRAM_LIMIT = 64 << 20 };

static bool load_program(struct project *project, enum system system, enum kind kind,
                         const char *directory, struct error *error)
{
    struct program *program = &project->programs[system][kind];
    program->name =
        text_format("%s%s", sciences[kind].program, system == SYSTEM_WINDOWS ? ".exe" : "");
    if (!directory)
        return true;
    char *path = text_format("%s/%s", directory, program->name);
    bool loaded = fs_read(path, PROGRAM_LIMIT, &program->bytes, error);
    free(path);
    if (loaded)
        program->signature = keys_sign(&project->keys, &program->bytes);
    /* The OpenCL app is built only where OpenCL's headers are, and the container app for Linux. */
    return loaded || (kind >= KIND_OPENCL && error->code == ERR_NOT_FOUND);
}

static void add_job(struct project *project, enum kind kind, unsigned number,
                    const struct batch *batch)
{
    unsigned problem = batch->problems ? number % (unsigned)batch->problems : number;
    struct job *job = ARRAY_ADD(project->jobs, project->job_count);
    job->name = text_format("%s_%u", sciences[kind].name, number + 1);
    job->kind = kind;
    job->problem =
        sciences[kind].pose(problem, batch->size * (kind == KIND_CUDA ? batch->cuda_size : 1));
    job->input_owner = project->jobs[project->first_jobs[kind] + problem].name;
    buf_printf(&job->input, "%" PRIu64 " %" PRIu64 "\n", job->problem.first, job->problem.size);
}

static void make_ballast(struct project *project, size_t size)
{
    enum { PART = 1 << 20 };
    for (size_t left = size, part; (part = left < PART ? left : PART); left -= part) {
        random_bytes(buf_reserve(&project->ballast, left), part);
        project->ballast.size += part;
    }
    project->ballast_md5 = md5_of(project->ballast.data, size);
}

struct project *project_open(const struct batch *batch, const char *const programs[SYSTEMS],
                             int port, struct error *error)
{
    struct project *project = NEW(struct project);
    project->name = PROJECT_NAME;
    project->pause = batch->pause;
    make_ballast(project, (size_t)(batch->ballast_mb * 1e6));
    account_add(project, NULL, NULL, "Volunteer");
    bool ok = keys_make(&project->keys, error);
    for (enum kind kind = 0; ok && kind < KINDS; kind++) {
        for (enum system system = 0; ok && system < SYSTEMS; system++)
            ok = load_program(project, system, kind, programs[system], error);
        project->first_jobs[kind] = project->job_count;
        for (int i = 0; project->programs[SYSTEM_NATIVE][kind].signature && i < batch->counts[kind];
             i++)
            add_job(project, kind, (unsigned)i, batch);
    }
    if (ok && server_start(project, port, error))
        return project;
    project_close(project);
    return NULL;
}

void project_close(struct project *project)
{
    server_stop(project);
    for (struct job *job = project->jobs; project->job_count--; job++) {
        free(job->name);
        free(job->outcome);
        free(job->device);
        buf_free(&job->input);
        buf_free(&job->output);
    }
    for (struct account *account = project->accounts; project->account_count--; account++) {
        free(account->email);
        free(account->password_hash);
        free(account->name);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        for (size_t system = 0; system < SYSTEMS; system++) {
            buf_free(&project->programs[system][kind].bytes);
            free(project->programs[system][kind].signature);
            free(project->programs[system][kind].name);
        }
        free(project->devices[kind]);
    }
    buf_free(&project->ballast);
    strings_free(&project->hosts);
    keys_free(&project->keys);
    free(project->jobs);
    free(project->accounts);
    free(project->url);
    free(project);
}

struct job *project_job(const struct project *project, const char *name, const char *suffix)
{
    size_t number = strtoul(name + strcspn(name, "123456789"), NULL, 10);
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (!number || number > project->job_count - project->first_jobs[kind])
            continue;
        struct job *job = &project->jobs[project->first_jobs[kind] + number - 1];
        if (text_starts(name, job->name) && text_equal(name + strlen(job->name), suffix))
            return job;
    }
    return NULL;
}

void job_check(struct job *job)
{
    const struct science *science = &sciences[job->kind];
    char *rest = NULL;
    uint64_t answer = strtoull(buf_text(&job->output), &rest, 10);
    uint64_t reference = science->solve(&job->problem);
    struct buf device = { 0 };
    text_add_printable(&device, rest);
    job->device = xstrdup(device.size ? text_trim(device.data) : "");
    buf_free(&device);
    job->state = job->output.size && answer == reference ? JOB_RIGHT : JOB_WRONG;
    job->outcome = job->state == JOB_RIGHT
                       ? science->explain(&job->problem, answer)
                       : text_format(_("the answer is %llu, and should be %llu"),
                                     (unsigned long long)answer, (unsigned long long)reference);
}
