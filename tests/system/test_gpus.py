"""Finding GPUs and handing them to tasks, on mock drivers."""
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import BUILD, SystemTest, is_alive, mock_gpus, to_xml, wait_until

GB = 2 ** 30
CUDA = ["1 8.6 24 20 Twin", "2 8.6 24 23 Twin"]
REVERSED = ["0 gpu 2 24 NVIDIA cl_khr_pci_bus_info Twin", "0 gpu 1 24 NVIDIA cl_khr_device_uuid Twin"]
RADEON = ["0 gpu 5 16 AMD cl_amd_device_attribute_query Radeon"]


class GpuTest(SystemTest):
    def host(self, project, cuda=(), opencl=(), faults="", **options):
        return self.daemon(project, options={"no_gpus": 0, **options},
                           env=mock_gpus(cuda, opencl, faults))

    def request(self, *devices, **options):
        """The first scheduler request of such a host."""
        project = self.mock_project()
        self.last = self.host(project, *devices, **options)
        return project.wait_requests(1)

    def kinds(self, request):
        return {gpu.tag: int(gpu.findtext("count")) for gpu in request.find("coprocs")}


class Detection(GpuTest):
    def test_two_views_of_two_cards_are_described_as_two(self):
        request = self.request(CUDA, REVERSED)
        self.assertEqual(self.kinds(request), {"coproc_cuda": 2})
        gpu = request.find("coprocs/coproc_cuda")
        expected = {"have_cuda": 1, "have_opencl": 1, "cudaVersion": 12040, "drvVersion": 55099,
                    "major": 8, "minor": 6, "totalGlobalMem": 24 * GB, "available_ram": 20 * GB,
                    "peak_flops": 1.5e9 * 40 * 128 * 2}
        self.assertEqual({name: float(gpu.findtext(name)) for name in expected}, expected)
        self.assertGreater(float(gpu.findtext("req_secs")), 0)
        self.assertTrue(self.last.wait_log(r"NVIDIA GPU 1: Twin, 24.00 GB \(23.00 GB free\)"))

    def test_opencl_figures_are_those_of_the_driver(self):
        gpu = self.request([], RADEON).find("coprocs/coproc_ati")
        expected = {"name": "Radeon", "vendor": "AMD", "vendor_id": "4318", "available": "1",
                    "half_fp_config": "6", "single_fp_config": "191", "double_fp_config": "63",
                    "endian_little": "1", "execution_capabilities": "3", "local_mem_size": "49152",
                    "global_mem_size": str(16 * GB), "max_clock_frequency": "1500",
                    "max_compute_units": "40", "opencl_platform_version": "OpenCL 3.0 mock",
                    "opencl_device_version": "OpenCL 1.2 mock", "opencl_driver_version": "7.7"}
        self.assertEqual({name: gpu.findtext(f"coproc_opencl/{name}") for name in expected}, expected)
        self.assertEqual(float(gpu.findtext("peak_flops")), 1.5e9 * 40 * 4 * 16 * 2)

    def test_a_card_that_two_platforms_list_is_one(self):
        again = ["1 gpu 5 16 AMD cl_khr_pci_bus_info gfx1030"]
        self.assertEqual(self.kinds(self.request([], RADEON + again)), {"coproc_ati": 1})

    def test_free_memory_is_found_without_nvml(self):
        gpu = self.request(CUDA, [], "nvmlInit_v2:fail").find("coprocs/coproc_cuda")
        self.assertEqual(float(gpu.findtext("available_ram")), 20 * GB)

    def test_the_search_makes_no_context_when_nvml_answers(self):
        found = subprocess.check_output([BUILD / "client/gleaner", "--detect_gpus", "CUDA"], text=True,
                                        env=mock_gpus(CUDA, [], "cuCtxCreate_v2:crash"))
        self.assertEqual(found.count("<device>"), 2)

    def test_a_boards_gpu_is_named_after_itself_and_its_app_is_told_the_vendor(self):
        project = self.mock_project()
        project.add_version(coproc={"type": "Mali-G610 r0p0", "count": 1}, plan_class="opencl_mali")
        project.add_task("a", "await go")
        daemon = self.host(project, [], ["0 gpu 0 4 ARM none Mali-G610 r0p0"])
        self.assertEqual(project.wait_requests(1).findtext("coprocs/coproc/type"), "Mali-G610 r0p0")
        self.assertEqual(ET.parse(daemon.slot("a") / "init_data.xml").findtext("gpu_type"), "ARM")

    def test_an_opencl_cpu_is_reported_and_is_no_gpu(self):
        request = self.request([], ["0 cpu 0 8 GenuineIntel none Some CPU"])
        self.assertEqual(self.kinds(request), {})
        self.assertEqual(request.findtext("host_info/opencl_cpu_prop/platform_vendor"), "Mock & Co")
        self.assertEqual(request.findtext(".//opencl_cpu_info/name"), "Some CPU")

    def test_a_host_without_devices_is_told_so_calmly(self):
        self.assertEqual(self.kinds(self.request()), {})
        self.last.wait_log("No usable GPU")
        self.assertFalse(self.last.log_lines("Looking for"))

    def test_options_keep_drivers_from_being_loaded(self):
        faults = "clGetPlatformIDs:crash"
        self.assertEqual(self.kinds(self.request(CUDA, RADEON, faults, no_opencl=1)),
                         {"coproc_cuda": 2})
        self.assertFalse(self.last.log_lines("crashed"))
        self.assertEqual(self.kinds(self.request(CUDA, RADEON, f"{faults} cuInit:crash", no_gpus=1)),
                         {})
        self.assertFalse(self.last.log_lines("crashed"))


class Faults(GpuTest):
    def check(self, fault, kinds, message, opencl=RADEON):
        self.assertEqual(self.kinds(self.request(CUDA, opencl, fault)), kinds)
        self.last.wait_log(message)
        self.assertEqual(len(self.last.log_lines("Looking for")), 1)

    def test_a_crash_in_cuda_leaves_opencl(self):
        self.check("cuInit:crash", {"coproc_ati": 1}, "CUDA devices: the driver crashed")

    def test_a_crash_in_opencl_leaves_cuda(self):
        self.check("clGetPlatformIDs:crash", {"coproc_cuda": 2}, "OpenCL devices: the driver crashed")

    def test_a_crash_in_one_platform_leaves_the_one_before(self):
        self.check("second_platform:crash", {"coproc_cuda": 2, "coproc_ati": 1}, "crashed",
                   RADEON + ["1 gpu 9 2 Intel none Iris"])

    def test_a_driver_that_does_not_start_is_named(self):
        self.check("cuInit:fail", {"coproc_ati": 1}, "CUDA error 999")

    def test_a_hang_in_opencl_leaves_cuda(self):
        self.check("clGetPlatformIDs:hang", {"coproc_cuda": 2}, "OpenCL devices: .* no answer")

    def test_a_drivers_chatter_is_passed_over(self):
        request = self.request(CUDA, RADEON, "cuInit:chatter clGetPlatformIDs:chatter")
        self.assertEqual(self.kinds(request), {"coproc_cuda": 2, "coproc_ati": 1})

    def test_an_exit_does_not_wait_for_a_hung_driver(self):
        daemon = self.host(self.mock_project(), CUDA, RADEON, "cuInit:hang clGetPlatformIDs:hang")
        pid = daemon.process.pid
        probes = wait_until(Path(f"/proc/{pid}/task/{pid}/children").read_text).split()
        self.assertEqual(daemon.stop(), 0)
        self.assertFalse(daemon.log_lines("no answer"))
        wait_until(lambda: not any(map(is_alive, probes)), "the probes to end", 20)


class Rehearsals(GpuTest):
    def check(self, fault, kinds, message):
        self.assertEqual(self.kinds(self.request(CUDA, RADEON, fault)), kinds)
        self.assertIn(message, " ".join(self.last.notices()))
        self.assertEqual(list((self.last.dir / "gleaner_tmp").iterdir()), [])

    def test_a_card_whose_compiler_is_missing_is_not_offered(self):
        self.check("clBuildProgram:fail", {"coproc_cuda": 2}, "clBuildProgram gave error -11")

    def test_nor_is_one_that_computes_wrongly(self):
        self.check("clEnqueueReadBuffer:wrong", {"coproc_cuda": 2}, "wrong answers")

    def test_nor_one_whose_driver_crashes_in_use(self):
        self.check("cuCtxCreate_v2:crash", {"coproc_ati": 1}, "the driver crashed")

    def test_a_card_that_is_only_full_is_offered(self):
        request = self.request(CUDA, RADEON, "cuCtxCreate_v2:busy clCreateBuffer:busy")
        self.assertEqual(self.kinds(request), {"coproc_cuda": 2, "coproc_ati": 1})

    def test_a_card_keeps_the_api_that_works(self):
        gpu = self.request(CUDA, REVERSED, "clCreateContext:fail").find("coprocs/coproc_cuda")
        self.assertEqual([gpu.findtext(name) for name in ("count", "have_cuda", "have_opencl")],
                         ["2", "1", "0"])

    def shy_host(self, *projects, favour=None):
        """Its driver needs a device that confined apps cannot open. `favour` is for the last project."""
        daemon = self.daemon(*projects, start=False, options={"no_gpus": 0},
                             env={**mock_gpus([], RADEON, "clGetPlatformIDs:shy"),
                                  "GPU_MOCK_NEEDS": str(self.tmp / "device")})
        (self.tmp / "device").touch()
        if favour:
            daemon.write("gleaner.xml", to_xml({"gleaner": {"project": {"url": projects[-1].url, **favour}}}))
        return daemon.start()

    def test_a_card_that_confinement_hides_is_not_offered(self):
        project = self.mock_project()
        daemon = self.shy_host(project)
        self.assertEqual(self.kinds(project.wait_requests(1)), {})
        daemon.wait_log("ATI GPU 0: Radeon.*not used: it failed its test")

    def assert_serves_only(self, favour):
        projects = self.mock_project(), self.mock_project()
        self.shy_host(*projects, favour=favour)
        self.assertEqual([float(project.wait_requests(1).findtext("coprocs/coproc_ati/req_secs")) > 0
                          for project in projects], [False, True])

    def test_but_it_serves_an_exempt_project(self):
        self.assert_serves_only({"unconfined": 1})

    def test_and_one_that_is_granted_the_device(self):
        self.assert_serves_only({"allow_device": str(self.tmp / "device")})

    def test_an_exit_does_not_wait_for_a_hung_rehearsal(self):
        daemon = self.host(self.mock_project(), [], RADEON, "clBuildProgram:hang")
        output = daemon.dir / "gleaner_tmp/rehearsal_0/stderr.txt"
        wait_until(lambda: output.exists() and output.read_text(), "the rehearsal to begin")
        self.assertEqual(daemon.stop(), 0)
        self.assertFalse(daemon.log_lines("no answer") or output.exists())


class Assignment(GpuTest):
    def start(self, tasks, share, at_once, version=None, **options):
        self.project = self.mock_project()
        self.project.add_version(coproc={"type": "NVIDIA", "count": share}, avg_ncpus=0.1,
                                 **{"plan_class": "cuda", **(version or {})})
        for number in range(tasks):
            self.project.add_task(f"t{number}", "await go")
        self.client = self.host(self.project, CUDA, REVERSED, **options)
        return self.wait_assigned(at_once)

    def wait_assigned(self, count, without=None):
        """Each running task's (CUDA ordinal, OpenCL index, share)."""
        def enough():
            names = list(self.client.running())
            return len(names) >= count and without not in names and names

        files = {name: ET.parse(self.client.slot(name) / "init_data.xml")
                 for name in wait_until(enough, f"{count} tasks to run")}
        self.assertEqual({data.findtext("gpu_type") for data in files.values()}, {"NVIDIA"})
        return {name: (int(data.findtext("gpu_device_num")),
                       int(data.findtext("gpu_opencl_dev_index")), float(data.findtext("gpu_usage")))
                for name, data in files.items()}

    def test_managers_are_told_of_the_cards_in_boincs_words(self):
        self.start(2, 2, 1)
        self.assertEqual(sorted(task.findtext("resources") for task in self.client.tasks().values()),
                         ["0.1 CPUs + 2 NVIDIA GPUs", "0.1 CPUs + 2 NVIDIA GPUs (devices 0, 1)"])

    def test_whole_cards_and_the_next_task_gets_the_freed_one(self):
        before = self.start(3, 1, 2)
        self.assertEqual(sorted(before.values()), [(0, 1, 1), (1, 0, 1)])
        second = max(before, key=before.get)
        self.client.release(second)
        after = self.wait_assigned(2, without=second)
        self.assertEqual([after[name] for name in after.keys() - before.keys()], [before[second]])

    def test_halves_fill_both_cards(self):
        self.assertEqual(sorted(self.start(5, 0.5, 4).values()), [(0, 1, 0.5)] * 2 + [(1, 0, 0.5)] * 2)

    def test_an_ignored_card_keeps_the_others_number(self):
        self.assertEqual(list(self.start(2, 1, 1, ignore_nvidia_dev=0).values()), [(1, 0, 1)])

    def test_an_old_app_is_told_both_of_its_cards(self):
        (name,) = self.start(1, 2, 1, {"api_version": "7.2.0"})
        words = Path(f"/proc/{self.client.pid(name)}/cmdline").read_text().split("\0")
        self.assertEqual(words[-5:-1], ["--device", "0", "--device", "1"])

    def test_tasks_outlast_a_start_without_their_gpu(self):
        (name,) = self.start(1, 1, 1)
        working = self.client.env
        self.client.env = {**working, **mock_gpus()}
        self.client.restart().wait_log("No usable GPU")
        self.assertIsNotNone(self.client.tasks()[name].find("coproc_missing"))
        self.client.env = working
        self.client.restart().release(name)
        self.assertEqual(self.project.wait_report(name).exit_status, 0)


class Declared(GpuTest):
    def test_devices_from_cc_config_are_offered_and_used(self):
        project = self.mock_project()
        project.add_version("dig", coproc={"type": "miner", "count": 1}, avg_ncpus=0.1)
        for name in "ab":
            project.add_task(name, "await go", app="dig")
        daemon = self.host(project, no_gpus=1, coproc=[
            {"type": "miner", "count": 2, "device_nums": "3 5", "peak_flops": 7e9, "non_gpu": 1},
            {"type": "card"}])
        daemon.do("set_gpu_mode", never=True)
        numbers = {ET.parse(daemon.slot(name) / "init_data.xml").findtext("gpu_device_num")
                   for name in "ab"}
        self.assertEqual(numbers, {"3", "5"})
        self.assertEqual(set(daemon.running()), {"a", "b"})
        self.assertEqual([(gpu.findtext("type"), gpu.findtext("count"),
                           float(gpu.findtext("peak_flops")))
                          for gpu in project.requests[0].find("coprocs")], [("miner", "2", 7e9)])
