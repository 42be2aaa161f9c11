/* The scheduler: takes reports, and gives a host every job that it asks for and can run. */
#include <stdio.h>
#include <time.h>

#include "demo/project/pages.h"
#include "lib/boinc/boinc.h"
#include "lib/xml/xml.h"

enum { VERSION = 100, DEADLINE = 7 * 86400, BAD_KEY_DELAY = 3600, CREDIT_A_JOB = 10 };
enum { GPU_RAM = 128 << 20 }; /* an app's buffers, with room to spare */

static const char *const text_elements[] = { "stderr_out", NULL };
static const struct xml_dialect dialect = { "scheduler_request", text_elements, NULL, 0 };

/* One request, and its reply so far. */
struct visit {
    struct project *project;
    const struct xml_node *request;
    int host;
    struct buf *out;
};

/* Where a kind of job would run. */
struct offer {
    const struct xml_node *device; /* NULL if the host has none */
    bool wanted;
    const char *gpu_type;
};

static bool is_positive(const struct xml_node *parent, const char *name)
{
    return strtod(xml_child_text(parent, name), NULL) > 0;
}

static const char *gpu_type(const struct xml_node *gpu)
{
    return xml_is(gpu, "coproc_cuda")        ? "NVIDIA"
           : xml_is(gpu, "coproc_ati")       ? "ATI"
           : xml_is(gpu, "coproc_intel_gpu") ? "intel_gpu"
           : xml_is(gpu, "coproc_apple_gpu") ? "apple_gpu"
                                             : xml_child_text(gpu, "type");
}

static struct offer find_offer(const struct xml_node *request, enum kind kind)
{
    const struct xml_node *host = xml_child(request, "host_info");
    const struct xml_node *opencl =
        xml_child(xml_child(host, "opencl_cpu_prop"), "opencl_cpu_info");
    if (kind == KIND_CPU)
        return (struct offer){ host, is_positive(request, "cpu_req_secs"), NULL };
    if (kind == KIND_OPENCL_CPU && is_positive(opencl, "double_fp_config"))
        return (struct offer){ opencl, is_positive(request, "cpu_req_secs"), NULL };
    if (kind == KIND_CONTAINER && *xml_child_text(host, "docker_version"))
        return (struct offer){ host,
                               is_positive(request, "cpu_req_secs") &&
                                   !xml_child_flag(request, "dont_use_docker"),
                               NULL };
    XML_EACH (gpu, xml_child(request, "coprocs"))
        if ((kind == KIND_CUDA && xml_child_flag(gpu, "have_cuda")) ||
            (kind == KIND_OPENCL &&
             is_positive(xml_child(gpu, "coproc_opencl"), "double_fp_config")))
            return (struct offer){ gpu, is_positive(gpu, "req_secs"), gpu_type(gpu) };
    return (struct offer){ 0 };
}

static char *describe_device(const struct xml_node *device, enum kind kind)
{
    const char *name = xml_child_text(device, kind == KIND_CPU ? "p_model" : "name");
    long count = strtol(xml_child_text(device, kind == KIND_CPU ? "p_ncpus" : "count"), NULL, 10);
    struct buf text = { 0 };
    if (kind == KIND_CONTAINER) {
        buf_puts(&text,
                 text_equal(xml_child_text(device, "docker_type"), "1") ? "Docker " : "Podman ");
        name = xml_child_text(device, "docker_version");
    }
    if (count > 1)
        buf_printf(&text, "%ld x ", count);
    text_add_printable(&text, name);
    const char *details = strstr(buf_text(&text), " [");
    if (details)
        buf_truncate(&text, (size_t)(details - text.data));
    if (kind == KIND_CUDA)
        buf_printf(&text, _(", %.1f of %.1f GB free"),
                   strtod(xml_child_text(device, "available_ram"), NULL) / (1 << 30),
                   strtod(xml_child_text(device, "totalGlobalMem"), NULL) / (1 << 30));
    return buf_take(&text);
}

static void write_url(const struct visit *visit, const char *directory, const char *name)
{
    buf_printf(visit->out, "<url>%s%s%s</url>\n", visit->project->url, directory, name);
}

static void write_ref(struct buf *out, const char *file, const char *open_name)
{
    xml_open(out, "file_ref");
    xml_text(out, "file_name", file);
    if (open_name)
        xml_text(out, "open_name", open_name);
    xml_flag(out, "main_program", !open_name);
    xml_close(out, "file_ref");
}

static void write_version_key(const struct visit *visit, const struct science *science)
{
    xml_text(visit->out, "platform", xml_child_text(visit->request, "platform_name"));
    xml_int(visit->out, "version_num", VERSION);
    if (science->plan_class)
        xml_text(visit->out, "plan_class", science->plan_class);
}

static const struct program *program_for(const struct visit *visit, enum kind kind)
{
    bool windows = text_starts(xml_child_text(visit->request, "platform_name"), "windows_");
    return &visit->project->programs[windows ? SYSTEM_WINDOWS : SYSTEM_NATIVE][kind];
}

static void write_app(const struct visit *visit, enum kind kind, const char *gpu)
{
    const struct science *science = &sciences[kind];
    const struct program *program = program_for(visit, kind);
    struct buf *out = visit->out;
    xml_open(out, "app");
    xml_text(out, "name", science->name);
    buf_printf(out, "<user_friendly_name>%s (%s)</user_friendly_name>\n", science->program,
               science->title);
    xml_flag(out, "fraction_done_exact", true);
    xml_close(out, "app");

    xml_open(out, "file_info");
    xml_text(out, "name", program->name);
    write_url(visit, "download/", program->name);
    xml_int(out, "nbytes", (int64_t)program->bytes.size);
    xml_flag(out, "executable", true);
    xml_lines(out, "file_signature", program->signature);
    xml_close(out, "file_info");

    xml_open(out, "app_version");
    xml_text(out, "app_name", science->name);
    write_version_key(visit, science);
    xml_text(out, "api_version", "7.20.5");
    xml_real(out, "avg_ncpus", gpu ? 0.1 : 1);
    xml_real(out, "flops", 1e9);
    if (gpu) {
        xml_real(out, "gpu_ram", GPU_RAM);
        xml_open(out, "coproc");
        xml_text(out, "type", gpu);
        xml_real(out, "count", 1);
        xml_close(out, "coproc");
    }
    write_ref(out, program->name, NULL);
    xml_close(out, "app_version");
}

static void write_input(const struct visit *visit, const char *name, size_t size, struct hex128 md5)
{
    xml_open(visit->out, "file_info");
    xml_text(visit->out, "name", name);
    write_url(visit, "download/", name);
    xml_int(visit->out, "nbytes", (int64_t)size);
    xml_text(visit->out, "md5_cksum", md5.text);
    xml_close(visit->out, "file_info");
}

static void write_workunit(const struct visit *visit, const struct job *job)
{
    const struct project *project = visit->project;
    struct buf *out = visit->out;
    char *input = text_format("%s_in", job->input_owner);
    write_input(visit, input, job->input.size, md5_of(job->input.data, job->input.size));
    if (project->ballast.size)
        write_input(visit, BALLAST, project->ballast.size, project->ballast_md5);

    xml_open(out, "workunit");
    xml_text(out, "name", job->name);
    xml_text(out, "app_name", sciences[job->kind].name);
    xml_real(out, "command_line", visit->project->pause);
    xml_real(out, "rsc_fpops_est", (4 + STEPS * visit->project->pause) * 1e9);
    xml_real(out, "rsc_fpops_bound", DEADLINE * 1e9);
    xml_real(out, "rsc_memory_bound", job->kind == KIND_CPU ? 2e7 : 3e8);
    xml_real(out, "rsc_disk_bound", 1e8 + (double)project->ballast.size);
    write_ref(out, input, "in");
    if (project->ballast.size)
        write_ref(out, BALLAST, BALLAST);
    xml_close(out, "workunit");
    free(input);
}

static void write_result(const struct visit *visit, const struct job *job)
{
    struct buf *out = visit->out;
    char *output = text_format("%s_out", job->name);
    xml_open(out, "file_info");
    xml_text(out, "name", output);
    write_url(visit, "", "file_upload_handler");
    xml_int(out, "max_nbytes", OUTPUT_LIMIT);
    xml_close(out, "file_info");

    xml_open(out, "result");
    xml_text(out, "name", job->name);
    xml_text(out, "wu_name", job->name);
    xml_int(out, "report_deadline", time(NULL) + DEADLINE);
    xml_flag(out, "report_immediately", true);
    write_version_key(visit, &sciences[job->kind]);
    write_ref(out, output, "out");
    xml_close(out, "result");
    free(output);
}

/* A job that the host was sent and does not list was lost on the way, and is sent again. */
static void send_jobs(const struct visit *visit, enum kind kind)
{
    struct offer offer = program_for(visit, kind)->signature ? find_offer(visit->request, kind)
                                                             : (struct offer){ 0 };
    size_t sent = 0;
    if (offer.device && !visit->project->devices[kind])
        visit->project->devices[kind] = describe_device(offer.device, kind);
    for (size_t i = 0; offer.device && i < visit->project->job_count; i++) {
        struct job *job = &visit->project->jobs[i];
        bool lost = job->state == JOB_SENT && job->host == visit->host && !job->listed;
        if (job->kind != kind || !(lost || (job->state == JOB_UNSENT && offer.wanted)))
            continue;
        if (!sent++)
            write_app(visit, kind, offer.gpu_type);
        job->state = JOB_SENT;
        job->host = visit->host;
        job->sent = time_of_day();
        write_workunit(visit, job);
        write_result(visit, job);
    }
}

/* The app's last words say more than its exit status. */
static char *describe_failure(const struct xml_node *result)
{
    static const char *const starts[] = { "<stderr_txt>", "<message>" };
    const char *text = xml_child_text(result, "stderr_out"), *words = "";
    for (size_t i = 0; i < COUNT(starts) && (!*words || *words == '<'); i++) {
        const char *found = strstr(text, starts[i]);
        words = found ? found + strlen(starts[i]) : "";
        words += strspn(words, " \n");
    }
    char *line = text_format(_("exit status %.12s: %.*s"), xml_child_text(result, "exit_status"),
                             (int)strcspn(words, "<\n"), words);
    struct buf printable = { 0 };
    text_add_printable(&printable, line);
    free(line);
    return buf_take(&printable);
}

static void take_report(const struct visit *visit, const struct xml_node *result)
{
    const char *name = xml_child_text(result, "name");
    struct job *job = project_job(visit->project, name, "");
    xml_open(visit->out, "result_ack");
    xml_text(visit->out, "name", name);
    xml_close(visit->out, "result_ack");
    if (!job || job->state != JOB_SENT || job->host != visit->host)
        return;
    if (strtol(xml_child_text(result, "state"), NULL, 10) == RESULT_UPLOADED &&
        text_equal(xml_child_text(result, "exit_status"), "0")) {
        job_check(job);
        const char *note = strstr(xml_child_text(result, "stderr_out"), "Worked from");
        if (note && sscanf(note, WORK_NOTE, &job->began, &job->ended) != 2)
            job->began = job->ended = 0;
    } else {
        job->state = JOB_FAILED;
        job->outcome = describe_failure(result);
    }
    visit->project->on_report(visit->project->context, job);
}

static void note_held_jobs(const struct visit *visit)
{
    for (size_t i = 0; i < visit->project->job_count; i++)
        visit->project->jobs[i].listed = false;
    XML_EACH (held, xml_child(visit->request, "other_results")) {
        struct job *job = project_job(visit->project, xml_child_text(held, "name"), "");
        if (job)
            job->listed = true;
    }
}

static int identify_host(struct project *project, const struct xml_node *request)
{
    const char *id = xml_child_text(xml_child(request, "host_info"), "host_cpid");
    size_t place = 0;
    while (place < project->hosts.count && !text_equal(project->hosts.items[place], id))
        place++;
    if (place == project->hosts.count)
        strings_add(&project->hosts, id);
    return (int)place + 1;
}

static void write_account_info(const struct visit *visit, const struct account *account)
{
    const struct project *project = visit->project;
    double credit = 0;
    for (size_t i = 0; i < project->job_count; i++)
        if (project->jobs[i].state == JOB_RIGHT && project->jobs[i].host == visit->host)
            credit += CREDIT_A_JOB;
    xml_int(visit->out, "userid", account - project->accounts + 1);
    xml_text(visit->out, "user_name", account->name);
    xml_real(visit->out, "user_total_credit", credit);
    xml_real(visit->out, "host_total_credit", credit);
    if (strtol(xml_child_text(visit->request, "hostid"), NULL, 10) != visit->host)
        xml_int(visit->out, "hostid", visit->host);
    xml_lines(visit->out, "code_sign_key", project->keys.signer_public);
}

static void serve_account(struct project *project, const struct account *account,
                          const struct xml_node *request, struct buf *out)
{
    struct visit visit = { project, request, identify_host(project, request), out };
    XML_EACH (result, request)
        if (xml_is(result, "result"))
            take_report(&visit, result);
    note_held_jobs(&visit);
    write_account_info(&visit, account);
    for (enum kind kind = 0; kind < KINDS; kind++)
        send_jobs(&visit, kind);
}

void page_scheduler(const struct request *request, struct buf *out)
{
    struct project *project = request->project;
    struct error error;
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root =
        xml_reader_finish(reader, request->body.data, request->body.size, &error);
    const struct account *account = NULL;
    for (size_t i = 0; i < project->account_count; i++)
        if (secret_matches(&project->accounts[i].key, xml_child_text(root, "authenticator")))
            account = &project->accounts[i];

    xml_open(out, "scheduler_reply");
    xml_text(out, "project_name", request->project->name);
    request->project->totals.scheduler_requests++;
    if (account) {
        serve_account(project, account, root, out);
    } else {
        buf_puts(out, "<message priority=\"notice\">");
        xml_escape(out, root ? "Invalid or missing account key" : error.text);
        xml_close(out, "message");
        xml_int(out, "request_delay", BAD_KEY_DELAY);
    }
    xml_close(out, "scheduler_reply");
    xml_reader_free(reader);
}
