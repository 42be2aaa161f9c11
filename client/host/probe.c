/* What the probes share: loading drivers, and the format in which findings pass to the
 * daemon. */
#include "client/host/probe.h"

#include <unistd.h>

#include "client/host/host.h"
#include "lib/xml/xml.h"

static const struct xml_dialect dialect = { .root = "finding" };

static void print_finding(struct buf *content)
{
    printf("<finding>\n%s</finding>\n", buf_text(content));
    fflush(stdout);
    buf_free(content);
}

void probe_report(struct device *device)
{
    struct buf text = { 0 };
    fields_write_in("device", device_fields, IN_FILE, device, &text);
    if (device->has_cuda)
        fields_write_in("cuda", cuda_fields, IN_FILE, &device->cuda, &text);
    if (device->has_opencl)
        fields_write_in("opencl", opencl_fields, IN_FILE, &device->opencl, &text);
    print_finding(&text);
    device_free(device);
}

void probe_complain(const char *format, ...)
{
    struct buf problem = { 0 }, text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&problem, format, arguments);
    va_end(arguments);
    xml_text(&text, "problem", problem.data);
    print_finding(&text);
    buf_free(&problem);
}

static void read_finding(const struct xml_node *finding, struct devices *devices,
                         struct strings *problems)
{
    struct error ignored; /* a bad value stays 0, and the other fields are still read */
    if (xml_child(finding, "problem"))
        strings_add(problems, xml_child_text(finding, "problem"));
    if (!xml_child(finding, "device"))
        return;
    struct device *device = ARRAY_ADD(devices->items, devices->count);
    fields_read(device_fields, IN_FILE, device, xml_child(finding, "device"), &ignored);
    fields_read(cuda_fields, IN_FILE, &device->cuda, xml_child(finding, "cuda"), &ignored);
    fields_read(opencl_fields, IN_FILE, &device->opencl, xml_child(finding, "opencl"), &ignored);
}

void probe_read(const char *text, struct devices *devices, struct strings *problems)
{
    static const char closing[] = "</finding>";
    for (const char *end; (end = strstr(text, closing)); text = end) {
        struct error ignored;
        struct xml_reader *reader = xml_reader_new(&dialect);
        end += strlen(closing);
        read_finding(xml_reader_finish(reader, text, (size_t)(end - text), &ignored), devices,
                     problems);
        xml_reader_free(reader);
    }
}

bool probe_load(const char *const *names, const struct symbol *symbols)
{
    uv_lib_t library;
    for (; *names && uv_dlopen(*names, &library) != 0; names++)
        uv_dlclose(&library);
    if (!*names)
        return false;
    for (; symbols->name; symbols++) {
        void *address = NULL;
        if (uv_dlsym(&library, symbols->name, &address) != 0 && !symbols->optional) {
            probe_complain(_("%s has no %s; is the driver too old?"), *names, symbols->name);
            break;
        }
        memcpy(symbols->slot, &address, sizeof address);
    }
    library.handle = NULL; /* so that it stays loaded, and only its last error is freed */
    uv_dlclose(&library);
    return !symbols->name;
}

char *probe_uuid(const unsigned char bytes[UUID_BYTES])
{
    static const unsigned char zeros[UUID_BYTES];
    if (memcmp(bytes, zeros, UUID_BYTES) == 0)
        return NULL;
    struct buf text = { 0 };
    for (size_t i = 0; i < UUID_BYTES; i++)
        buf_printf(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
    return buf_take(&text);
}

char *probe_pci_address(unsigned domain, unsigned bus, unsigned device)
{
    return text_format("%04x:%02x:%02x", domain, bus, device);
}

/* The daemon kills a probe that hangs. This ends the probe if the daemon was itself killed
 * first. */
static void expire(void *timeout)
{
    uv_sleep(2 * *(unsigned *)timeout * 1000);
    _Exit(EXIT_FAILURE);
}

static _Noreturn void end_probe(void)
{
    puts(PROBE_END);
    fflush(stdout);
    _Exit(EXIT_SUCCESS); /* without the drivers' exit handlers */
}

void probe_main(const char *api)
{
    static unsigned timeout = PROBE_TIMEOUT;
    uv_thread_t watchdog;
    bool cuda = !api || !text_compare_folded(api, "CUDA");
    bool opencl = !api || !text_compare_folded(api, "OpenCL");
    if (!cuda && !opencl) {
        fprintf(stderr, _("gleaner: %s takes CUDA or OpenCL\n"), PROBE_FLAG);
        _Exit(EXIT_FAILURE);
    }
    uv_thread_create(&watchdog, expire, &timeout);
    if (cuda)
        probe_cuda();
    if (opencl)
        probe_opencl();
    end_probe();
}

char *probe_cuda_word(int ordinal)
{
    return text_format("CUDA:%d", ordinal);
}

char *probe_opencl_word(int index, const char *vendor)
{
    struct buf text = { 0 };
    buf_printf(&text, "OpenCL:%d:", index);
    for (const char *at = text_or_empty(vendor); *at; at++)
        if (text_is_letter(*at))
            buf_putc(&text, *at);
    return buf_take(&text);
}

/* An app's standard output is discarded, so the findings go where its errors would. */
void probe_rehearsal_main(const char *card)
{
    static unsigned timeout = REPEAT_TIMEOUT;
    uv_thread_t watchdog;
    const char *colon = strchr(card, ':');
    int number = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    uv_thread_create(&watchdog, expire, &timeout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    puts(REHEARSAL_BEGUN);
    fflush(stdout);
    if (text_starts(card, "CUDA:"))
        probe_try_cuda(number);
    else
        probe_try_opencl(number, card);
    end_probe();
}
