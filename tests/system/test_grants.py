"""Native apps with special needs, which stay confined."""
import os
import re
import signal

from harness import SystemTest, is_alive, process_state, to_xml, wait_until
from harness.containers import give_subordinate_ids

NAMESPACES = "unshare -Urm mount -t tmpfs none /tmp"


class Grants(SystemTest):
    def setUp(self):
        super().setUp()
        self.project, self.home, self.shared = self.mock_project(), self.directory(), self.directory()
        (self.home / "diary").write_text("private")
        (self.shared / "table").write_text("public")
        self.shared.chmod(0o777)

    def host(self, **grants):
        """It is not started yet."""
        daemon = self.daemon(self.project, start=False, env={"HOME": str(self.home)})
        self.grant(daemon, **grants)
        return daemon

    def grant(self, daemon, **grants):
        daemon.write("gleaner.xml", to_xml({"gleaner": {"project": {"url": self.project.url, **grants}}}))

    def expect(self, daemon, wanted):
        """Whether each shell command succeeds in a task."""
        self.project.add_task("a", " ".join(f"shell '{command}'" for command in wanted))
        daemon.start()
        report = self.project.wait_report("a")
        statuses = [status == "0" for status in re.findall(r"^shell: (\d+)", report.stderr, re.M)]
        self.assertEqual(dict(zip(wanted, statuses)), wanted, report.stderr)

    def keys(self):
        return {"cat ../../gui_rpc_auth.cfg": False, "cat ../../gleaner.db": False,
                f"cat {self.home}/diary": False}

    def test_by_default_an_app_has_terminals_of_its_own_and_none_of_the_users(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        self.expect(self.host(), {"script -qec tty /dev/null": True, f"exec 3<{os.ttyname(terminal)}": False,
                                  f"cat {self.shared}/table": False, NAMESPACES: False})

    def test_paths_and_devices_can_be_granted_and_the_keys_cannot(self):
        scratch, device = self.home / "scratch", self.directory() / "sensor"
        scratch.mkdir()
        os.mkfifo(device)
        daemon = self.host()
        self.grant(daemon, allow_read=[str(self.shared), str(daemon.dir / "gui_rpc_auth.cfg")],
                   allow_write=[str(scratch), str(self.home), "relative"], allow_device=str(device))
        self.expect(daemon, {f"cat {self.shared}/table": True, f"touch {self.shared}/new": False,
                             f"mkdir {scratch}/new": True, f"exec 3<>{device}": True, **self.keys()})
        self.assertTrue(daemon.log_lines("is not granted, since it would expose"))
        self.assertTrue(daemon.log_lines('must begin with /, and "relative"'))

    def test_an_app_that_may_make_namespaces_still_sees_only_its_own_files(self):
        daemon = give_subordinate_ids(self.host(allow_namespaces=1, allow_write=str(self.shared)), count=0)
        self.expect(daemon, {NAMESPACES: True, "unshare -Urmpf --mount-proc true": True,
                             f"touch {self.shared}/new $HOME/cache $TMPDIR/file": True,
                             "getent hosts localhost": True, "script -qec tty /dev/null": True,
                             "touch /usr/new": False, "ls /proc/1/root/": False, **self.keys(),
                             f"unshare -Urm umount -l {daemon.dir}": False})

    def test_such_an_app_pauses_resumes_crashes_and_ends_as_any_other(self):
        self.project.add_task("a", "say begun checkpoint await go signal 11")
        daemon = self.host(allow_namespaces=1).start()
        slot = daemon.slot("a")
        wait_until((slot / "script_place").exists, "a checkpoint")

        def app():
            pids = [int(pid) for pid in os.listdir("/proc") if pid.isdigit()]
            return next((pid for pid in pids if is_app_in(slot, pid)), None)

        first = wait_until(app, "the app")
        daemon.kill()
        wait_until(lambda: not is_alive(first), "the app to go with its daemon")
        daemon.start()
        os.kill(wait_until(app, "the app"), signal.SIGKILL)
        daemon.wait_log("ended before it was finished")
        daemon.restart().release("a")
        report = self.project.wait_report("a")
        self.assertEqual((report.exit_status != 0, report.stderr.count("begun")), (True, 1))

    def test_the_first_failure_names_the_grant_that_would_mend_it(self):
        daemon = self.host()
        for name, command in {"reads": f"cat {self.shared}/table", "writes": f"mkdir {self.shared}/new",
                              "linked": f"ln -s {self.shared} link; cat $PWD/link/table",
                              "device": "cat /dev/tty", "mounts": NAMESPACES,
                              "snoops": f"cat {self.home}/diary ../../gleaner.db"}.items():
            self.project.add_task(name, f"shell '{command}' exit 1", app=name)
        daemon.start()
        wait_until(lambda: len(self.project.reports) == 6, "the reports")
        hints = dict(re.findall(r"App (\w+) was denied .*</url>(.*)</project>", daemon.log()))
        self.assertEqual(hints, {"reads": f"<allow_read>{self.shared}/table</allow_read>",
                                 "linked": f"<allow_read>{self.shared}/table</allow_read>",
                                 "writes": f"<allow_write>{self.shared}</allow_write>",
                                 "device": "<allow_device>/dev/tty</allow_device>",
                                 "mounts": "<allow_namespaces/>"})


def is_app_in(slot, pid):
    try:
        return (os.readlink(f"/proc/{pid}/exe").endswith("app_program") and process_state(pid) != "Z"
                and os.readlink(f"/proc/{pid}/cwd") == str(slot))
    except OSError:
        return False
