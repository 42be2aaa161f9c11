"""Containers, namespaces and VirtualBox under the hardened service."""
import socket
import time
import urllib.request

from machine import *
from harness import SystemTest, process_state, to_xml
from harness.containers import AWAIT_GO, DOCKERFILE, add_container_task, processes_with

BUSY = "sh -c 'until [ -e go ]; do :; done' busy_job"


def figure(name):
    return float(rpc("get_results").findtext(f".//{name}", "0"))


class Cells(SystemTest):
    def setUp(self):
        super().setUp()
        have_gleaner()
        self.project = self.mock_project()

    def slot(self, name):
        return DATA / "slots" / wait_until(lambda: running().get(name), f"{name} to run").findtext("slot")

    def wait_ready(self, slot):
        wait_until(lambda: (slot / "ready").exists() or self.project.reports, "the job to begin")
        self.assertEqual([report.stderr for report in self.project.reports.values()], [])

    def own_settings(self, **settings):
        (DATA / "gleaner.xml").write_text(to_xml({"gleaner": settings}))
        rpc("read_cc_config")

    def cpus_used(self, pid, seconds=15):
        def used():
            return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100

        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds

    def test_a_container_job_is_confined_frozen_limited_and_checked(self):
        port = self.closed_port() + 1
        add_container_task(self.project, "a", f"""
            echo served >index.html; httpd -p 80; mkdir own; chown 1000:1000 own; chmod 700 own
            cat /app/../../gui_rpc_auth.cfg >loot; : >ready; {BUSY}; echo $((6 * 7)) >out""",
                           create=f"-p {port}:80 -v /cvmfs:/cvmfs:shared")
        wait_until(lambda: "Container tasks" in journal(), "the trial")
        self.assertRegex(journal(), r"Container tasks can run, with Podman [\d.]+\n")
        attach(self.project)
        slot = self.slot("a")
        self.wait_ready(slot)
        job = wait_until(lambda: processes_with("busy_job"), "the job")[0]
        self.assertEqual((slot / "loot").read_text(), "")
        self.assertEqual(urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=60).read(), b"served\n")
        self.assertEqual(re.findall(rf"(\S+):{port} ", sh("ss -Hltn")), ["127.0.0.1"])
        self.assertIn("/gleaner.slice/gleaner-tasks.service/", Path(f"/proc/{job}/cgroup").read_text())
        self.assertEqual(os.sched_getscheduler(job), os.SCHED_IDLE)

        sh("boinccmd --set suspend_cpu_usage=40; boinccmd --set niu_suspend_cpu_usage=40")
        alone = self.cpus_used(job, 30)
        sh("boinccmd --set suspend_cpu_usage=0; boinccmd --set niu_suspend_cpu_usage=0")
        self.assertGreater(figure("current_cpu_time"), 15 * alone)
        sh("boinccmd --set_run_mode never")
        wait_until(lambda: process_state(job) == "T", "the job to be frozen")
        frozen = self.cpus_used(job, 5)
        sh("boinccmd --set cpu_usage_limit=25; boinccmd --set niu_cpu_usage_limit=25; boinccmd --set_run_mode auto")
        wait_until(lambda: "slot_" in Path(f"/proc/{job}/cgroup").read_text(), "the cap")
        time.sleep(3)
        before = cpu_seconds(CGROUP)
        limited = self.cpus_used(job)
        print(f"The job uses {alone:.2f} CPUs alone, {frozen:.2f} frozen and {limited:.2f} at 25%, "
              f"where its whole cell uses {(cpu_seconds(CGROUP) - before) / 15:.2f}")
        self.assertEqual(frozen, 0)
        self.assertTrue(0 < limited < 0.27 < alone)

        sh("boinccmd --set cpu_usage_limit=100; boinccmd --set niu_cpu_usage_limit=100")
        (slot / "go").touch()
        self.assertEqual(self.project.wait_report("a").exit_status, 0)
        self.assertEqual(self.project.uploads["a_out"], b"42\n")
        wait_until(lambda: not any(DATA.glob("slots/*/*")) and "cell@" not in sh("systemctl list-units"),
                   "the slot and the cell to go")

    def test_a_stop_ends_a_container_and_it_goes_on_after_a_start(self):
        add_container_task(self.project, "a", f"echo started >>/starts; : >ready; {AWAIT_GO}; cat /starts >out")
        attach(self.project)
        slot = self.slot("a")
        self.wait_ready(slot)
        sh("systemctl stop gleaner")
        self.assertEqual(unit("Result"), "success")
        wait_until(lambda: not attempt("pgrep -u boinc").stdout, "no process to be left")
        (slot / "go").touch()
        sh("systemctl start gleaner")
        self.assertEqual(self.project.wait_report("a").exit_status, 0)
        self.assertEqual(self.project.uploads["a_out"], b"started\n" * 2)

    def test_a_mount_that_the_host_makes_later_in_cvmfs_reaches_the_job(self):
        sh("mkdir -p /cvmfs/repository")
        self.addCleanup(attempt, "umount /cvmfs/repository; rm -r /cvmfs")
        add_container_task(self.project, "a", f": >ready; {AWAIT_GO}; cat /cvmfs/repository/file >out",
                           create="-v /cvmfs:/cvmfs:shared",
                           dockerfile=DOCKERFILE + "RUN ip route | grep default\n")
        attach(self.project)
        slot = self.slot("a")
        self.wait_ready(slot)
        sh("mount -t tmpfs none /cvmfs/repository; echo late >/cvmfs/repository/file")
        (slot / "go").touch()
        self.assertEqual(self.project.wait_report("a").exit_status, 0)
        self.assertEqual(self.project.uploads["a_out"], b"late\n")

    def test_only_the_daemon_is_served_and_namespaces_can_be_granted(self):
        with socket.socket(socket.AF_UNIX) as caller:
            caller.connect("/run/gleaner-cell.socket")
            self.assertIn(b"serves only the daemon", caller.recv(1000))
        self.own_settings(project={"url": self.project.url, "allow_namespaces": 1})
        self.project.add_task("a", "shell 'unshare -Urmpf --mount-proc true' shell 'cat ../../gui_rpc_auth.cfg' "
                                   "shell 'script -qec tty /dev/null'")
        attach(self.project)
        report = self.project.wait_report("a").stderr
        self.assertEqual(re.findall(r"shell: (\d+)", report), ["0", "1", "0"], report)

    def test_the_switch_alone_lets_a_machines_wrapper_run_a_setuid_program(self):
        manager = Path("/usr/local/bin/VBoxManage")
        manager.write_text("#!/bin/sh\necho 7.2.22r170000\n")
        self.addCleanup(sh, f"rm -f {manager} /dev/vboxdrv")
        sh(f"chmod 755 {manager}; mknod -m 600 /dev/vboxdrv c 1 3; install -m 4755 /usr/bin/env /opt/helper")
        self.own_settings(allow_virtualbox=1)
        self.project.add_version(plan_class="vbox64")
        self.project.add_task("a", "shell '/opt/helper cat /dev/vboxdrv' shell 'setsid sleep 4321 &' await go")
        attach(self.project)
        (self.slot("a") / "go").touch()
        report = self.project.wait_report("a").stderr
        self.assertEqual(re.findall(r"shell: (\d+)", report), ["0", "0"], report)
        self.assertEqual(attempt("pgrep -fx 'sleep 4321'").stdout, "")
