/* Prints --get_host_info, with a description of each vendor's GPU in BOINC's words. */
#include "client/boinccmd/print.h"
#include "lib/boinc/boinc.h"

static const struct piece host[] = {
    { "  timezone: ", "timezone", AS_INT },      { "\n  domain name: ", "domain_name", AS_TEXT },
    { "\n  IP addr: ", "ip_addr", AS_TEXT },     { "\n  #CPUS: ", "p_ncpus", AS_INT },
    { "\n  CPU vendor: ", "p_vendor", AS_TEXT }, { "\n  CPU model: ", "p_model", AS_TEXT },
    { "\n  CPU FP OPS: ", "p_fpops", AS_REAL },  { "\n  CPU int OPS: ", "p_iops", AS_REAL },
    { "\n  OS name: ", "os_name", AS_TEXT },     { "\n  OS version: ", "os_version", AS_TEXT },
    { "\n  mem size: ", "m_nbytes", AS_REAL },   { "\n  cache size: ", "m_cache", AS_REAL },
    { "\n  swap size: ", "m_swap", AS_REAL },    { "\n  disk size: ", "d_total", AS_REAL },
    { "\n  disk free: ", "d_free", AS_REAL },    END("\n"),
};

static void add_capacity(struct buf *out, const struct xml_node *gpu, double memory,
                         double available)
{
    buf_printf(out, ", %.2fGB, %.2fGB available, ", memory / 0x1p30, available / 0x1p30);
    add_value(out, xml_child_text(gpu, "peak_flops"), AS_FLOPS);
    buf_puts(out, " peak)");
}

static void describe_nvidia(const struct xml_node *gpu, struct buf *out)
{
    int driver = (int)xml_child_number(gpu, "drvVersion"),
        cuda = (int)xml_child_number(gpu, "cudaVersion");
    buf_printf(out, driver ? " (driver version %d.%02d" : " (driver version unknown", driver / 100,
               driver % 100);
    buf_printf(out, cuda ? ", CUDA version %d.%d" : ", CUDA version unknown", cuda / 1000,
               cuda % 1000 / 10);
    buf_printf(out, ", compute capability %.0f.%.0f", xml_child_number(gpu, "major"),
               xml_child_number(gpu, "minor"));
    add_capacity(out, gpu, xml_child_number(gpu, "totalGlobalMem"),
                 xml_child_number(gpu, "available_ram"));
}

static void describe_amd(const struct xml_node *gpu, struct buf *out)
{
    add_printable(out, " (CAL version %s", xml_child_text(gpu, "CALVersion"));
    add_capacity(out, gpu, xml_child_number(gpu, "localRAM") * 0x1p20,
                 xml_child_number(gpu, "available_ram"));
}

static void print_gpu(const struct gpu_vendor *vendor, const struct xml_node *gpu, struct buf *out)
{
    /* BOINC knows the other vendors' cards only through OpenCL. */
    printer *describe = xml_is(gpu, "coproc_cuda")  ? describe_nvidia
                        : xml_is(gpu, "coproc_ati") ? describe_amd
                                                    : NULL;
    buf_printf(out, "  %s GPU", vendor->title);
    if (describe) {
        add_printable(out, ": %s", xml_child_text(gpu, "name"));
        describe(gpu, out);
    }
    if (xml_child_number(gpu, "count") > 1)
        buf_printf(out, "\n    Count: %.0f", xml_child_number(gpu, "count"));
    if (xml_child_flag(gpu, "have_opencl")) {
        const struct xml_node *opencl = xml_child(gpu, "coproc_opencl");
        double memory = xml_child_number(opencl, "global_mem_size");
        buf_printf(out, "\n    OpenCL: %s%s", vendor->title, describe ? "" : " GPU");
        add_printable(out, " 0: %s (driver version %s, device version %s",
                      xml_child_text(opencl, "name"),
                      xml_child_text(opencl, "opencl_driver_version"),
                      xml_child_text(opencl, "opencl_device_version"));
        add_capacity(out, gpu, memory, describe ? xml_child_number(gpu, "available_ram") : memory);
    }
    buf_putc(out, '\n');
}

void print_host(const struct xml_node *reply, struct buf *out)
{
    add_pieces(out, reply, host);
    EACH_GPU_VENDOR (vendor) {
        const struct xml_node *gpu =
            xml_child(xml_child(reply, "coprocs"), text_or_empty(vendor->element));
        if (xml_child_number(gpu, "count") > 0)
            print_gpu(vendor, gpu, out);
    }
}
