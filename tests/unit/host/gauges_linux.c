/* The gauges, on staged kernel files. */
#include <math.h>
#include <unistd.h>

#include "client/host/gauges.h"
#include "lib/os/os.h"
#include "tests/unit/harness.h"

static char root[64];

/* Paths and contents in turn. */
static void stage_files(const char *const *words)
{
    struct error error;
    snprintf(root, sizeof root, "/tmp/gleaner-test-XXXXXX");
    ck_assert(mkdtemp(root) && setenv("GLEANER_SYSTEM_ROOT", root, 1) == 0);
    for (; *words; words += 2) {
        char *path = text_format("%s/%s", root, words[0]), *text = text_format("%s\n", words[1]);
        ck_assert(fs_write(path, text, strlen(text), &error));
        free(text);
        free(path);
    }
}

static void clear_files(void)
{
    struct error error;
    ck_assert(fs_remove(root, &error));
}

#define GROUP(path) "sys/fs/cgroup/" path
static const struct {
    const char *files[14];
    double cpus, memory;
} groups[] = {
    { { "proc/self/cgroup", "0::/", GROUP("cpu.max"), "200000 100000", GROUP("memory.max"),
        "4294967296" },
      2,
      4294967296 },
    { { "proc/self/cgroup", "0::/a/b", GROUP("a/b/cpu.max"), "max 100000", GROUP("a/b/memory.max"),
        "max", GROUP("a/cpu.max"), "75000 50000", GROUP("a/memory.high"), "1000" },
      1.5,
      1000 },
    { { "proc/self/cgroup", "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n0::/",
        GROUP("cpu,cpuacct/cpu.cfs_quota_us"), "300000", GROUP("cpu,cpuacct/cpu.cfs_period_us"),
        "100000", GROUP("memory/memory.limit_in_bytes"), "2000" },
      3,
      2000 },
    { { "proc/self/cgroup", "1:cpu:/", GROUP("cpu/cpu.cfs_quota_us"), "-1",
        GROUP("cpu/cpu.cfs_period_us"), "100000" },
      INFINITY,
      INFINITY },
    { { "proc/self/cgroup", "4:cpuacct,cpu:/\n0::/", GROUP("cpu,cpuacct/cpu.cfs_quota_us"),
        "100000", GROUP("cpu,cpuacct/cpu.cfs_period_us"), "100000", GROUP("memory.high"), "0",
        GROUP("memory.max"), "3000" },
      1,
      3000 },
    { { NULL }, INFINITY, INFINITY },
};

TEST_LOOP(the_tightest_cgroup_gives_the_allowance, COUNT(groups))
{
    stage_files(groups[_i].files);
    struct cgroup_limits limits = gauge_cgroup_limits();
    ck_assert(limits.cpus == groups[_i].cpus && limits.memory == groups[_i].memory);
    clear_files();
}

#define SUPPLY(path) "sys/class/power_supply/" path
#define MAINS(online) SUPPLY("AC/type"), "Mains", SUPPLY("AC/online"), online
#define BATTERY(name, status, charge)                                                          \
    SUPPLY(name "/type"), "Battery", SUPPLY(name "/status"), status, SUPPLY(name "/capacity"), \
        charge
static const struct {
    const char *files[20];
    bool on_batteries;
    double charge;
} rsc[] = {
    { { NULL }, false, 100 },
    { { MAINS("0") }, false, 100 },
    { { MAINS("0"), BATTERY("BAT0", "Discharging", "0"), SUPPLY("BAT0/present"), "0" },
      false,
      100 },
    { { BATTERY("hidpp_battery_0", "Discharging", "5"), SUPPLY("hidpp_battery_0/scope"), "Device" },
      false,
      100 },
    { { MAINS("1"), BATTERY("BAT0", "Discharging", "80") }, false, 80 },
    { { MAINS("0"), BATTERY("BAT0", "Discharging", "80") }, true, 80 },
    { { BATTERY("BAT0", "Discharging", "10"), SUPPLY("BAT0/energy_full"), "30",
        BATTERY("BAT1", "Unknown", "90"), SUPPLY("BAT1/energy_full"), "10" },
      true,
      30 },
    { { BATTERY("BAT0", "Discharging", "10"), SUPPLY("BAT0/energy_full"), "24000000",
        BATTERY("BAT1", "Full", "100"), SUPPLY("BAT1/charge_full"), "6000000",
        SUPPLY("BAT1/voltage_min_design"), "12000000" },
      true,
      77.5 },
    { { SUPPLY("B/type"), "Battery", SUPPLY("B/status"), "Discharging", SUPPLY("B/energy_now"), "5",
        SUPPLY("B/energy_full"), "100" },
      true,
      5 },
    { { MAINS("0"), BATTERY("BAT0", "Unknown", "10") }, true, 10 },
    { { BATTERY("BAT0", "Unknown", "10") }, false, 10 },
};

TEST_LOOP(only_the_hosts_own_battery_counts, COUNT(rsc))
{
    struct readings readings = { 0 };
    stage_files(rsc[_i].files);
    gauge_power(&readings);
    ck_assert_int_eq(readings.on_batteries, rsc[_i].on_batteries);
    ck_assert_double_eq(readings.charge, rsc[_i].charge);
    clear_files();
}

TEST(cpu_times_and_memory_are_read)
{
    struct readings readings = { 0 };
    stage_files((const char *[]){
        "proc/stat", "cpu  100 200 400 800 1600 3200 6400 12800 50 50\ncpu0 1 1 1 1",
        "proc/meminfo", "MemTotal:   16 kB\nMemFree:   1 kB\nMemAvailable:   4 kB", NULL });
    struct cpu_times times = gauge_cpu_times();
    gauge_memory(&readings);
    ck_assert(times.total == 255 && times.busy == 103 && times.foreground == 101);
    ck_assert(readings.memory_total == 16384 && readings.memory_available == 4096);
    clear_files();
}

TEST(programs_are_known_by_name_in_any_case_and_under_wine)
{
    struct readings readings = { 0 };
    struct strings names = { 0 }, gpu_names = { 0 };
    strings_add(&names, "render");
    strings_add(&names, "backup.sh");
    strings_add(&gpu_names, "a very long game name.exe");
    stage_files((const char *[]){ "proc/7/cmdline", "C:\\Games\\A Very Long Game Name.exe",
                                  "proc/8/cmdline", "/bin/sh", "proc/8/comm", "backup.sh",
                                  "proc/9/cmdline", "/opt/render/renderer", NULL });
    gauge_programs(&names, &gpu_names, &readings);
    ck_assert_str_eq(readings.program, "backup.sh");
    ck_assert_str_eq(readings.gpu_program, gpu_names.items[0]);
    strings_free(&names);
    strings_free(&gpu_names);
    clear_files();
}
