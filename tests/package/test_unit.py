"""What the hardened service can still do, and what it cannot."""
import fcntl
import struct
import time

from machine import *
from harness import SystemTest

IN_USE, EXCLUSIVE_APP = 2, 512


def suspend_reason():
    return int(rpc("get_cc_status").findtext(".//task_suspend_reason"))


class Service(SystemTest):
    def setUp(self):
        super().setUp()
        have_gleaner()
        self.project = self.mock_project()

    def outcomes(self, commands, app="app"):
        """Whether each shell command succeeds in a task."""
        name = f"probe{len(self.project.sent)}"
        self.project.add_task(name, " ".join(f"shell '{command}'" for command in commands), app=app)
        attach(self.project)
        rpc("project_update", project_url=self.project.url)
        report = self.project.wait_report(name).stderr
        self.evidence = report
        return dict(zip(commands, (status == "0" for status in re.findall(r"shell: (\d+)", report))))

    def expect(self, wanted, **options):
        self.maxDiff = None
        self.assertEqual(self.outcomes(wanted, **options), wanted, self.evidence)

    def exempt(self):
        (DATA / "gleaner.xml").write_text(
            to_xml({"gleaner": {"project": {"url": self.project.url, "unconfined": 1}}}))
        sh("systemctl restart gleaner")

    def busy(self, *names):
        for name in names:
            self.project.add_task(name, "spin 9999")
        attach(self.project)
        wait_until(lambda: len(running()) == len(names), "the tasks to run")

    def test_apps_are_confined_and_have_what_they_need(self):
        self.expect({"touch /tmp/a /var/tmp/a /dev/shm/a $HOME/a": True, "getent hosts localhost": True,
                     "mkdir d; chmod 2755 d; tar cf t d; tar xpf t": True, "ip address": True,
                     "python3 -m multiprocessing.pool": True, "taskset 1 nice true": True,
                     "cat ../../gui_rpc_auth.cfg": False, "ls /home/owner": False})

    def test_gpus_work_when_nvidias_files_are_missing_and_a_driver_is_late(self):
        helper = Path("/usr/local/bin/nvidia-modprobe")
        helper.write_text("#!/bin/sh\nmknod -m 666 /dev/nvidia-uvm c 1 3\n")
        helper.chmod(0o755)
        self.addCleanup(sh, f"rm -f {helper} /dev/nvidia-uvm /dev/kfd")
        drop_in("mock.conf", 'Environment=LD_LIBRARY_PATH=/opt/drivers "GPU_MOCK_CUDA=1 8.6 24 20 Mock\\n"')
        wait_until(lambda: "NVIDIA GPU 0: Mock" in journal(), "the card")
        sh("modprobe vgem; udevadm settle; mknod -m 660 /dev/kfd c 1 3; chgrp render /dev/kfd")
        self.project.add_version("gpu", coproc={"type": "NVIDIA", "count": 1}, plan_class="cuda")
        devices = ["nvidia-uvm", "kfd", "dri/renderD128", "dri/card0"]
        self.expect({**{f"exec 3<>/dev/{name}": True for name in devices},
                     "printf name >/proc/self/comm": True}, app="gpu")

    def test_the_drop_in_allows_setuid_helpers_and_containers_but_no_keyboard(self):
        sh("install -m 4755 /usr/bin/env /opt/helper")
        needs = ["/opt/helper unshare -mpf --mount-proc true", "unshare -Urmpf --mount-proc true"]
        keyboard = {"exec 3</dev/input/event0": False}
        self.exempt()
        self.expect({**dict.fromkeys(needs, False), **keyboard, "cat ../../gui_rpc_auth.cfg": True})
        sh(f"mkdir -p {DROP_INS}; ln -s /usr/share/gleaner/unconfined.conf {DROP_INS}/; "
           "systemctl daemon-reload; systemctl restart gleaner")
        self.expect({**dict.fromkeys(needs, True), **keyboard})
        (DATA / "gleaner.xml").unlink()
        sh("systemctl restart gleaner")
        self.expect({**dict.fromkeys(needs, False), "cat ../../gui_rpc_auth.cfg": False})

    def wait_reason(self, number):
        wait_until(lambda: suspend_reason() == number, f"suspend reason {number}")

    def test_a_keyboard_that_is_plugged_in_is_sensed(self):
        set_event_bit, set_key_bit, set_up, create = 0x40045564, 0x40045565, 0x405c5503, 0x5501
        key, repeat, shift = 1, 0x14, 42
        sh("modprobe uinput; boinccmd --set run_if_user_active=0")
        wait_until(lambda: attempt("pgrep watch-input").stdout, "the relay")
        self.assertEqual(suspend_reason(), 0)
        with open("/dev/uinput", "wb", buffering=0) as device:
            for request, value in [(set_event_bit, key), (set_event_bit, repeat), (set_key_bit, shift),
                                   (set_up, struct.pack("4H80sI", 3, 1, 1, 1, b"keys", 0)), (create, 0)]:
                fcntl.ioctl(device, request, value)
            events = [(key, shift, 1), (0, 0, 0), (key, shift, 0), (0, 0, 0)]
            press = b"".join(struct.pack("llHHi", 0, 0, *event) for event in events)
            wait_until(lambda: device.write(press) and suspend_reason() == IN_USE, "a key to count")
        self.assertNotIn("cannot be watched", journal())

    def test_terminals_other_users_programs_and_memory_are_sensed(self):
        sh("boinccmd --set exclusive_app=tail; systemd-run --unit=game --uid=owner tail -f /dev/null")
        self.wait_reason(EXCLUSIVE_APP)
        sh("systemctl stop game; boinccmd --set run_if_user_active=0")
        self.wait_reason(0)
        sh(f"nsenter -m -t {unit('MainPID')} runuser -u boinc -- sh -c ': >>/proc/pressure/memory'")
        with contextlib.ExitStack() as stack:
            keys, shell = (stack.enter_context(open(end, "r+b", 0)) for end in os.openpty())
            wait_until(lambda: keys.write(b"a\n") and shell.read(2) and suspend_reason() == IN_USE,
                       "typing to count")

    def test_a_stop_loses_nothing_and_the_watchdog_ends_a_hang(self):
        self.project.add_task("a", "say begun checkpoint await go write out done", outputs=["out"])
        attach(self.project)
        wait_until(lambda: list(DATA.glob("slots/*/script_place")), "a checkpoint")
        sh("boinccmd --set cpu_usage_limit=50; systemctl stop gleaner")
        self.assertEqual(unit("Result"), "success")
        wait_until(lambda: not attempt("pgrep -u boinc").stdout, "no process to be left")
        drop_in("quick.conf", "WatchdogSec=10\nRestartSec=1\nTimeoutAbortSec=2")
        time.sleep(25)
        self.assertEqual(unit("NRestarts"), "0")
        sh(f"kill -STOP {unit('MainPID')}")
        wait_until(lambda: unit("NRestarts") == "1" and unit("ActiveState") == "active", "a restart")
        (DATA / "slots" / wait_until(running)["a"].findtext("slot") / "go").touch()
        report = self.project.wait_report("a")
        self.assertEqual((report.exit_status, report.stderr.count("begun")), (0, 1))

    def cpus_used(self, seconds=10):
        before = cpu_seconds(CGROUP)
        time.sleep(seconds)
        return (cpu_seconds(CGROUP) - before) / seconds

    def test_the_cpu_limit_is_kept_by_the_delegated_cgroup(self):
        self.busy("a", "b")
        sh("boinccmd --set cpu_usage_limit=25; boinccmd --set niu_cpu_usage_limit=25")
        wait_until(lambda: [path.read_text() for path in CGROUP.glob("**/*/cpu.max")].count("25000 100000\n")
                   == 2, "a cap on each task")
        print(f"At 25% of two CPUs it uses {self.cpus_used():.2f}")
        sh("systemctl reload gleaner && systemctl restart gleaner")
        wait_until(lambda: len(running()) == 2, "the tasks to run again")

    def test_it_gives_way_to_the_owner_and_still_answers(self):
        drop_in("quick.conf", "WatchdogSec=60")
        self.busy("a", "b")
        alone = self.cpus_used()
        self.assertGreater(alone, 1.5)
        sh("systemd-run --unit=load --slice=user.slice sh -c 'for i in 1 2 3 4; do yes & done >/dev/null; wait'")
        self.addCleanup(sh, "systemctl stop load")
        beside, waits = self.cpus_used(70), []
        for _ in range(20):
            time.sleep(0.5)
            began = time.monotonic()
            rpc("get_cc_status")
            waits.append(time.monotonic() - began)
        self.assertEqual(unit("NRestarts"), "0")
        began = time.monotonic()
        sh("systemctl stop gleaner")
        print(f"It uses {alone:.2f} CPUs alone and {beside:.3f} beside the owner. Then a login and a query "
              f"take up to {max(waits):.2f} s, and a stop {time.monotonic() - began:.0f} s")
        self.assertEqual(unit("Result"), "success")
        self.assertLess(beside, alone / 20)
        self.assertLess(max(waits), 1)

    def test_a_user_can_have_a_service_whose_apps_reach_nothing_of_their_session(self):
        def as_owner(command):
            return sh(f"runuser -u owner -- env XDG_RUNTIME_DIR=/run/user/1000 {command}")

        sh("systemctl stop gleaner; loginctl enable-linger owner; systemctl start user@1000")
        self.addCleanup(sh, "loginctl disable-linger owner; systemctl stop user@1000")
        self.assertIn("inactive", as_owner("systemctl --user show -p ActiveState gleaner"))
        as_owner("systemctl --user enable --now gleaner")
        as_owner("systemd-run --user systemd-socket-activate -a -l /home/owner/agent -l @agent true")
        as_owner("sh -c 'echo private > /tmp/diary'")
        connect = "python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect(%s)\""
        sockets = [connect % f"bytes({list(path.encode())})"
                   for path in ("/run/user/1000/bus", "/home/owner/agent", "\0agent")]
        for command in [*sockets, "cat /tmp/diary"]:
            wait_until(lambda: attempt(f"runuser -u owner -- {command}").returncode == 0, command)
        wanted = {**dict.fromkeys(sockets, False), "cat /tmp/diary": False, "cat /proc/self/cgroup >&2": True,
                  "echo a > /tmp/own && cat /tmp/own": True, "getent hosts localhost": True,
                  "python3 -c \"import multiprocessing as m; m.Pool(1).map(abs, [1])\"": True}
        self.project.add_task("a", " ".join(f"shell '{command}'" for command in wanted))
        as_owner(f"boinccmd --dir /home/owner/gleaner --project_attach {self.project.url} {self.project.key}")
        report = self.project.wait_report("a").stderr
        self.assertEqual([status == "0" for status in re.findall(r"shell: (\d+)", report)],
                         list(wanted.values()), report)
        self.assertIn("/gleaner.slice/gleaner-tasks.service/", report)
        as_owner("systemctl --user reload gleaner")
        as_owner("systemctl --user disable --now gleaner")
