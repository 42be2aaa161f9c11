"""Apps that start helpers, plant links, fill the disk or end badly when told to quit."""
import os
import signal
import subprocess
import unittest
from pathlib import Path

from harness import SystemTest, is_alive, number_in, process_state, wait_until


class Helpers(SystemTest):
    WORK = "until test -e go; do echo . >> log; sleep 1; done"

    def start(self, script, **others):
        self.project = self.mock_project()
        self.project.add_task("a", script)
        for name, other in others.items():
            self.project.add_task(name, other)
        return self.daemon(self.project)

    def test_one_that_left_the_slot_is_killed_with_its_task(self):
        daemon = self.start("shell '(cd /; exec setsid sleep 300) & echo $! > stray' await go",
                            b=f"shell '{self.WORK}'")
        pid = number_in(daemon.slot("a") / "stray")
        daemon.wait_running("b")
        daemon.release("a")
        wait_until(lambda: not is_alive(pid), "the helper to end")

    def test_one_that_outlived_a_crash_is_killed_before_the_task_resumes(self):
        daemon = self.start("shell 'sleep 100 & echo $! > stray' checkpoint await go")
        slot, app = daemon.slot("a"), daemon.pid("a")
        pid = number_in(slot / "stray")
        daemon.kill()
        os.kill(app, signal.SIGKILL)
        daemon.start().wait_running("a")
        wait_until(lambda: not is_alive(pid), "the helper to end")

    def test_one_that_has_ended_is_reaped(self):
        daemon = self.start("shell 'sleep 0.2 & echo $! > stray' await go")
        entry = Path(f"/proc/{number_in(daemon.slot('a') / 'stray')}")
        wait_until(lambda: not entry.exists(), "the zombie to go")

    def test_a_task_whose_detached_helper_works_is_not_idle(self):
        daemon = self.start(f"shell 'setsid sh -c \"{self.WORK}\" &' await go", idle="await go")
        daemon.wait_running("a")
        wait_until(lambda: daemon.log_lines("idle is idle"), "a silence", patience=240)
        daemon.release("a")
        self.project.wait_report("a")
        self.assertEqual(daemon.log_lines("Task a is idle"), [])

    def test_the_whole_tree_of_a_suspended_task_rests(self):
        daemon = self.start("shell 'sh -c \"while :; do sleep 0.1; done & echo \\$! > deep; wait\" &' "
                            "deaf say deaf spin 1000")
        deep, root = number_in(daemon.slot("a") / "deep"), daemon.pid("a")
        daemon.do("suspend_result", project_url=self.project.url, name="a")
        wait_until(lambda: process_state(deep) == process_state(root) == "T", "both to be stopped")
        daemon.do("resume_result", project_url=self.project.url, name="a")
        wait_until(lambda: "T" not in (process_state(deep), process_state(root)), "both to go on")
        daemon.do("abort_result", project_url=self.project.url, name="a")
        self.assertEqual(self.project.wait_report("a").exit_status, 203)


class Programs(SystemTest):
    def test_an_error_that_only_the_quit_caused_is_not_reported(self):
        project = self.mock_project()
        project.add_version("wrapper", program="""#!/bin/sh
            trap 'echo 195 > boinc_finish_called; exit 195' TERM
            test -e begun || { touch begun; sleep 100; }
            echo 0 > boinc_finish_called""")
        project.add_task("a", app="wrapper")
        daemon = self.daemon(project)
        wait_until((daemon.slot("a") / "begun").exists)
        daemon.restart()
        self.assertEqual(project.wait_report("a").exit_status, 0)

    def test_an_input_that_is_executable_needs_only_its_checksum(self):
        project = self.mock_project()
        task = project.add_task("a", "shell ./step", inputs={"step": "#!/bin/sh\necho stepped >&2\n"})
        task["file_info"][0]["executable"] = 1
        task["workunit"]["file_ref"][0]["copy_file"] = 1
        self.daemon(project)
        self.assertIn("stepped", project.wait_report("a").stderr)

    def test_a_bundle_that_the_data_directory_links_to_stays_readable(self):
        bundle = Path("/etc/ssl/certs/ca-certificates.crt")
        if not bundle.exists():
            raise unittest.SkipTest("this system keeps its certificates elsewhere")
        project = self.mock_project()
        project.add_task("a", f"shell 'cat {bundle} >/dev/null'")
        daemon = self.daemon(project, start=False)
        (daemon.dir / "ca-bundle.crt").symlink_to(bundle)
        daemon.start()
        self.assertIn("shell: 0", project.wait_report("a").stderr)

    def test_a_key_does_not_stay_in_the_command_line(self):
        project = self.mock_project()
        daemon = self.daemon(flags=["--attach_project", project.url, project.key])
        self.assertEqual(project.wait_requests(1).findtext("authenticator"), project.key)
        self.assertNotIn(project.key, Path(f"/proc/{daemon.process.pid}/cmdline").read_text())


class PlantedSettings(SystemTest):
    def prepare(self):
        self.project = self.mock_project()
        daemon = self.daemon(self.project, start=False)
        daemon.project_dir(self.project.url).mkdir(parents=True)
        return daemon, daemon.project_dir(self.project.url) / "app_config.xml"

    def test_a_link_is_neither_read_nor_written_through(self):
        daemon, planted = self.prepare()
        diary = self.directory() / "diary"
        diary.write_text(text := "<app_config><private/></app_config>")
        planted.symlink_to(diary)
        daemon.start().wait_log("app_config.xml.*symbolic link")
        url = f"<url>{self.project.url}</url>"
        self.assertNotIn("private", daemon.connection.raw(f"<get_app_config>{url}</get_app_config>"))
        daemon.connection.raw(f"<set_app_config>\n{url}\n<app_config>\n<project_max_concurrent>3"
                              "</project_max_concurrent>\n</app_config>\n</set_app_config>\n")
        wait_until(lambda: "project_max_concurrent" in planted.read_text(), "the new settings")
        self.assertEqual(diary.read_text(), text)

    def test_a_fifo_does_not_stop_the_daemon(self):
        daemon, planted = self.prepare()
        os.mkfifo(planted)
        self.project.add_task("a")
        daemon.start()
        self.assertEqual(self.project.wait_report("a").exit_status, 0)


class SmallDisk(SystemTest):
    def daemon_on(self, megabytes, project):
        daemon = self.daemon(start=False, options={"ncpus": 1})
        if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", daemon.dir],
                          capture_output=True, check=False).returncode:
            raise unittest.SkipTest("this user cannot mount a file system")
        self.addCleanup(subprocess.run, ["umount", "--lazy", daemon.dir], check=True)
        self.addCleanup(daemon.close)
        daemon.write("gui_rpc_auth.cfg", daemon.password)
        daemon.write_config({"ncpus": 1})
        daemon.write_prefs()
        daemon.add_account(project.url, project.key)
        return daemon.start()

    def test_a_task_that_fills_it_does_not_stop_the_others_for_good(self):
        project = self.mock_project()
        project.add_task("hog", "shell 'cat /dev/zero > scratch' exit 1")
        project.add_task("next", "write out done", outputs=["out"])
        daemon = self.daemon_on(16, project)
        self.assertEqual(project.wait_report("hog").exit_status, 1)
        self.assertEqual(project.wait_report("next").exit_status, 0)
        self.assertEqual(len(daemon.log_lines("will run again")), 3)

    def test_the_daemon_starts_on_it_when_it_is_full(self):
        project = self.mock_project()
        project.add_task("a", "await go write out done", outputs=["out"])
        daemon = self.daemon_on(16, project)
        daemon.wait_running("a")
        daemon.stop()
        subprocess.run(f"cat /dev/zero > {daemon.dir}/filler", shell=True, capture_output=True, check=False)
        daemon.start()
        (daemon.dir / "filler").unlink()
        daemon.release("a")
        self.assertEqual(project.wait_report("a").exit_status, 0)

    def test_a_copy_that_does_not_fit_holds_up_only_its_task(self):
        project = self.mock_project()
        task = project.add_task("big", inputs={"in": bytes(10 << 20)})
        task["workunit"]["file_ref"][0]["copy_file"] = 1
        project.add_task("next", "await go")
        daemon = self.daemon_on(16, project)
        daemon.release("next")
        daemon.wait_log("big waits.*no room")
        self.assertEqual(project.wait_report("next").exit_status, 0)
        self.assertEqual(daemon.log_lines("paused"), [])
        self.assertNotIn("big", project.reports)
