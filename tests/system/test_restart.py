"""Stopping the daemon, gently and not, and starting it again."""
import subprocess

from harness import PATIENCE, SystemTest, is_alive, wait_until


class Restart(SystemTest):
    def checkpointed(self):
        self.project = self.mock_project()
        self.project.add_task("a", "say begun checkpoint say waiting await go write out done",
                              outputs=["out"])
        daemon = self.daemon(self.project)
        self.slot = daemon.slot("a")
        self.wait_starts(1)
        return daemon

    def wait_starts(self, count):
        wait_until(lambda: (self.slot / "stderr.txt").read_text().count("waiting") == count,
                   f"start {count} of the app")

    def check_finishes(self):
        (self.slot / "go").touch()
        report = self.project.wait_report("a")
        self.assertEqual((report.exit_status, report.stderr.count("begun")), (0, 1))
        self.assertEqual(self.project.uploads["a_out"], b"done")

    def check_is_one_host(self):
        first, *later = self.project.requests
        self.assertEqual({request.findtext("hostid") for request in later}, {"1"})
        self.assertEqual({request.findtext("host_info/host_cpid") for request in later},
                         {first.findtext("host_info/host_cpid")})
        numbers = [int(request.findtext("rpc_seqno")) for request in later]
        self.assertEqual(numbers, sorted(set(numbers)))

    def test_sigterm_ends_the_apps_and_they_resume(self):
        daemon = self.checkpointed()
        pid = daemon.pid("a")
        self.assertEqual(daemon.stop(), 0)
        self.assertFalse(is_alive(pid))
        daemon.start()
        self.wait_starts(2)
        self.check_finishes()
        self.check_is_one_host()
        self.assertEqual(sum(hit.path == "download/app_program" for hit in self.project.hits), 1)

    def test_after_a_kill_one_copy_of_the_app_resumes(self):
        daemon = self.checkpointed()
        pid = daemon.pid("a")
        daemon.kill()
        daemon.start()
        self.wait_starts(2)
        self.assertFalse(is_alive(pid))
        self.check_finishes()
        self.check_is_one_host()

    def test_a_result_that_waits_for_its_upload_outlasts_a_kill(self):
        project = self.mock_project()
        project.add_task("a", "say ran write out done", outputs=["out"])
        project.routes["file_upload_handler"] = lambda _: "down for the night"
        daemon = self.daemon(project)
        daemon.wait_log("Upload of a_out failed")
        daemon.kill()
        project.routes.clear()
        daemon.start()
        daemon.rpc("retry_file_transfer", project_url=project.url, filename="a_out")
        self.assertEqual(project.wait_report("a").stderr.count("ran"), 1)
        self.assertEqual(project.uploads["a_out"], b"done")

    def test_kills_in_the_middle_of_a_batch_lose_no_result(self):
        project = self.mock_project()
        names = [f"t{number}" for number in range(24)]
        for name in names:
            project.add_task(name, "sleep 0.1 copy in out", inputs={"in": name}, outputs=["out"])
        daemon = self.daemon(project)
        for uploaded in (1, 6, 12, 18):
            wait_until(lambda: len(project.uploads) >= uploaded, f"{uploaded} uploads")
            daemon.kill()
            daemon.start()
        self.assertEqual({project.wait_report(name).exit_status for name in names}, {0})
        self.assertEqual(project.uploads, {f"{name}_out": name.encode() for name in names})

    def test_a_suspension_outlasts_a_restart(self):
        daemon = self.checkpointed()
        daemon.do("suspend_result", project_url=self.project.url, name="a")
        daemon.restart()
        self.assertIsNotNone(daemon.tasks()["a"].find("suspended_via_gui"))
        self.assertFalse(daemon.running())

    def test_a_suspended_app_is_woken_so_that_it_can_quit(self):
        project = self.mock_project()
        project.add_task("a", "checkpoint await go")
        daemon = self.daemon(project, prefs={"leave_apps_in_memory": 1})
        slot = daemon.slot("a")
        wait_until((slot / "script_place").exists, "the app to start")
        daemon.do("suspend_result", project_url=project.url, name="a")
        wait_until(lambda: (slot / "boinc_mmap_file").read_bytes().startswith(b"\0<suspend/>"),
                   "the app to take the message")
        daemon.stop()
        self.assertIn(b"<resume/><quit/>", (slot / "boinc_mmap_file").read_bytes())

    def test_a_second_daemon_is_kept_out_of_the_directory(self):
        daemon = self.checkpointed()
        second = subprocess.run(daemon.command(), capture_output=True, text=True, timeout=PATIENCE)
        self.assertNotEqual(second.returncode, 0)
        self.assertIn(f"another client (process {daemon.process.pid})", second.stderr)
        self.check_finishes()
