"""What the daemon learns of a Windows host and its GPUs."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import wait_until
from wine import HELPERS, WindowsTest, mock_gpus

CUDA = ["1 8.6 24 20 Twin", "2 8.6 24 23 Twin"]
OPENCL = ["0 gpu 2 24 NVIDIA cl_khr_pci_bus_info Twin", "0 gpu 1 24 NVIDIA cl_khr_device_uuid Twin",
          "1 gpu 5 16 AMD cl_amd_device_attribute_query Radeon"]


class Facts(WindowsTest):
    def test_servers_are_told_what_linux_says_of_the_same_machine(self):
        project = self.mock_project()
        self.daemon(project)
        request = project.wait_requests(1)
        host = {fact.tag: fact.text for fact in request.find("host_info")}
        linux = dict(re.findall(r"^(.+?)\s*: +(.*)$", Path("/proc/cpuinfo").read_text()
                                + Path("/proc/meminfo").read_text(), re.M))
        self.assertEqual(request.findtext("platform_name"), "windows_x86_64")
        self.assertEqual(request.findtext("alt_platform/name"), "windows_intelx86")
        self.assertEqual(host["os_name"], "Microsoft Windows 10")
        self.assertRegex(host["os_version"], r"x64 Edition, \(10\.00\.\d{5}\.00\)$")
        self.assertEqual(host["p_vendor"], linux["vendor_id"])
        self.assertEqual(host["p_model"], "{model name} [Family {cpu family} Model {model} "
                                          "Stepping {stepping}]".format_map(linux))
        for name in ("sse2 pni ssse3 sse4_1 sse4_2 sse4a popcnt aes fma avx avx2 bmi2 avx512f "
                     "avx512vl avx512_vnni gfni vaes lm nx").split():
            self.assertEqual(name in host["p_features"].split(), name in linux["flags"].split(), name)
        self.assertAlmostEqual(float(host["m_nbytes"]) / 1024 / int(linux["MemTotal"].split()[0]),
                               1, delta=0.01)


class Manners(WindowsTest):
    def test_an_exclusive_app_suspends_computing(self):
        game = self.directory() / "Großes Spiel.exe"
        shutil.copy(HELPERS / "script_app.exe", game)
        process = subprocess.Popen(["wine", game, "--child", "0"], cwd=game.parent,
                                   stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        daemon = self.daemon(options={"exclusive_app": "großes spiel"})
        wait_until(lambda: daemon.rpc("get_cc_status").findtext(".//task_suspend_reason") == "512",
                   "the suspension")

    def test_a_limit_without_a_sensor_gets_a_notice(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(project, start=False)
        daemon.write("gleaner.xml", "<gleaner><max_cpu_temperature>70</max_cpu_temperature></gleaner>")
        daemon.start().wait_log("max_cpu_temperature is not kept to")


class Gpus(WindowsTest):
    def host(self, project, *devices, **options):
        return self.daemon(project, options={"no_gpus": 0}, env=mock_gpus(*devices), **options)

    def kinds(self, project):
        return {gpu.tag: int(gpu.findtext("count"))
                for gpu in project.wait_requests(1).find("coprocs")}

    def test_all_three_drivers_are_heard_and_none_from_the_data_directory(self):
        project = self.mock_project()
        daemon = self.host(project, CUDA, OPENCL, start=False)
        for name, decoy in ("nvcuda.dll", "OpenCL.dll"), ("OpenCL.dll", "nvcuda.dll"):
            daemon.write(name, (HELPERS / decoy).read_bytes())
        daemon.start()
        self.assertEqual(self.kinds(project), {"coproc_cuda": 2, "coproc_ati": 1})
        card = project.requests[0].find("coprocs/coproc_cuda")
        self.assertEqual((card.findtext("have_opencl"), card.findtext("drvVersion")), ("1", "55099"))

    def test_a_driver_that_crashes_costs_only_its_own_cards(self):
        project = self.mock_project()
        daemon = self.host(project, CUDA, OPENCL, "clGetPlatformIDs:crash")
        self.assertEqual(self.kinds(project), {"coproc_cuda": 2})
        daemon.wait_log(r"OpenCL.*crashed \(exception 0xc000001d\)")

    def test_a_cuda_task_gives_the_right_answer(self):
        demo = self.demo_project(cpu=0, cuda=1, size=0.0001)
        self.host(demo, CUDA[:1])
        self.assertEqual(demo.wait_verdicts(1), {"cuda_1": "right"})

    def test_nvml_gives_a_cards_temperature(self):
        project = self.mock_project()
        project.add_version(plan_class="cuda", avg_ncpus=0.1, coproc={"type": "NVIDIA", "count": 1})
        project.add_task("a", "await go")
        daemon = self.host(project, CUDA[:1], start=False)
        daemon.write("gleaner.xml", "<gleaner><max_gpu_temperature>40</max_gpu_temperature></gleaner>")
        daemon.start()
        wait_until(lambda: "to keep to max_gpu_temperature" in daemon.boinccmd("--why"), "the limit")
