"""What an app may not do, and what happens when it hangs."""
import os
import re
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import SystemTest, is_alive, mock_gpus, to_xml, wait_until


class Confinement(SystemTest):
    def statuses(self, commands, unconfined=False):
        """Whether each shell command succeeds in a task."""
        project, other = self.mock_project(), self.mock_project()
        home = self.directory()
        (home / "diary").write_text("private")
        daemon = self.daemon(project, other, start=False, env={"HOME": str(home)})
        outside = self.directory() / "password"
        (daemon.dir / "gui_rpc_auth.cfg").rename(outside)
        (daemon.dir / "gui_rpc_auth.cfg").symlink_to(outside)
        daemon.write("gleaner.xml", to_xml(
            {"gleaner": {"project": {"url": project.url, "unconfined": unconfined}}}))
        names = dict(home=home, other=daemon.project_dir(other.url).name,
                     own=daemon.project_dir(project.url).name)
        project.add_task("a", " ".join(f"shell '{each.format(**names)}'" for each in commands))
        daemon.start()
        if daemon.log_lines("not confined|cannot keep them"):
            raise unittest.SkipTest("this kernel cannot confine fully")
        found = re.findall(r"^shell: (\d+)", project.wait_report("a").stderr, re.M)
        return {command: status == "0" for command, status in zip(commands, found, strict=True)}

    FORBIDDEN = ["cat ../../gui_rpc_auth.cfg", "cat ../../gleaner.db >/dev/null",
                 "cat ../../account_{other}.xml", "cat {home}/diary", "touch ../../planted",
                 "ls ../../projects", "ln ../../gleaner.db stolen",
                 "kill -0 $(sed -n s/.*client_pid.\\\\\\([0-9][0-9]*\\\\\\).*/\\\\1/p init_data.xml)"]

    def test_an_app_cannot_reach_secrets_or_the_daemon(self):
        self.assertEqual(self.statuses(self.FORBIDDEN), dict.fromkeys(self.FORBIDDEN, False))

    def test_the_user_can_exempt_a_project(self):
        self.assertEqual(self.statuses(self.FORBIDDEN, unconfined=True),
                         dict.fromkeys(self.FORBIDDEN, True))

    def test_an_app_has_the_system_its_own_files_a_home_and_temporary_space(self):
        allowed = ["cat /etc/passwd /proc/cpuinfo >/dev/null", "mkdir -p a/b && touch a/b/c",
                   "mv a ../../projects/{own}/", "touch $HOME/cache", "rm $(mktemp)",
                   "head -c1 /dev/urandom >/dev/null", "sleep 9 & kill $!", "getent hosts localhost"]
        self.assertEqual(self.statuses(allowed), dict.fromkeys(allowed, True))

    def test_a_link_planted_as_an_output_is_not_uploaded(self):
        project = self.mock_project()
        daemon = self.daemon(project, start=False)
        directory = daemon.project_dir(project.url)
        project.add_task("a", f"shell 'ln -s ../../gui_rpc_auth.cfg {directory}/a_out'", outputs=["out"])
        daemon.start()
        self.assertEqual(project.wait_report("a").state, 3)
        self.assertEqual(project.uploads, {})

    def test_secrets_are_private_and_in_no_log(self):
        project = self.mock_project()
        project.add_task("a", "await go")
        daemon = self.daemon(log_flags=dict(task_debug=1, file_xfer_debug=1, work_fetch_debug=1,
                                            sched_op_debug=1, http_debug=1, gui_rpc_debug=1))
        daemon.attach(project)
        daemon.wait_running("a")
        daemon.stop()
        holders = [path for path in daemon.dir.rglob("*")
                   if path.is_file() and project.key.encode() in path.read_bytes()]
        self.assertGreaterEqual(len(holders), 3)
        self.assertEqual({path.name: stat.S_IMODE(path.stat().st_mode) for path in holders},
                         {path.name: 0o600 for path in holders})
        self.assertNotIn(project.key, daemon.log())


class Hangs(SystemTest):
    def test_a_deadlock_restarts_from_its_checkpoint_and_mere_silence_costs_nothing(self):
        service = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        receiver = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        receiver.bind(("127.0.0.1", 0))
        port = receiver.getsockname()[1]
        project = self.mock_project()
        project.add_task("hung", "say begun deadlock write out done", outputs=["out"])
        quiet = {"writer": "shell 'until test -e go; do echo . >> log; sleep 2; done'",
                 "poller": "await go", "asker": f"ask {service.getsockname()[1]}",
                 "stopped": "await go", "suspended": "await go",
                 "sender": f"shell 'bash -c \"until test -e go; do echo . >/dev/udp/127.0.0.1/{port}; sleep 1; done\"'"}
        for name, script in quiet.items():
            project.add_task(name, f"say begun {script}")
        project.add_task("spare", "await go")
        daemon = self.daemon(project, options={"ncpus": 7})
        pids, slots = ({name: find(name) for name in quiet} for find in (daemon.pid, daemon.slot))
        os.kill(pids["stopped"], signal.SIGSTOP)
        self.assertNotIn("spare", daemon.running())
        daemon.do("suspend_result", project_url=project.url, name="suspended")

        report = wait_until(lambda: project.reports.get("hung"), "the report", patience=240)
        self.assertEqual((report.exit_status, report.stderr.count("begun")), (0, 1))
        wait_until(lambda: len(daemon.log_lines("(poller|asker) is idle")) == 2, "both", patience=240)
        self.assertEqual(len(daemon.log_lines("has hung")), 1)
        self.assertEqual(daemon.log_lines("(writer|sender|stopped|suspended) is idle"), [])

        os.kill(pids["stopped"], signal.SIGCONT)
        daemon.do("resume_result", project_url=project.url, name="suspended")
        service.accept()[0].close()
        for name, slot in slots.items():
            if name != "asker":
                (slot / "go").touch()
        for name in quiet:
            report = project.wait_report(name)
            self.assertEqual((report.exit_status, report.stderr.count("begun")), (0, 1), name)

    def test_a_deadlocked_gpu_task_is_restarted_soon_only_if_its_card_is_idle(self):
        project = self.mock_project()
        project.add_version("gpu", coproc={"type": "NVIDIA", "count": 1}, plan_class="cuda")
        for name in "ab":
            project.add_task(name, "deadlock await go", app="gpu")
        daemon = self.daemon(project, options={"no_gpus": 0},
                             env=mock_gpus(["1 8.6 24 20 Idle", "2 8.6 24 20 Idle"], [], ""))
        cards = {name: re.search(r"<gpu_device_num>(\d)", (daemon.slot(name) / "init_data.xml").read_text())[1]
                 for name in "ab"}
        hung = wait_until(lambda: daemon.log_lines("has hung"), "a hang", patience=240)
        self.assertEqual([cards[re.search(r"Task (\w)", line)[1]] for line in hung], ["0"])

    def test_an_app_that_is_writing_its_checkpoint_may_finish_it(self):
        project = self.mock_project()
        project.add_task("a", "deaf shell 'touch begun; for i in $(seq 40); do echo $i >> state; "
                              "sleep 0.2; done; sleep 1000'")
        daemon = self.daemon(project)
        slot, pid = daemon.slot("a"), daemon.pid("a")
        wait_until((slot / "begun").exists)
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual(len((slot / "state").read_text().split()), 40)
        self.assertFalse(is_alive(pid))


class Stopping(SystemTest):
    def test_an_app_that_computes_in_a_critical_section_may_finish_it(self):
        project = self.mock_project()
        project.add_task("a", "deaf write begun . spin 9 write state whole checkpoint heed await go")
        daemon = self.daemon(project)
        slot = daemon.slot("a")
        wait_until((slot / "begun").exists)
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual((slot / "state").read_text(), "whole")

    def test_time_in_which_the_daemon_was_stopped_counts_only_if_the_app_ran(self):
        project = self.mock_project()
        for name in "frozen", "finished", "running":
            project.add_task(name, "await go")
        daemon = self.daemon(project, options={"ncpus": 3})
        slots = {name: daemon.slot(name) for name in ("frozen", "finished", "running")}
        stopped, began = [daemon.pid("frozen"), daemon.process.pid], time.monotonic()
        for pid in stopped:
            os.kill(pid, signal.SIGSTOP)
        (slots["finished"] / "go").touch()
        time.sleep(35)  # which is the input, and no wait for anything
        for pid in stopped:
            os.kill(pid, signal.SIGCONT)
        project.wait_report("finished")
        for name in "frozen", "running":
            (slots[name] / "go").touch()
        whole = time.monotonic() - began
        missed = {name: whole - float(project.wait_report(name).xml.findtext("final_elapsed_time"))
                  for name in slots}
        self.assertEqual({name: seconds > 20 for name, seconds in missed.items()},
                         {"frozen": True, "finished": True, "running": False}, missed)
        self.assertEqual([project.reports[name].exit_status for name in slots], [0, 0, 0])


class Secrets(SystemTest):
    def test_an_app_gets_only_the_variables_that_it_needs_or_that_the_user_names(self):
        project = self.mock_project()
        project.add_task("a", "shell 'env >&2'")
        passed = dict(TZ="UTC", CUDA_VISIBLE_DEVICES="0", OMP_NUM_THREADS="2", SLURM_CPUS_PER_TASK="2",
                      MY_LICENCE="1", MY_SITE_A="1")
        withheld = dict.fromkeys(["AWS_SECRET_ACCESS_KEY", "SLURM_JWT", "NVIDIA_API_KEY", "CUDA_TOKEN",
                                  "SSH_AUTH_SOCK", "DATABASE_URL"], "1")
        daemon = self.daemon(project, start=False, env={**passed, **withheld})
        daemon.write("gleaner.xml", to_xml({"gleaner": {"app_environment": ["MY_LICENCE", "MY_SITE_*"]}}))
        daemon.start()
        seen = set(re.findall(r"^(\w+)=", project.wait_report("a").stderr, re.M))
        self.assertEqual(seen & {*passed, *withheld, "PATH"}, {*passed, "PATH"})

    def test_an_app_has_temporary_space_and_cannot_see_the_users(self):
        elsewhere = Path(tempfile.mkdtemp(prefix="gleaner-test-", dir="/var/tmp"))
        self.addCleanup(shutil.rmtree, elsewhere)
        self.daemon_directory = lambda: Path(tempfile.mkdtemp(dir=elsewhere))
        files = [self.enterContext(tempfile.NamedTemporaryFile(dir=place)) for place in ("/tmp", "/dev/shm")]
        forbidden = [f"cat {file.name}" for file in files]
        allowed = ["touch $TMPDIR/a"]
        if subprocess.run(["unshare", "-Urm", "true"], capture_output=True).returncode == 0:
            allowed += ["echo a > /tmp/own; cat /tmp/own", "echo a > /dev/shm/own; cat /dev/shm/own"]
        for file in files:
            os.chmod(file.name, 0o644)
        for as_root in {False, os.geteuid() == 0}:
            project = self.mock_project()
            project.add_task("a", " ".join(f"shell '{each}'" for each in forbidden + allowed))
            daemon = self.daemon(project, start=False)
            (daemon if as_root else daemon.leave_root()).start()
            found = re.findall(r"^shell: (\d+)", project.wait_report("a").stderr, re.M)
            self.assertEqual(found, ["1"] * len(forbidden) + ["0"] * len(allowed))
            wait_until(lambda: not list(daemon.dir.glob("gleaner_tmp/*")), "its files to go")


class HandOver(SystemTest):
    def test_an_app_that_fails_at_once_costs_five_tasks(self):
        project = self.mock_project()
        for number in range(12):
            project.add_task(f"t{number}", "finish 1")
        daemon = self.daemon(project, options={"ncpus": 4})
        daemon.wait_log("keeps failing")
        self.assertEqual(len(daemon.log_lines("Starting task")), 5)

    def test_the_next_task_starts_while_the_last_is_still_in_boinc_finish(self):
        project = self.mock_project()
        project.add_task("a", "await go say 'called boinc_finish(0)' write boinc_finish_called 0 await end")
        project.add_task("b", "await go")
        daemon = self.daemon(project, options={"ncpus": 1})
        slot, pid = daemon.slot("a"), daemon.pid("a")
        (slot / "go").touch()
        daemon.wait_running("b")
        self.assertTrue(is_alive(pid))
        self.assertNotIn("a", project.reports)
        (slot / "end").touch()
        self.assertEqual(project.wait_report("a").exit_status, 0)

    def test_a_gpu_is_handed_over_only_if_it_is_nearly_empty(self):
        for free, early in (23, True), (7, False):
            project = self.mock_project()
            project.add_version("gpu", coproc={"type": "NVIDIA", "count": 1}, plan_class="cuda")
            project.add_task("a", "await go say 'called boinc_finish(0)' "
                                  "write boinc_finish_called 0 await end", app="gpu")
            project.add_task("b", "await go", app="gpu")
            daemon = self.daemon(project, options={"no_gpus": 0},
                                 env=mock_gpus([f"1 8.6 24 {free} Card"], [], ""))
            slot = daemon.slot("a")
            (slot / "go").touch()
            if early:
                daemon.wait_running("b")
            else:
                wait_until((slot / "boinc_finish_called").exists)
                time.sleep(1)
                self.assertEqual(daemon.log_lines("Starting task b"), [])
            (slot / "end").touch()
            daemon.wait_running("b")

    def test_a_false_sign_restores_the_limit(self):
        project = self.mock_project()
        project.add_task("a", "await go say 'called boinc_finish(0)' await end")
        project.add_task("b", "await go")
        daemon = self.daemon(project, options={"ncpus": 1})
        daemon.release("a")
        daemon.wait_log("Starting task b")
        wait_until(lambda: sorted(task.findtext(".//active_task_state")
                                  for task in daemon.tasks().values()) == ["1", "9"], "one to be paused")
