"""What a task reports is the work of one whole run on sound files."""
import hashlib
import shutil
import subprocess

from harness import Response, SystemTest, signal_from_app, to_xml, wait_until
from harness.keys import SigningKey

VERIFY = "<verify_files_on_app_start/>\n"


class WithReport(SystemTest):
    def assert_server_has_what_is_reported(self, project):
        report = project.wait_report("a")
        self.assertEqual((report.state, report.exit_status), (5, 0))
        self.assertEqual({file.findtext("name"): file.findtext("md5_cksum") for file in report.xml.iter("file_info")},
                         {name: hashlib.md5(data).hexdigest() for name, data in project.uploads.items()})

    def wait_second_start(self, daemon):
        wait_until(lambda: len(daemon.log_lines("Starting task a")) == 2, "a second run")


class Uploads(WithReport):
    def test_a_rerun_is_not_joined_to_what_the_first_run_uploaded(self):
        project = self.mock_project()
        project.add_task("a", "shell 'head -c 200000 /dev/urandom >r' copy r whole copy r cut",
                         outputs=["whole", "cut"])
        project.routes["file_upload_handler"] = lambda hit: Response("busy", 503) if b"a_cut" in hit.body[:600] else None
        daemon = self.daemon(project)
        daemon.wait_log("Upload of a_cut failed")
        daemon.wait_log("Finished upload of a_whole")
        project.uploads["a_cut"] = project.uploads["a_whole"][:50000]
        (daemon.project_dir(project.url) / "a_cut").unlink()
        del project.routes["file_upload_handler"]
        daemon.do("retry_file_transfer", project_url=project.url, filename="a_cut")
        self.assert_server_has_what_is_reported(project)

    def test_an_output_that_changes_at_the_same_size_is_not_sent(self):
        project = self.mock_project()
        project.add_task("a", "await go write out right", outputs=["out"])
        daemon = self.daemon(project)
        daemon.wait_running("a")
        daemon.do("set_network_mode", never=True)
        daemon.release("a")
        daemon.wait_log("Computation for task a finished")
        (daemon.project_dir(project.url) / "a_out").write_text("wrong")
        daemon.do("set_network_mode", auto=True)
        self.wait_second_start(daemon)
        daemon.release("a")
        self.assert_server_has_what_is_reported(project)
        self.assertEqual(project.uploads["a_out"], b"right")

    def test_an_early_output_of_a_spoilt_run_is_replaced(self):
        project = self.mock_project()
        project.extra = VERIFY
        project.add_task("a", "await go copy in out write copied 1 await end", inputs={"in": "right"}, outputs=["out"])
        daemon = self.daemon(project)
        slot = daemon.slot("a")
        (daemon.project_dir(project.url) / "a_in").write_text("wrong")
        daemon.release("a")
        wait_until((slot / "copied").exists)
        (slot / "boinc_ufr_out").touch()
        signal_from_app(slot, 6, "<have_new_upload_file/>")
        wait_until(lambda: daemon.tasks() and (slot / "boinc_ufs_out").exists())
        daemon.release("a", "end")
        self.wait_second_start(daemon)
        daemon.release("a")
        daemon.release("a", "end")
        self.assert_server_has_what_is_reported(project)
        self.assertEqual(project.uploads["a_out"], b"right")


class Checkpoints(WithReport):
    def begin_output(self):
        """The task has checkpointed after writing a first line, and waits to add a second."""
        self.project = self.mock_project()
        self.project.add_task("a", "write out one, checkpoint await go shell 'echo two >>$HOME/../a_out'",
                              outputs=["out"])
        daemon = self.daemon(self.project)
        self.slot, self.files = daemon.slot("a"), daemon.project_dir(self.project.url)
        wait_until((self.slot / "script_place").exists)
        return daemon

    def assert_whole(self, daemon, starts):
        daemon.start().release("a")
        self.assert_server_has_what_is_reported(self.project)
        self.assertEqual(self.project.uploads["a_out"], b"one,two\n")
        self.assertEqual(len(daemon.log_lines("will run again")) + 1, starts)

    def test_a_task_whose_begun_output_is_deleted_starts_over(self):
        daemon = self.begin_output()
        daemon.stop()
        (self.files / "a_out").unlink()
        self.assert_whole(daemon, starts=2)

    def test_a_task_whose_project_directory_is_gone_after_a_crash_starts_over(self):
        daemon = self.begin_output()
        daemon.kill()
        daemon.kill_apps()
        shutil.rmtree(self.files)
        self.assert_whole(daemon, starts=2)

    def test_a_deleted_link_to_an_output_costs_nothing(self):
        daemon = self.begin_output()
        daemon.stop()
        (self.slot / "out").unlink()
        self.assert_whole(daemon, starts=1)

    def test_a_checkpoint_of_a_damaged_input_does_not_survive_a_crash(self):
        project = self.mock_project()
        project.extra = VERIFY
        project.add_task("a", "await go copy in state checkpoint await end copy state out",
                         inputs={"in": "right"}, outputs=["out"])
        daemon = self.daemon(project)
        slot = daemon.slot("a")
        (daemon.project_dir(project.url) / "a_in").write_text("wrong")
        daemon.release("a")
        wait_until((slot / "script_place").exists)
        daemon.kill()
        daemon.kill_apps()
        daemon.start().release("a")
        daemon.release("a", "end")
        self.assertEqual((project.wait_report("a").state, project.uploads["a_out"]), (5, b"right"))


class Unharmed(WithReport):
    def test_a_new_signing_key_costs_no_task_of_the_old_program(self):
        project = self.mock_project()
        project.extra = VERIFY
        for name in "ab":
            project.add_task(name, "await go")
        daemon = self.daemon(project, options={"ncpus": 1})
        daemon.wait_running("a")
        old, project.signer = project.signer, SigningKey(1)
        project.extra += to_xml({"code_sign_key_signature": old.sign(project.signer.public.strip().encode())})
        identity = daemon.dir / "gleaner_identity.xml"
        daemon.update(project)
        wait_until(lambda: identity.exists() and project.signer.public.split()[1] in identity.read_text())
        daemon.restart()
        for name in "ab":
            daemon.release(name)
            self.assertEqual(project.wait_report(name).exit_status, 0)

    def test_a_task_waits_out_the_hosts_limit_on_the_size_of_files(self):
        project = self.mock_project()
        daemon = self.daemon(project)
        limit = ["prlimit", "--pid", str(daemon.process.pid)]
        subprocess.run([*limit, "--fsize=10000000:"], check=True)
        project.add_task("a", "fill out 11000000", outputs=["out"])
        daemon.update(project)
        daemon.wait_log("Task a waits: File size limit exceeded")
        subprocess.run([*limit, "--fsize=unlimited:"], check=True)
        self.assert_server_has_what_is_reported(project)

    def test_a_project_that_is_done_is_detached_while_its_icon_waits_for_a_retry(self):
        project = self.mock_project()
        project.routes["download/icon"] = lambda hit: Response("busy", 503)
        project.extra = to_xml({"file_info": project.add_file("icon", "picture"),
                                "project_files": {"file_ref": {"file_name": "icon", "open_name": "stat_icon"}}})
        daemon = self.daemon(project)
        daemon.wait_log("Download of icon failed")
        daemon.do("project_detach_when_done", project_url=project.url)
        daemon.wait_log("Detached")
        self.assertEqual(list(daemon.rpc("get_file_transfers").iter("file_transfer")), [])
        self.assertEqual(daemon.stop(), 0)
