"""Giving way to the host's owner. Each daemon senses a staged /sys, /proc and /dev."""
import json
import os
import re
import struct
import subprocess
import time
from pathlib import Path

from harness import BUILD, PATIENCE, SystemTest, mock_gpus, wait_until
from harness.control import boinccmd
from harness.daemon import GAME_PAD, KEYBOARD, POWER_BUTTON

BATTERIES, IN_USE, USER_REQUEST, EXCLUSIVE_APP = 1, 2, 4, 512


def reason(daemon):
    return int(daemon.rpc("get_cc_status").findtext(".//task_suspend_reason"))


class GuestTest(SystemTest):
    def host(self, files, **options):
        """A daemon with one task that waits to be released."""
        self.project = self.mock_project()
        self.project.add_task("a", "await go")
        daemon = self.daemon(self.project, start=False, **options)
        daemon.stage(files)
        return daemon

    def expect(self, daemon, number):
        """Reading the settings makes the daemon read its sensors too."""
        daemon.do("read_cc_config")
        wait_until(lambda: reason(daemon) == number, f"suspend reason {number}")


class Host(GuestTest):
    def test_a_peak_between_two_measurements_is_known(self):
        project = self.mock_project()
        project.add_task("a", "memory 400", workunit={"rsc_memory_bound": 5e8})
        self.daemon(project)
        project.wait_report("a")
        peaks = [request.findtext("result/final_peak_working_set_size") for request in project.requests]
        self.assertGreater(float(next(filter(None, peaks))), 4e8)

    def test_servers_are_told_the_cgroups_limits(self):
        self.host({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "100000 100000",
                   "sys/fs/cgroup/memory.max": 2 ** 29}, options={"ncpus": None}).start()
        host = self.project.wait_requests(1).find("host_info")
        self.assertEqual((int(host.findtext("p_ncpus")), float(host.findtext("m_nbytes"))), (1, 2 ** 29))

    def test_the_affinity_mask_counts_when_it_is_the_smaller(self):
        daemon = self.host({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "6400000 100000"},
                           options={"ncpus": None})
        command = daemon.command()
        daemon.command = lambda: ["taskset", "-c", str(min(os.sched_getaffinity(0))), *command]
        daemon.start()
        self.assertEqual(self.project.wait_requests(1).findtext("host_info/p_ncpus"), "1")

    def test_a_gpu_whose_driver_comes_late_is_used(self):
        ready = self.tmp / "ready"
        daemon = self.host({}, options={"no_gpus": 0},
                           env={**mock_gpus(["1 8.6 24 20 Late"]), "GPU_MOCK_READY_WITH": str(ready)}).start()
        daemon.wait_running("a")
        ready.touch()
        daemon.stage({"dev/dri/renderD128": ""})
        daemon.do("read_cc_config")
        daemon.wait_log("NVIDIA GPU 0: Late")
        wait_until(lambda: any(request.find("coprocs/coproc_cuda") is not None
                               for request in self.project.requests), "a request for the card")


class Session(GuestTest):
    def setUp(self):
        super().setUp()
        if not os.path.exists("/proc/self/autogroup"):
            self.skipTest("the kernel has no autogroups")

    def start(self, *leader):
        """In a new session: the tests' own may be the kernel's first, which has no autogroup."""
        daemon = self.host({}, options={"no_priority_change": 0})
        command = daemon.command()
        daemon.command = lambda: ["setsid", *leader, *command]
        daemon.start().wait_running("a")
        return daemon

    @staticmethod
    def nice(pid):
        return int(Path(f"/proc/{pid}/autogroup").read_text().split()[-1])

    def test_the_daemons_own_session_gives_way_while_a_task_works(self):
        daemon = self.start()
        for mode, nice in ("always", 19), ("never", 0), ("always", 19):
            boinccmd(daemon, "--set_run_mode", mode)
            wait_until(lambda: self.nice(daemon.process.pid) == nice, f"a nice value of {nice}")

    def test_a_session_with_other_programs_in_it_keeps_its_share(self):
        daemon = self.start("timeout", "--foreground", "0")  # only waits, and passes signals on
        self.assertEqual(self.nice(daemon.process.pid), 0)


class Caps(GuestTest):
    """In a staged cgroup, a file holds all that was written to it."""

    def limited(self, mark=b"1", controllers="cpuset cpu memory"):
        daemon = self.host({"proc/self/cgroup": "0::/unit", "sys/fs/cgroup/unit/cgroup.procs": 4242,
                            "sys/fs/cgroup/unit/cgroup.controllers": controllers})
        self.group = daemon.root / "sys/fs/cgroup/unit"
        try:
            os.setxattr(self.group, "user.delegate", mark)
        except OSError:
            self.skipTest("the file system has no extended attributes")
        daemon.start().wait_running("a")
        self.assertFalse((self.group / "main").exists())
        return daemon

    def lines(self, name):
        path = self.group / name
        return path.read_text().splitlines() if path.exists() else []

    def test_a_delegated_cgroup_holds_each_app_to_the_limit(self):
        daemon = self.limited()
        for percent, quotas in (25, ["25000 100000"]), (100, ["25000 100000", "max 100000"]):
            boinccmd(daemon, "--set", f"cpu_usage_limit={percent}")
            boinccmd(daemon, "--set", f"niu_cpu_usage_limit={percent}")
            wait_until(lambda: self.lines("slot_0/cpu.max") == quotas, "the quota")
        pid = daemon.rpc("get_results").findtext(".//pid")
        self.assertEqual(self.lines("slot_0/cgroup.procs"), [pid])
        self.assertEqual(self.lines("main/cgroup.procs"), ["4242"])
        daemon.stop()
        self.assertEqual(self.lines("cgroup.subtree_control"), ["+cpu", "-cpu"])

    def test_a_cgroup_that_refuses_leaves_the_limit_to_turns(self):
        daemon = self.limited()
        (self.group / "cgroup.subtree_control").mkdir()
        boinccmd(daemon, "--set", "niu_cpu_usage_limit=25")
        daemon.wait_log("Tasks take turns to rest")

    def test_a_cgroup_that_is_not_delegated_or_has_no_cpu_controller_is_left_alone(self):
        for options in {"mark": b"0"}, {"controllers": "cpuset memory"}:
            daemon = self.limited(**options)
            boinccmd(daemon, "--set", "niu_cpu_usage_limit=25")
            daemon.stop()
            self.assertEqual(sorted(os.listdir(self.group)), ["cgroup.controllers", "cgroup.procs"])


class Owner(GuestTest):
    AWAY = {"run_if_user_active": 0}

    def device(self, daemon, name):
        (daemon.root / "dev/input").mkdir(parents=True)
        os.mkfifo(daemon.root / "dev/input" / name)
        descriptor = os.open(daemon.root / "dev/input" / name, os.O_RDWR)
        self.addCleanup(os.close, descriptor)
        return descriptor

    def test_a_key_suspends_and_the_settings_say_for_how_long(self):
        daemon = self.host({"sys/class/input/event3/device/capabilities/ev": KEYBOARD}, prefs=self.AWAY)
        keyboard = self.device(daemon, "event3")
        daemon.start().wait_running("a")
        os.write(keyboard, bytes(24))
        daemon.wait_log("Suspending computation: computer is in use")
        self.assertIn("--set run_if_user_active=1", boinccmd(daemon, "--why"))
        boinccmd(daemon, "--set", "idle_time_to_run=0")
        daemon.wait_running("a")

    def test_typing_in_a_terminal_counts_unless_it_is_ignored(self):
        daemon = self.host({"dev/pts/4": ""}, prefs=self.AWAY).start()
        daemon.wait_running("a")  # a terminal that has only been made is not in use
        os.utime(daemon.root / "dev/pts/4", (time.time() + 3, time.time()))
        self.expect(daemon, IN_USE)
        boinccmd(daemon, "--set", "ignore_tty=/dev/pts/")
        self.expect(daemon, 0)

    def test_an_unreadable_keyboard_is_told_of_once_until_another_source_works(self):
        daemon = self.host({"sys/class/input/event0/device/capabilities/ev": KEYBOARD},
                           prefs=self.AWAY).start()
        daemon.wait_running("a")
        self.expect(daemon, 0)
        self.assertIn("cannot be watched", boinccmd(daemon, "--status"))
        daemon.stage({"dev/shm/idle_detect_shmem": struct.pack("qq", *[int(time.time())] * 2)})
        self.expect(daemon, IN_USE)
        self.assertNotIn("cannot be watched", boinccmd(daemon, "--status"))
        self.assertEqual(len(daemon.log_lines("cannot be watched")), 1)

    def test_a_readable_game_pad_does_not_stand_in_for_the_keyboard(self):
        daemon = self.host({"sys/class/input/event0/device/capabilities/ev": KEYBOARD,
                            "sys/class/input/event1/device/capabilities/ev": GAME_PAD}, prefs=self.AWAY)
        pad = self.device(daemon, "event1")
        daemon.start().wait_log("cannot be watched")
        os.write(pad, bytes(24))
        self.expect(daemon, IN_USE)

    def test_a_server_with_only_a_power_button_is_not_told(self):
        daemon = self.host({"sys/class/input/event0/device/capabilities/ev": POWER_BUTTON},
                           prefs=self.AWAY).start()
        daemon.wait_running("a")
        self.assertFalse(daemon.log_lines("cannot be watched"))

    def test_batteries_and_their_threshold(self):
        battery = "sys/class/power_supply/BAT0/"
        daemon = self.host({battery + "type": "Battery", battery + "status": "Discharging",
                            battery + "capacity": 40}, prefs={"run_on_batteries": 0}).start()
        self.expect(daemon, BATTERIES)
        boinccmd(daemon, "--set", "run_on_batteries=1")
        self.expect(daemon, 0)
        boinccmd(daemon, "--set", "min_battery_pct=50")
        self.assertIn("battery low", json.dumps(json.loads(boinccmd(daemon, "--why", "--json"))))

    def test_an_exclusive_app_is_named(self):
        daemon = self.host({"proc/77/cmdline": b"/usr/games/Chess\0--easy\0"},
                           options={"exclusive_app": "chess"}).start()
        self.expect(daemon, EXCLUSIVE_APP)
        self.assertIn("exclusive app is running: chess", boinccmd(daemon, "--why"))
        boinccmd(daemon, "--set_run_mode", "always")
        daemon.wait_running("a")

    def test_a_script_with_a_long_name_is_known_and_its_editor_is_not(self):
        script = b"/opt/render-the-whole-film.sh\0"
        daemon = self.host({"proc/7/cmdline": b"vi\0" + script, "proc/7/comm": "vi"},
                           options={"exclusive_app": "render-the-whole-film.sh"}).start()
        daemon.wait_running("a")
        self.expect(daemon, 0)
        daemon.stage({"proc/8/cmdline": b"/bin/sh\0-e\0" + script, "proc/8/comm": "render-the-whol"})
        self.expect(daemon, EXCLUSIVE_APP)


class Heat(GuestTest):
    def expect_why(self, daemon, text):
        wait_until(lambda: text in boinccmd(daemon, "--why"), text)

    def test_the_cpus_own_sensor_counts(self):
        daemon = self.host({"sys/class/hwmon/hwmon0/name": "nvme", "sys/class/hwmon/hwmon0/temp1_input": 99000,
                            "sys/class/hwmon/hwmon1/name": "coretemp",
                            "sys/class/hwmon/hwmon1/temp9_input": 127000, "sys/class/hwmon/hwmon1/temp9_fault": 1,
                            "sys/class/hwmon/hwmon1/temp3_input": 71000}).start()
        daemon.wait_running("a")
        boinccmd(daemon, "--set", "max_cpu_temperature=70")

        def held_to():
            return re.search(r"(\d+)% of the time, to keep to max_cpu_temperature", boinccmd(daemon, "--why"))

        # Each degree too many costs 2% at once, so the disk's or the faulty sensor would cost over half.
        self.assertGreater(int(wait_until(held_to, "a reading")[1]), 50)
        daemon.stage({"sys/class/hwmon/hwmon1/temp3_input": 50000})
        wait_until(lambda: not held_to(), "a cool reading")

    def gpu_host(self, kind, plan_class, **cards):
        project = self.mock_project()
        project.add_version(coproc={"type": kind, "count": 1}, avg_ncpus=0.1, plan_class=plan_class)
        project.add_task("a", "await go")
        return self.daemon(project, options={"no_gpus": 0}, env=mock_gpus(**cards))

    def test_nvml_gives_a_cards_power(self):
        daemon = self.gpu_host("NVIDIA", "cuda", cuda=["3 8.6 24 20 Hot"])
        boinccmd(daemon, "--set", "max_gpu_watts=200")
        self.expect_why(daemon, "to keep to max_gpu_watts")
        self.assertNotIn("nvidia-ml", Path(f"/proc/{daemon.process.pid}/maps").read_text())

    def test_hwmon_gives_another_cards_temperature(self):
        daemon = self.gpu_host("ATI", "opencl_ati", opencl=["0 gpu 5 16 AMD cl_khr_pci_bus_info Radeon"])
        daemon.stage({"sys/bus/pci/devices/0000:05:00.0/hwmon/hwmon2/temp1_input": 88000})
        boinccmd(daemon, "--set", "max_gpu_temperature=75")
        self.expect_why(daemon, "to keep to max_gpu_temperature")


class Prices(GuestTest):
    def test_a_refreshed_file_applies_by_itself(self):
        daemon = self.host({})
        daemon.write("prices.csv", "from;price\r\n00:00;0,41\r\n".encode("utf-16"))
        daemon.start().wait_running("a")
        boinccmd(daemon, "--set", "max_price=0.2")
        self.assertIn("the price of power is too high", boinccmd(daemon, "--why"))
        daemon.write("new.csv", "00:00,0.1\n")
        (daemon.dir / "new.csv").replace(daemon.dir / "prices.csv")
        daemon.wait_log("Resuming computation")

    def test_a_link_applies_once_its_target_is_there(self):
        for beside in False, True:
            daemon = self.host({})
            target = (daemon.dir if beside else self.directory()) / "feed.csv"
            (daemon.dir / "prices.csv").symlink_to(target.name if beside else target)
            daemon.start().wait_running("a")
            boinccmd(daemon, "--set", "max_price=0.2")
            daemon.wait_log("Suspending computation")
            time.sleep(0.5)  # lets the look that follows a saved setting pass
            target.write_text("00:00,0.1\n")
            daemon.wait_log("Resuming computation")

    def test_the_emulator_shows_the_cost_and_the_work(self):
        daemon = self.host({}).start()
        daemon.wait_running("a")
        daemon.stop()
        daemon.write("prices.csv", "00:00,1\n06:00,3\n")
        always, cheap = (json.loads(subprocess.check_output(
            [BUILD / "sched_sim/sched_sim", "--dir", daemon.dir, "--duration", "86400", "--json",
             "--set", f"cheapest_hours={hours}"], cwd=self.tmp)) for hours in (0, 6))
        self.assertAlmostEqual(always["cost_per_kilowatt"], 6 + 18 * 3, delta=1)
        self.assertAlmostEqual(cheap["cost_per_kilowatt"], 6, delta=0.2)
        self.assertAlmostEqual(cheap["resources"][0]["available_seconds"], 6 * 3600, delta=600)
        rows = json.loads(subprocess.check_output(
            [BUILD / "sched_sim/sched_sim", "--dir", daemon.dir, "--json", "--sweep", "cheapest_hours=0,6",
             "--seeds", "1"], cwd=self.tmp))
        for row, single in zip(rows, (always, cheap), strict=True):
            self.assertAlmostEqual(row["cost_per_kilowatt"]["mean"], single["cost_per_kilowatt"], delta=1)


class Cards(GuestTest):
    def test_one_card_is_suspended_and_the_other_takes_two_tasks(self):
        project = self.mock_project()
        project.add_version(coproc={"type": "NVIDIA", "count": 1}, avg_ncpus=0.1, plan_class="cuda")
        for name in "abcd":
            project.add_task(name, "await go")
        daemon = self.daemon(project, options={"no_gpus": 0},
                             env=mock_gpus(["1 8.6 24 20 Twin", "2 8.6 24 20 Twin"]))

        def expect(*counts):
            wait_until(lambda: counts == tuple(
                len(device.findall("task")) for device in daemon.rpc("get_overview").iter("device"))[1:],
                f"{counts} tasks on the cards")

        expect(1, 1)
        boinccmd(daemon, "--gpu", "0", "suspend")
        boinccmd(daemon, "--gpu", "nvidia:1", "tasks", "2")
        expect(0, 2)
        daemon.restart()
        expect(0, 2)
        self.assertIn("--gpu NVIDIA:0 resume", boinccmd(daemon, "--why"))
        boinccmd(daemon, "--gpu", "0", "resume")
        expect(1, 2)
        for words, complaint in (("2 suspend", "choose from NVIDIA:0, NVIDIA:1"), ("0 tasks", "a count"),
                                 ("0 suspend 3600", "--set_gpu_mode")):
            with self.assertRaises(subprocess.CalledProcessError) as caught:
                boinccmd(daemon, "--gpu", *words.split())
            self.assertIn(complaint, caught.exception.stderr)

    def test_an_order_stays_with_its_card_when_the_numbers_shift(self):
        project = self.mock_project()
        project.add_version(coproc={"type": "NVIDIA", "count": 1}, avg_ncpus=0.1, plan_class="cuda")
        project.add_task("a", "await go")
        cards = ["1 8.6 24 20 Twin", "2 8.6 24 20 Twin"]
        daemon = self.daemon(project, options={"no_gpus": 0}, env=mock_gpus(cards))
        daemon.wait_running("a")
        boinccmd(daemon, "--gpu", "0", "suspend")
        daemon.env.update(mock_gpus(cards[1:]))
        daemon.restart().wait_running("a")
        daemon.env.update(mock_gpus(cards[::-1]))
        daemon.restart().wait_running("a")
        self.assertIn("--gpu NVIDIA:1 resume", boinccmd(daemon, "--why"))

    def test_a_weaker_card_is_used_as_soon_as_the_user_allows_it(self):
        project = self.mock_project()
        project.add_version(coproc={"type": "NVIDIA", "count": 1}, avg_ncpus=0.1, plan_class="cuda")
        for name in "ab":
            project.add_task(name, "await go")
        daemon = self.daemon(project, options={"no_gpus": 0},
                             env=mock_gpus(["1 8.6 24 20 Strong", "2 6.1 4 3 Weak"]))
        pid = daemon.pid("a")
        self.assertEqual(list(daemon.running()), ["a"])
        with self.assertRaises(subprocess.CalledProcessError) as caught:
            boinccmd(daemon, "--gpu", "1", "resume")
        self.assertIn("GPU 1 is left out", caught.exception.stderr)
        boinccmd(daemon, "--set", "use_all_gpus=1")
        daemon.wait_running("b")
        self.assertEqual(daemon.pid("a"), pid)
        boinccmd(daemon, "--set", "quiet_end_hour=24")
        self.assertRegex(boinccmd(daemon, "--why"), "the quiet hours\n.*--set quiet_use_gpus=1")


class Finish(GuestTest):
    def busy_host(self, script):
        self.project = self.mock_project()
        for name in "ab":
            self.project.add_task(name, script)
        daemon = self.daemon(self.project, options={"ncpus": 1, "report_results_immediately": 0})
        daemon.wait_running("a")
        wait_until(lambda: len(daemon.tasks()) == 2, "both tasks")
        return daemon

    def test_the_running_task_is_reported_and_no_other_starts_until_a_mode_is_set(self):
        daemon = self.busy_host("await go")
        boinccmd(daemon, "--finish")
        self.project.add_task("c", "")
        daemon.restart().release("a")
        self.assertEqual(self.project.wait_report("a").exit_status, 0)
        wait_until(lambda: list(daemon.tasks()) == ["b"], "the acknowledgement")
        self.assertEqual(reason(daemon), USER_REQUEST)
        self.assertFalse(daemon.log_lines("Starting task b"))
        self.assertIn("--finish lets no more tasks start", boinccmd(daemon, "--why"))
        boinccmd(daemon, "--set_run_mode", "auto")
        daemon.wait_running("b")

    def test_it_quits_after_the_report(self):
        daemon = self.busy_host("await go")
        boinccmd(daemon, "--finish", "quit")
        daemon.release("a")
        self.assertEqual(daemon.process.wait(PATIENCE), 0)
        self.assertEqual(self.project.wait_report("a").exit_status, 0)

    def test_it_does_not_wait_for_a_task_that_the_user_had_suspended(self):
        daemon = self.busy_host("await go")
        boinccmd(daemon, "--set", "leave_apps_in_memory=1")
        boinccmd(daemon, "--task", self.project.url, "a", "suspend")
        daemon.wait_running("b")
        boinccmd(daemon, "--finish", "quit")
        daemon.release("b")
        self.assertEqual(daemon.process.wait(PATIENCE), 0)

    def test_a_task_stops_at_its_next_checkpoint_and_goes_on_from_there(self):
        daemon = self.busy_host("await go spin 0.3 checkpoint await end")
        boinccmd(daemon, "--finish", "checkpoint", "quit")
        daemon.release("a")
        self.assertEqual(daemon.process.wait(PATIENCE), 0)
        boinccmd(daemon.start(), "--set_run_mode", "auto")
        daemon.wait_log("Resuming task a from its checkpoint")
