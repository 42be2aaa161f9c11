/* The texts have the layout that each architecture's kernel prints. */
#include "client/host/cpuinfo.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/host/host.h"
#include "client/host/platform_name.h"
#include "tests/unit/harness.h"

#define ARM_CORE(features, architecture, part)                                       \
    "BogoMIPS\t: 108.00\nFeatures\t: " features "\nCPU implementer\t: 0x41\n"        \
    "CPU architecture: " architecture "\nCPU variant\t: 0x0\nCPU part\t: " part "\n" \
    "CPU revision\t: 3\n\n"
#define PI_4                                 \
    "processor\t: 0\n" ARM_CORE(             \
        "fp asimd evtstrm crc32 cpuid", "8", \
        "0xd08") "Revision\t: c03114\nModel\t\t: Raspberry Pi 4 Model B Rev 1.4\n"
#define PI_4_MODEL " [Impl 0x41 Arch 8 Variant 0x0 Part 0xd08 Rev 3]"
#define BOTH_NAMES                                                                          \
    "fp asimd evtstrm crc32 cpuid half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva " \
    "idivt vfpd32 lpae"

static const struct {
    const char *platforms[2], *cpuinfo;
    const char *vendor, *model, *features, *product;
} hosts[] = {
    { { X86_64_LINUX },
      "processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 33\n"
      "model name\t: AMD Ryzen 5\nstepping\t: 2\nflags\t\t: fpu sse2 avx2\n",
      "AuthenticAMD",
      "AMD Ryzen 5 [Family 25 Model 33 Stepping 2]",
      "fpu sse2 avx2" },
    { { ARM_64_LINUX },
      PI_4,
      "ARM",
      PI_4_MODEL,
      "fp asimd evtstrm crc32 cpuid",
      "Raspberry Pi 4 Model B Rev 1.4" },
    { { ARM_64_LINUX, ARM_32_LINUX },
      PI_4,
      "ARM",
      PI_4_MODEL,
      BOTH_NAMES,
      "Raspberry Pi 4 Model B Rev 1.4" },
    { { ARM_32_LINUX }, PI_4, "ARM", PI_4_MODEL, BOTH_NAMES, "Raspberry Pi 4 Model B Rev 1.4" },
    { { ARM_32_LINUX },
      "processor\t: 0\nmodel name\t: ARMv6-compatible processor rev 3 (v6l)\n" ARM_CORE(
          "half thumb vfp", "7", "0xb76") "Hardware\t: BCM2835\n",
      "ARM",
      "ARMv6-compatible processor rev 3 (v6l) [Impl 0x41 Arch 7 Variant 0x0 Part 0xb76 Rev 3]",
      "half thumb vfp",
      "BCM2835" },
    { { ARM_64_LINUX },
      ARM_CORE("fp asimd", "8", "0xd03") "Hardware\t: ODROID-C4\n",
      "ARM",
      "ODROID-C4 [Impl 0x41 Arch 8 Variant 0x0 Part 0xd03 Rev 3]",
      "fp asimd",
      "ODROID-C4" },
    { { "powerpc64le-unknown-linux-gnu" },
      "processor\t: 0\ncpu\t\t: POWER9, altivec supported\nclock\t\t: 2300.0MHz\n\n"
      "platform\t: PowerNV\nmodel\t\t: T2P9D01 REV 1.01\nmachine\t\t: PowerNV T2P9D01 REV 1.01\n",
      "PowerNV",
      "POWER9",
      "altivec" },
    { { "riscv64-unknown-linux-gnu" },
      "processor\t: 0\nhart\t\t: 1\nisa\t\t: rv64imafdc_zba_zbb\nuarch\t\t: sifive,u74-mc\n",
      "RISC-V",
      "sifive,u74-mc",
      "rv64imafdc zba zbb" },
    { { ARM_32_LINUX }, "", "ARM" },
    { { "powerpc64-unknown-linux-gnu" }, "" },
    { { "riscv64-unknown-linux-gnu" }, "", "RISC-V" },
};

#define assert_text(text, expected) ck_assert_str_eq(text_or_empty(text), text_or_empty(expected))

TEST_LOOP(each_architecture_is_described_by_its_own_lines, COUNT(hosts))
{
    struct host_info info = { 0 };
    for (size_t i = 0; i < COUNT(hosts[_i].platforms) && hosts[_i].platforms[i]; i++)
        strings_add(&info.platforms, hosts[_i].platforms[i]);
    cpuinfo_read(hosts[_i].cpuinfo, &info);
    assert_text(info.p_vendor, hosts[_i].vendor);
    assert_text(info.p_model, hosts[_i].model);
    assert_text(info.p_features, hosts[_i].features);
    assert_text(info.product_name, hosts[_i].product);
    host_info_free(&info);
}

TEST(another_platform_counts_only_if_its_loader_runs_with_no_emulator)
{
    static const char foreign[64] = "\177ELF\1\1\1\0\0\0\0\0\0\0\0\0\3\0\x4b"; /* for a VAX */
    static const char crashing[] = "#!/bin/sh\nulimit -c 0\nkill -ILL $$\n";
    struct error error;
    struct scratch root = scratch_directory();
    ck_assert(chdir(root.path) == 0 && setenv("GLEANER_SYSTEM_ROOT", root.path, 1) == 0);
    ck_assert(fs_write("foreign", foreign, sizeof foreign, &error) &&
              fs_write("crashing", crashing, strlen(crashing), &error) &&
              fs_make_executable("foreign", &error) && fs_make_executable("crashing", &error));
    ck_assert(platform_runs_natively("/bin/true", "qemu-arm"));
    ck_assert(!platform_runs_natively("./missing", "qemu-arm"));
    ck_assert(!platform_runs_natively("./foreign", "qemu-arm"));
    ck_assert(!platform_runs_natively("./crashing", "qemu-arm"));
    ck_assert(fs_write("proc/sys/fs/binfmt_misc/qemu-arm", "enabled\n", 8, &error));
    ck_assert(!platform_runs_natively("/bin/true", "qemu-arm"));
    unsetenv("GLEANER_SYSTEM_ROOT");
    ck_assert(fs_remove(root.path, &error));
}

/* The C library's own account of the child is the measure, whatever the size of its time_t. */
TEST(an_ended_childs_cpu_time_and_memory_are_read_before_it_is_reaped)
{
    pid_t child = fork();
    if (child == 0) {
        while (system_thread_time() < 0.3)
            continue;
        _exit(7);
    }
    struct kernel_outcome outcome = kernel_read_outcome(child);
    struct rusage usage;
    ck_assert_int_eq(wait4(child, NULL, 0, &usage), child);
    ck_assert(outcome.exited && outcome.status == 7);
    ck_assert_double_eq_tol(outcome.cpu_time,
                            (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                                (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
                            0.05);
    ck_assert_double_ge(outcome.cpu_time, 0.29);
    ck_assert_double_eq(outcome.peak_memory, 1024.0 * (double)usage.ru_maxrss);
}
